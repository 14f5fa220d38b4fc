"""The exercises of the chapters on training and tuning a language model."""

import math

import torch
from torch.nn import functional as F

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same


def check_bigram_table(answer: Answer) -> None:
    for vocab_size, length in [(4, 12), (7, 40), (5, 3)]:
        ids = torch.randint(vocab_size - 1, (length,))  # the last token never comes
        ids[0], ids[-1] = 0, 1
        seen = F.one_hot(ids[:-1], vocab_size).T.float() @ F.one_hot(ids[1:], vocab_size).float()
        mistakes = {
            "those are the counts; divide each row by its sum": seen + 1,
            "each row must sum to 1, and not each column": F.normalize(seen + 1, 1, dim=0),
            "the row is the earlier token, and the column the next": F.normalize(seen.T + 1, 1),
        }
        wanted = F.normalize(seen + 1, 1)
        found = answer(ids, vocab_size)
        if isinstance(found, torch.Tensor) and not (found > 0).all():
            raise WrongAnswerError("every pair needs a probability above 0: start each count at 1")
        same(found, wanted, "a short text", mistakes)


def check_clip_gradients(answer: Answer) -> None:
    for size, limit in [(3.0, 1.0), (0.01, 1.0), (1.0, 2.5)]:
        gradients = [size * torch.randn(shape) for shape in [(3, 4), (5,), (2, 2)]]
        whole = torch.cat([g.flatten() for g in gradients])
        factor = limit / whole.norm()
        found = answer([g.clone() for g in gradients], limit)
        if not isinstance(found, list | tuple) or len(found) != len(gradients):
            raise WrongAnswerError("return a list, with a tensor for each gradient")
        for given, g in zip(found, gradients, strict=True):
            mistakes = {
                "that uses each tensor's own length; measure them all as one vector": g
                * min(1, limit / g.norm()),
                "a gradient that is short enough must be left alone": g * factor,
            }
            same(given, g * min(1, factor), "three gradients", mistakes)


def check_extrapolate(answer: Answer) -> None:
    mistakes = {
        "a power law is straight only when both axes are logarithms": 1.2,
        "the loss falls by the same factor each time, and not by the same amount": 1.8,
        "the exponent has the wrong sign": 2.2,
    }
    found = answer(1.0, 2.2, 4.0, 2.0, 16.0)
    same(found, 2 / 1.1, "the losses 2.2 and 2.0, at 1 and 4, and a compute of 16", mistakes)
    same(answer(3e9, 3.0, 3e11, 1.5, 3e12), 1.5 / math.sqrt(2), "larger runs")


def check_optimal_size(answer: Answer) -> None:
    mistakes = {"that is N², since the number of tokens grows with N too": 1e6}
    same(answer(1.2e8, 20), 1000, "120 million FLOPs and a ratio of 20", mistakes)
    same(answer(7.5e4, 5), 50, "75,000 FLOPs and a ratio of 5")


def check_lora_layer(answer: Answer) -> None:
    x, w, a, b = (torch.randn(shape) for shape in [(3, 6), (6, 5), (6, 2), (2, 5)])
    mistakes = {
        "that is the adapter alone; add what the frozen matrix gives": x @ a @ b,
        "that is the frozen matrix alone; add what the adapter gives": x @ w,
    }
    same(answer(x, w, a, b), x @ (w + a @ b), "a rank of 2", mistakes)


def check_merge_adapter(answer: Answer) -> None:
    weight, a, b = torch.randn(4, 4), torch.randn(4, 2), torch.randn(2, 4)
    mistakes = {"`weight` has a row for each output, and A B a row for each input": weight + a @ b}
    same(answer(weight.clone(), a, b), weight + b.T @ a.T, "a rank of 2", mistakes)


def check_answer_loss(answer: Answer) -> None:
    logits, ids = torch.randn(7, 9), torch.tensor([3, 1, 4, 1, 5, 8, 2])
    marks = torch.tensor([0, 0, 0, 1, 1, 1, 0]).bool()
    each = F.cross_entropy(logits[:-1], ids[1:], reduction="none")
    mistakes = {
        "that scores the token after each marked one; the marks go with the labels": each[
            3:
        ].mean(),
        "only the assistant's tokens count": each.mean(),
    }
    same(answer(logits, ids, marks), each[2:5].mean(), "3 of 7 tokens marked", mistakes)


def check_reward_loss(answer: Answer) -> None:
    chosen, rejected = torch.randn(2, 5)
    each = F.softplus(rejected - chosen)
    mistakes = {
        "the chosen answer should have the higher reward": F.softplus(chosen - rejected).mean(),
        "take the mean over the pairs, not the sum": each.sum(),
        "take the logarithm of the probability": -(chosen - rejected).sigmoid().mean(),
    }
    same(answer(chosen, rejected), each.mean(), "5 pairs", mistakes)
