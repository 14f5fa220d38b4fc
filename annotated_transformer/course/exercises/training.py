"""The exercises of the chapters on training."""

import math
from collections import Counter
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.i18n import tr
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.masks import PAD
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import (
    BOS,
    EOS,
    Batch,
    make_batch,
    paper_adam,
    paper_rate,
)

_SOURCE = torch.tensor([[3, 4, 5, EOS], [4, EOS, PAD, PAD]])
_TRANSLATION = torch.tensor([[6, 7, 8, EOS], [7, EOS, PAD, PAD]])


def _model(dropout: float = 0.0) -> Transformer:
    return Transformer(ModelConfig(9, 1, 1, d_model=8, d_ff=16, heads=2, dropout=dropout))


def _loss(model: Transformer, batch: Batch, smoothing: float = 0.0) -> Tensor:
    logits = model(batch.source, batch.target).flatten(0, 1)[batch.places]
    return F.cross_entropy(logits, batch.labels, label_smoothing=smoothing)


def check_target_distribution(answer: Answer) -> None:
    for label, size, smoothing in [(2, 5, 0.1), (0, 4, 0.4)]:
        hot = torch.eye(size)[label]
        kept, others = (1 - smoothing) * hot, smoothing * (1 - hot)
        mistakes = {
            "the label also gets its part of the even share; without it the sum is not 1": (
                kept + others / size
            ),
            "that variant spreads the share over the other tokens; here it goes to all": (
                kept + others / (size - 1)
            ),
        }
        found = answer(label, size, smoothing)
        same(
            found,
            kept + smoothing / size,
            tr("label {label} of {size}", label=label, size=size),
            mistakes,
        )


def check_my_loss(answer: Answer) -> None:
    logits, labels = 2 * torch.randn(5, 7), torch.tensor([4, 6, 3, 5, EOS])
    each = F.cross_entropy(logits, labels, reduction="none")
    mistakes = {
        "return the sum over the labels, not the mean": each.mean(),
        "the sign is wrong: the loss is minus the logarithm": -each.sum(),
        "the softmax runs over the places, and should run over the vocabulary": F.nll_loss(
            logits.log_softmax(dim=0), labels, reduction="sum"
        ),
        "those are probabilities; take their logarithms": -(-each).exp().sum(),
    }
    same(answer(logits, labels, 0.0), each.sum(), "five labels, unsmoothed", mistakes)

    everywhere = -logits.log_softmax(dim=-1).sum()
    mistakes = {
        "the smoothing has no effect": each.sum(),
        "the share that is spread must be taken from the label": each.sum() + 0.2 * everywhere / 7,
        "every token gets the whole share, and should get 1 / vocab_size of it": (
            0.8 * each.sum() + 0.2 * everywhere
        ),
        "that variant spreads the share over the other tokens; here it goes to all": (
            0.8 * each.sum() + 0.2 * (everywhere - each.sum()) / 6
        ),
    }
    wanted = F.cross_entropy(logits, labels, reduction="sum", label_smoothing=0.2)
    same(answer(logits, labels, 0.2), wanted, "a smoothing of 0.2", mistakes)

    labels = torch.tensor([4, EOS, PAD, EOS, PAD])
    each = F.cross_entropy(logits, labels, reduction="none", label_smoothing=0.2)
    mistakes = {"the places whose label is PAD were counted": each.sum()}
    same(answer(logits, labels, 0.2), each[labels != PAD].sum(), "padded labels", mistakes)

    found = answer(torch.tensor([[0.0, 0.0, 0.0, 200.0]], requires_grad=True), labels[1:2], 0.0)
    if not found.isfinite():
        raise WrongAnswerError("a tiny probability rounds to 0 before its log; use log_softmax")
    if not found.requires_grad:
        raise WrongAnswerError("the number is right, but no gradient can flow back through it")


def check_translation_loss(answer: Answer) -> None:
    def parrot(source: Tensor, target: Tensor) -> Tensor:
        return 20.0 * F.one_hot(target, 9)

    if (found := shaped(answer(parrot, _SOURCE, _TRANSLATION), 0.0, "a batch")) < 1:
        raise WrongAnswerError(
            tr(
                "a model that ignores the source, and repeats each token that it reads, gets "
                "a loss of {found}, as if it were a perfect translator",
                found=f"{found:.2f}",
            )
        )
    model = _model()
    late = F.cross_entropy(
        model(_SOURCE, _TRANSLATION[:, :-1]).mT, _TRANSLATION[:, 1:], ignore_index=PAD
    )
    padded = F.cross_entropy(
        model(_SOURCE, F.pad(_TRANSLATION, (1, -1), value=BOS)).mT, _TRANSLATION
    )
    mistakes = {
        "the model is never asked for the first word of a translation": late,
        "the model is asked to predict padding": padded,
    }
    wanted = _loss(model, make_batch(_SOURCE, _TRANSLATION))
    same(answer(model, _SOURCE, _TRANSLATION), wanted.item(), "two padded pairs", mistakes)


