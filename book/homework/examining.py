"""Running one submission under otter-grader. `marking` starts this in a process of its own.

    python -m book.homework.examining KEY

The current folder holds `submission.ipynb`, and gets `found.json`.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from book.homework.by_hand import QUESTIONS
from book.homework.words import say, shown

_TEST = """\
from otter.test_files import test_case

OK_FORMAT = False
name = {name!r}


@test_case()
def test(env):
    from book.homework.examining import fault

    if found := fault(env.get({name!r}, ...), {name!r}, {wanted!r}, {seed}, {chinese}):
        raise AssertionError(found)
"""


def _flat(value: Any) -> Iterator[object]:
    """The parts of an answer, whether it is a number, a list, a tuple or a tensor."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        for part in value:
            yield from _flat(part)
    else:
        try:
            yield float(value.replace("−", "-") if isinstance(value, str) else value)
        except (TypeError, ValueError):
            yield value


def fault(answer: Any, name: str, wanted: list[Any] | None, seed: int, chinese: bool) -> str:
    """What is wrong with the value of `name`, if anything. It runs in the submission's kernel."""
    if wanted is None:
        from annotated_transformer.course.exercises import mark

        if getattr(answer, "__name__", None) != name:
            return say("no-function", chinese)
        right, words = mark(answer, seed)
        return "" if right else words
    if answer is ... or answer is None:
        return say("no-answer", chinese)
    found = list(_flat(answer))
    parts = [int(x) if isinstance(x, str) and x.isdecimal() else x for x in wanted]
    if QUESTIONS[name.removeprefix("by_hand_").replace("_", "-")].agree(found, parts):
        return ""
    return say("wrong", chinese, wanted=wanted, found=shown(found)[:100])


def main(key: dict[str, Any]) -> None:
    from otter.execute import grade_notebook

    (folder := Path("tests").absolute()).mkdir()
    for name, wanted in key["answers"].items():
        test = _TEST.format(name=name, wanted=wanted, seed=key["seed"], chinese=key["chinese"])
        (folder / f"{name}.py").write_text(test, "utf-8")
    tests = [str(folder / f"{name}.py") for name in key["answers"]]
    results = grade_notebook("submission.ipynb", tests_glob=tests, test_dir="tests")
    if results.has_catastrophic_failure():
        sys.exit("it left no results")
    said = {
        name: results.get_result(name).test_case_results[0].message.partition("Error: ")[2]
        if not results.get_result(name).passed_all
        else None
        for name in key["answers"]
    }
    errors = [
        (number, f"{output.ename}: {output.evalue}")
        for number, cell in enumerate(results.notebook.cells[1:-1], 1)
        for output in cell.outputs
        if output.output_type == "error"
    ]
    Path("found.json").write_text(json.dumps({"faults": said, "errors": errors}), "utf-8")


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
