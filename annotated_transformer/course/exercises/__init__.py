"""Marking a reader's answer to the exercise of that function's name."""

import inspect
from typing import NamedTuple

import torch
from torch import nn

from annotated_transformer.course.exercises import (
    attention,
    backward,
    decoding,
    evidence,
    inputs,
    language,
    layers,
    model,
    pytorch,
    scale,
    search,
    speed,
    text,
    today,
    training,
    trials,
)
from annotated_transformer.course.exercises.explaining import in_words
from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError
from annotated_transformer.course.exercises.guarding import EndlessError, Guarded
from annotated_transformer.course.exercises.linking import CALLS, alone, is_stand_in
from annotated_transformer.course.i18n import tr

_MODULES = [inputs, attention, layers, model, training, search, decoding, text, speed, today]
_MODULES += [backward, scale, evidence, language, pytorch]
CHECKS = {
    name.removeprefix("check_"): function
    for module in _MODULES
    for name, function in vars(module).items()
    if name.startswith("check_")
}


class Mark(NamedTuple):
    right: bool
    words: str


def _not_an_answer(answer: object) -> str | None:
    if isinstance(answer, nn.Module) or inspect.isclass(answer):
        return tr(
            "That is a class or a module, and the exercises ask for plain functions, which are "
            "given their weights as an argument. Keep the `def` line that the exercise gave."
        )
    if not callable(answer) or (name := getattr(answer, "__name__", "<lambda>")) == "<lambda>":
        return tr("Give `check` the function itself, made with `def`, as in `check(my_embed)`.")
    if is_stand_in(answer):
        return tr("That is the book's own version. Write yours under the exercise's `def` line.")
    if name not in CHECKS:
        return tr(
            "There is no exercise called {name}. Keep the name that the exercise gave.",
            name=repr(name),
        )
    return None


def _examine(answer: Answer, seed: int) -> list[str]:
    """Raise what is wrong with `answer`, or return what else its author should know."""
    name, guarded = answer.__name__, Guarded(alone(answer), answer.__name__)
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        CHECKS[name](guarded)
        trials.try_shapes(name, guarded, seed)
        called = trials.try_in_the_model(answer, guarded.changed)
    notes = [
        tr(
            "It changes its argument `{argument}` in place, which can surprise its caller.",
            argument=argument,
        )
        for argument in guarded.changed
    ]
    return notes + [
        tr(
            "It does not call `{part}`, so that part of yours, and any dropout around it, will "
            "not run there.",
            part=part,
        )
        for part in CALLS.get(name, [])
        if part not in called
    ]


def mark(answer: Answer, seed: int = 0) -> Mark:
    """Whether `answer` is right, and what to tell the reader. `seed` draws the inputs."""
    if refusal := _not_an_answer(answer):
        return Mark(False, refusal)
    try:
        return Mark(True, " ".join([tr("Correct."), *_examine(answer, seed)]))
    except WrongAnswerError as error:
        reason = tr(str(error))
    except (Exception, EndlessError) as error:  # the reader's own code, which may fail in any way
        if isinstance(error, NotImplementedError) and not error.args:  # PyTorch's have a message
            return Mark(
                False, tr("Not tried yet: replace the line that raises NotImplementedError.")
            )
        reason = in_words(error)
    if reason.endswith(("?", "？")):
        return Mark(False, tr("Not yet: {question}", question=reason))
    return Mark(False, tr("Not yet: {reason}.", reason=reason))