def check_loss_per_token(answer: Answer) -> None:
    labels = torch.tensor([6, 7, EOS, PAD])
    if (found := shaped(answer(50.0 * F.one_hot(labels, 9), labels), 0.0, "four places")) > 0.01:
        raise WrongAnswerError(
            tr(
                "a model that is certain of every right answer still gets a loss of {found}",
                found=f"{found:.2f}",
            )
        )
    logits = torch.randn(4, 9)
    each = -logits.log_softmax(dim=-1)[range(4), labels]
    mistakes = {"the place whose label is PAD was counted": each.mean()}
    same(answer(logits, labels), each[:3].mean().item(), "three labels and a PAD", mistakes)


def check_my_rate(answer: Answer) -> None:
    for step in (100, 16_000):
        rising, falling = 512**-0.5 * step * 4000**-1.5, 512**-0.5 * step**-0.5
        mistakes = {
            "there is no warmup; take the lower of the two curves": falling,
            "the rate never falls; take the lower of the two curves": rising,
            "the factor of one over √d_model is missing": min(rising, falling) * 512**0.5,
            "steps count from 1 already": paper_rate(step + 1, 512, 4000),
        }
        case = tr("step {step} of the base model", step=step)
        same(answer(step, 512, 4000), min(rising, falling), case, mistakes, atol=0)


def check_my_train_step(answer: Answer) -> None:
    model, batch = _model(), make_batch(_SOURCE, _TRANSLATION)
    # With plain descent a move is the rate times the gradient, so each fault shows in it.
    optimiser = torch.optim.SGD(model.parameters(), lr=0.001)
    old_rate, old_gradient = 0.001, torch.tensor(0.0)
    for step, rate in [(tr("first"), 0.1), (tr("second"), 0.05)]:
        loss, plain = _loss(model, batch, 0.1), _loss(model, batch)
        gradient = parameters_to_vector(
            part.contiguous() for part in torch.autograd.grad(loss, list(model.parameters()))
        )
        before = parameters_to_vector(model.parameters())
        mistakes = {
            "that is the sum; divide it by the number of labels": loss * len(batch.labels),
            "divide by the number of labels, without the padding": (
                loss * len(batch.labels) / batch.target.numel()
            ),
            "the labels are not smoothed": plain,
        }
        same(
            answer(model, optimiser, batch, rate),
            loss.item(),
            tr("the {step} loss", step=step),
            mistakes,
        )
        mistakes = {
            "the loss is right, but no weight has moved": 0 * gradient,
            "the weights moved at the optimiser's old rate; set the new one before the step": (
                old_rate * gradient
            ),
            "the second step used the first one's gradients too; clear them before backward": (
                rate * (gradient + old_gradient)
            ),
            "divide the loss by the number of labels before backward": (
                rate * gradient * len(batch.labels)
            ),
        }
        moved = before - parameters_to_vector(model.parameters())
        same(moved, rate * gradient, tr("the weights' {step} move", step=step), mistakes)
        old_rate, old_gradient = rate, gradient


def check_scheduled_step(answer: Answer) -> None:
    weight = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    optimiser = paper_adam([weight])
    for step in (1, 2000, 16_000):
        before, weight.grad = weight.item(), torch.ones_like(weight)
        found = answer(optimiser, step)
        moved, rate = before - weight.item(), paper_rate(step, 512, 4000)
        if not math.isclose(moved, rate, rel_tol=1e-3):
            raise WrongAnswerError(
                tr(
                    "at step {step} the rate is {rate}, but a weight with a steady gradient moved "
                    "by {moved}",
                    step=step,
                    rate=f"{rate:.7f}",
                    moved=f"{moved:.7f}",
                )
            )
        same(found, rate, tr("step {step} of the base model", step=step), atol=0)


def check_merge(answer: Answer) -> None:
    for pieces, a, b, wanted in [
        ("k l e i n", "e", "i", "k l ei n"),
        ("b a n a n a", "a", "n", "b an an a"),
        ("a a a", "a", "a", "aa a"),
        ("ba n a", "a", "n", "ba n a"),
    ]:
        if (found := answer(pieces.split(), a, b)) != wanted.split():
            raise WrongAnswerError(
                tr(
                    "merging {a} and {b} in {pieces} gives {found}, and should give {wanted}",
                    a=repr(a),
                    b=repr(b),
                    pieces=pieces.split(),
                    found=found,
                    wanted=wanted.split(),
                )
            )


