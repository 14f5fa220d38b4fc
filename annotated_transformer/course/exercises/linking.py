"""Making functions call one another, wherever each of them was defined."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any

from annotated_transformer.course.exercises import stand_ins
from annotated_transformer.course.exercises.grading import Answer

STAND_INS: dict[str, Answer] = {
    name: function for name, function in vars(stand_ins).items() if name.startswith("my_")
}


def wired(parts: Mapping[str, Answer]) -> dict[str, Answer]:
    """Copies of `parts`, in which each of their names means that part. The originals do not change.

    A function finds the names that it calls in its notebook or module, so each copy gets a copy of
    that. The other functions there are copied too, since a part may call a helper of the reader's.
    """
    spaces: dict[int, dict[str, Any]] = {}

    def copied(function: Answer) -> Answer:
        if not isinstance(function, FunctionType):
            return function
        home = function.__globals__
        if id(home) not in spaces:
            space = spaces[id(home)] = dict(home)
            for name, value in home.items():
                if isinstance(value, FunctionType) and value.__globals__ is home:
                    space[name] = copied(value)
        copy = FunctionType(
            function.__code__,
            spaces[id(home)],
            function.__name__,
            function.__defaults__,
            function.__closure__,
        )
        copy.__kwdefaults__ = function.__kwdefaults__
        return copy

    copies = {name: copied(function) for name, function in parts.items()}
    for space in spaces.values():
        space.update(copies)
    return copies


def alone(answer: Answer) -> Answer:
    """`answer`, calling the stand-ins and not the reader's other answers, which may be wrong."""
    return wired(STAND_INS | {answer.__name__: answer})[answer.__name__]
