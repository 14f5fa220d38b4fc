"""What a reader calls: to check and keep an answer, to fetch one, and to see what is left."""

import inspect
import tomllib
from pathlib import Path

from annotated_transformer.course.exercises import mark
from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.course.exercises.linking import PARTS, STAND_INS
from annotated_transformer.course.i18n import tr
from annotated_transformer.course.own.file import MODULE, AnswerFile
from annotated_transformer.course.own.parts import Parts
from annotated_transformer.errors import InputError

CHAPTERS: dict[str, list[str]] = tomllib.loads(
    Path(__file__).with_name("chapters.toml").read_text("utf-8")
)


def check(answer: Answer) -> None:
    """Say whether `answer` is right and, if not, why. Keep a right one in the reader's file.

    It never stops the notebook.
    """
    if any(frame.frame.f_globals.get("__name__") == MODULE for frame in inspect.stack(0)):
        return  # the file has calls of `check` in it, and is only being loaded
    print((found := mark(answer)).words)
    if found.right:
        try:
            (file := AnswerFile()).keep(answer)
            print(tr("Kept in {path}.", path=file.shown))
        except InputError as error:
            print(tr("Not kept: {reason}.", reason=str(error).rstrip(".。")))


def get(name: str) -> Answer:
    """The reader's function of that name, or else the book's stand-in. It says which."""
    if name not in STAND_INS:
        raise InputError(f"there is no part called {name!r}; they are {', '.join(STAND_INS)}")
    file = AnswerFile()
    found = Parts(file.names)
    if name in found.own:
        print(tr("{name}: yours, from {path}", name=name, path=file.shown))
    else:
        print(tr("{name}: the book's stand-in, since yours is not kept yet", name=name))
    part: Answer = getattr(found, name)
    return part


def parts() -> Parts:
    """All the functions of the reader's Transformer, edits included. It says whose each one is."""
    file = AnswerFile()
    found = Parts(file.names, file.text)
    for name in PARTS:
        if name not in found.own:
            whose = tr("stand-in")
        elif mark(found.own[name]).right:
            whose = tr("yours")
        else:
            whose = tr("yours, changed from the paper's")
            found.changed.append(name)
        print(f"{name:21}{whose}")
    own = len(found.own.keys() & PARTS)
    print(
        "\n"
        + tr("Yours: {own} of {all} parts, from {path}", own=own, all=len(PARTS), path=file.shown)
    )
    return found


def status() -> None:
    """Show, chapter by chapter, which exercises are done and which are left."""
    file, done = AnswerFile(), 0
    print(tr("✓ done   ~ changed, so that it no longer passes   · left   * a part of your model"))
    for chapter, names in CHAPTERS.items():
        signs = [
            "·" if name not in file.names else "✓" if mark(file.names[name]).right else "~"
            for name in names
        ]
        done += signs.count("✓")
        shown = [f"{s} {name}{'*' * (name in PARTS)}" for s, name in zip(signs, names, strict=True)]
        for start in range(0, len(shown), 3):
            print(f"{'' if start else chapter:21}{'  '.join(shown[start : start + 3])}")
    count = sum(map(len, CHAPTERS.values()))
    print("\n" + tr("Done: {done} of {all}, in {path}", done=done, all=count, path=file.shown))