def check_first_merge(answer: Answer) -> None:
    for text in ("an an an an can sing ring king", "in inn pin tin at at"):
        spelt = ["▁" + word for word in text.split()]
        counts = Counter(pair for word in spelt for pair in pairwise(word))
        ((best, most),) = counts.most_common(1)
        if (found := tuple(answer(text))) != best:
            raise WrongAnswerError(
                tr(
                    "in {text} it chose {found}, which occurs {count} times, though {best} "
                    "occurs {most} times",
                    text=repr(text),
                    found=found,
                    count=counts[found],
                    best=best,
                    most=most,
                )
            )


def check_padding_share(answer: Answer) -> None:
    mistakes = {
        "each batch is padded to its own longest sentence, not the corpus's": 1 - 14 / 24,
        "divide by all the places, padding included": 6 / 14,
        "that is the share of real tokens": 14 / 20,
    }
    same(answer([2, 4, 2, 6], 2), 6 / 20, "[2, 4, 2, 6] in twos", mistakes)
    same(
        answer([1, 3, 5], 2),
        2 / 11,
        "[1, 3, 5] in twos",
        {"the last batch may have fewer rows": 7 / 16},
    )


def check_sort_corpus(answer: Answer) -> None:
    german = {
        "the dog does not sleep": "der Hund schläft nicht",
        "he is asleep": "er schläft",
        "call me": "ruf mich an",
        "thanks": "danke",
    }
    found = answer([text.split() for text in german], [text.split() for text in german.values()])
    sources, translations = ([" ".join(words) for words in side] for side in found)
    if sources != list(reversed(german)):
        raise WrongAnswerError(
            tr("the sources should run from short to long, and are {sources}", sources=sources)
        )
    for source, translation in zip(sources, translations, strict=True):
        if translation != german[source]:
            raise WrongAnswerError(
                tr(
                    "the model would learn that {source} means {translation}",
                    source=repr(source),
                    translation=repr(translation),
                )
            )


def check_should_stop(answer: Answer) -> None:
    for losses, patience, wanted, why in [
        ([5, 4, 3, 2], 2, False, tr("the loss is still falling")),
        ([5, 3, 4, 4.5], 2, True, tr("neither of the last two is below 3")),
        ([5, 4, 3, 3.5], 2, False, tr("one of the last two is the best so far")),
        ([5, 2, 4, 3.5, 3], 2, True, tr("the last two are falling, but neither is below 2")),
        ([5, 3, 3, 3], 2, True, tr("to equal the best is not to get below it")),
        ([5, 3, 4, 4.5], 3, False, tr("one of the last three is the best so far")),
        ([3, 4], 2, False, tr("there is nothing earlier to compare with")),
    ]:
        if (found := answer(losses, patience)) != wanted:
            raise WrongAnswerError(
                tr(
                    "{losses} with a patience of {patience} gives {found}: {why}",
                    losses=losses,
                    patience=patience,
                    found=found,
                    why=why,
                )
            )


def check_validation_loss(answer: Answer) -> None:
    model = _model(dropout=0.3)
    batches = [make_batch(_SOURCE[rows], _TRANSLATION[rows]) for rows in ([0], [1])]
    first, second = (shaped(answer(model, batches), 0.0, "two batches") for _ in range(2))
    if first != second:
        raise WrongAnswerError(
            tr(
                "the same weights on the same batches scored {first}, and then {second}",
                first=f"{first:.3f}",
                second=f"{second:.3f}",
            )
        )
    if not model.training:
        raise WrongAnswerError("after this validation, training would go on without dropout")
    means = [_loss(model.eval(), batch).item() for batch in batches]
    mistakes = {"each batch counts equally, where each label should": sum(means) / 2}
    same(first, _loss(model, make_batch(_SOURCE, _TRANSLATION)).item(), "two batches", mistakes)


def check_keep_checkpoint(answer: Answer) -> None:
    model, checkpoints = torch.nn.Linear(1, 1), list[dict[str, Tensor]]()
    for value in (1.0, 2.0, 3.0):
        torch.nn.init.constant_(model.weight, value)
        answer(model, checkpoints)
    if (found := [checkpoint["weight"].item() for checkpoint in checkpoints]) != [1, 2, 3]:
        raise WrongAnswerError(
            tr(
                "a weight was 1, 2 and 3 at three checkpoints, but they now hold {found}",
                found=found,
            )
        )


def check_running_mean(answer: Answer) -> None:
    values = torch.randn(4, 3)
    mean = values[:3].mean(dim=0)
    mistakes = {
        "the new value gets half the weight, and should get 1 / count": (mean + values[3]) / 2,
        "count already includes the new value": (4 * mean + values[3]) / 5,
    }
    same(answer(mean, values[3], 4), values.mean(dim=0), "the fourth value", mistakes)
    same(answer(torch.zeros(3), values[0], 1), values[0], "the first value")
