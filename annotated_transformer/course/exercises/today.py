"""The exercises of the chapters on GPT-2, BERT, T5 and Llama."""

import torch
from torch.nn import functional as F

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped


def check_my_gelu(answer: Answer) -> None:
    x = torch.linspace(-3, 3, 13)
    mistakes = {
        "that is the share Φ(x) that gets through; multiply it by x": torch.special.ndtr(x),
        "erf takes x / √2": x * (1 + x.erf()) / 2,
        "Φ runs from 0 to 1, so halve it": 2 * F.gelu(x),
    }
    same(answer(x), F.gelu(x), "x from -3 to 3", mistakes)


def check_text_log_prob(answer: Answer) -> None:
    logits, ids = torch.randn(5, 7), torch.tensor([3, 1, 4, 1, 5])
    wanted = -F.cross_entropy(logits[:-1], ids[1:], reduction="sum")
    same(answer(logits, ids), wanted, "a text of 5 tokens")


def check_masked_word_loss(answer: Answer) -> None:
    logits, ids = torch.randn(6, 9), torch.tensor([3, 1, 4, 1, 5, 8])
    hidden = torch.tensor([False, True, False, False, True, False])
    each = F.cross_entropy(logits, ids, reduction="none")
    mistakes = {
        "only the hidden places count: the model can read the others": each.mean(),
        "that is the loss at the places that were not hidden": each[~hidden].mean(),
        "take the mean over the hidden places, not the sum": each[hidden].sum(),
        "divide by the number of hidden places, not of all": each[hidden].sum() / 6,
        "a loss is minus the log-probability": -each[hidden].mean(),
    }
    same(answer(logits, ids, hidden), each[hidden].mean(), "2 of 6 tokens hidden", mistakes)


def check_my_rms_norm(answer: Answer) -> None:
    x, gamma = torch.randn(2, 3, 8) + 1, torch.rand(8) + 0.5
    mistakes = {
        "that is layer norm: do not subtract the mean": F.layer_norm(x, [8], gamma, eps=1e-6),
        "γ is not applied": F.rms_norm(x, [8], eps=1e-6),
        "take the mean of the squares, not their sum": gamma * F.normalize(x, dim=-1),
        "divide by the root of the mean square": gamma * x / (x.square().mean(-1, True) + 1e-6),
    }
    same(answer(x, gamma), F.rms_norm(x, [8], gamma, 1e-6), "x of shape (2, 3, 8)", mistakes)


def check_add_bias(answer: Answer) -> None:
    scores, bias = torch.zeros(3, 3), torch.tensor([10.0, 20, 30, 40, 50])
    wanted = torch.tensor([[30.0, 40, 50], [20, 30, 40], [10, 20, 30]])
    found = shaped(answer(scores, bias), wanted, "3 tokens")
    if found.equal(wanted.T):
        raise WrongAnswerError(
            "with zero scores and the biases 10 to 50, query 0 gives key 1 a score of 20. That "
            "key is one place to its right, so it should get 40"
        )
    same(found, wanted, "zero scores and the biases 10 to 50")
    scores = torch.randn(3, 3)
    same(answer(scores, bias), scores + wanted, "3 tokens")


def check_my_gated(answer: Answer) -> None:
    x, (gate, up), down = torch.randn(3, 4), torch.randn(2, 4, 6), torch.randn(6, 4)
    mistakes = {
        "SiLU belongs on the gate, not on the content": (x @ gate * F.silu(x @ up)) @ down,
        "the gate multiplies the content, it is not added": (F.silu(x @ gate) + x @ up) @ down,
        "SiLU is z times sigmoid(z), not sigmoid(z) alone": ((x @ gate).sigmoid() * (x @ up))
        @ down,
    }
    same(answer(x, gate, up, down), (F.silu(x @ gate) * (x @ up)) @ down, "3 tokens", mistakes)


def check_keys_for_heads(answer: Answer) -> None:
    k = torch.randn(1, 3, 2, 4)
    mistakes = {
        "query heads 0, 1, 2, 3, 4, 5 get the keys of groups 0, 1, 2, 0, 1, 2. Neighbours should "
        "share: 0, 0, 1, 1, 2, 2": k[:, [0, 1, 2, 0, 1, 2]]
    }
    same(answer(k, 6), k[:, [0, 0, 1, 1, 2, 2]], "3 groups and 6 heads", mistakes)
