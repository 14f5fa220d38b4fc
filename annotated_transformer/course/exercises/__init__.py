"""`check(function)` marks a reader's answer to the exercise of that function's name."""

import traceback

import torch

from annotated_transformer.course.exercises import (
    attention,
    decoding,
    inputs,
    layers,
    model,
    pytorch,
    search,
    speed,
    text,
    today,
    training,
)
from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError
from annotated_transformer.course.i18n import tr

_MODULES = inputs, attention, layers, model, training, search, decoding, text, speed, today, pytorch
CHECKS = {
    name.removeprefix("check_"): function
    for module in _MODULES
    for name, function in vars(module).items()
    if name.startswith("check_")
}


def fault(answer: Answer) -> str | None:
    """What keeps `answer` from being right, if anything does."""
    name = getattr(answer, "__name__", "")
    if name not in CHECKS:
        return tr(
            "There is no exercise called {name}. Keep the name that the exercise gave.",
            name=repr(name),
        )
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            CHECKS[name](answer)
    except NotImplementedError:
        return tr("Not tried yet: replace the line that raises NotImplementedError.")
    except WrongAnswerError as error:
        if str(error).endswith(("?", "？")):
            return tr("Not yet: {question}", question=tr(str(error)))
        return tr("Not yet: {reason}.", reason=tr(str(error)))
    except Exception as error:  # the reader's own code, which may fail in any way
        own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == name]
        kind, line = type(error).__name__, own[-1].line if own else None
        if line:
            return tr(
                "Not yet: your function raised {kind} at `{line}`: {error}",
                kind=kind,
                line=line,
                error=error,
            )
        return tr("Not yet: your function raised {kind}: {error}", kind=kind, error=error)
    return None


def verdict(answer: Answer) -> str:
    return fault(answer) or tr("Correct.")


def check(answer: Answer) -> None:
    """Say whether `answer` is right and, if not, what is wrong. It never stops the notebook."""
    print(verdict(answer))
