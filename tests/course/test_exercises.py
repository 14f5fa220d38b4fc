"""Each check passes the solution that its chapter prints, and explains the usual mistakes."""

import ast
import builtins
import math
from collections import Counter
from importlib import import_module
from symtable import symtable

import pytest
import torch

from annotated_transformer._modidx import d as exports
from annotated_transformer.course import example
from annotated_transformer.course.exercises import CHECKS, verdict
from annotated_transformer.data.subwords import BOS, EOS
from tests.course.mistakes import decoding, model, pytorch, speed, today, training
from tests.course.printed import CELLS, CHAPTERS, NOTEBOOKS, SOLUTIONS

MISTAKES = [
    row for area in (model, training, decoding, speed, today, pytorch) for row in area.MISTAKES
]
BUGGY = [name for name, cell in CELLS.items() if "raise NotImplementedError" not in cell]
IN_A_CHAPTER = {
    name: getattr(module, name)
    for module in map(import_module, exports["syms"])
    for name in getattr(module, "__all__", ())
} | {
    "math": math,
    "torch": torch,
    "nn": torch.nn,
    "F": torch.nn.functional,
    "Tensor": torch.Tensor,
    "Counter": Counter,
    "BOS": BOS,
    "EOS": EOS,
    "example": example,
}


def marked(name, code=""):
    """The verdict on the exercise's cell, after `code` is typed over what it defines."""
    names = dict(IN_A_CHAPTER)
    for solution in SOLUTIONS.values():
        exec(solution, names)
    cell = ast.parse(CELLS[name])
    cell.body = [line for line in cell.body if not isinstance(line, ast.Expr)]
    exec(ast.unparse(cell), names)
    exec(code, names)
    return verdict(names[name])


def used_in(scope):
    """The global names that some code reads."""
    own = {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return own.union(*map(used_in, scope.get_children()))


def test_every_check_has_a_cell_a_solution_and_a_mistake():
    assert CHECKS.keys() == CELLS.keys() == SOLUTIONS.keys()
    assert CHECKS.keys() == {name for name, *_ in MISTAKES} | set(BUGGY)


@pytest.mark.parametrize("chapter", [name for name in CHAPTERS if name != "00_start"])
def test_a_chapter_closes_with_two_folded_answers(chapter):
    assert CHAPTERS[chapter].split("## Exercises")[1].count("<details>") >= 2


@pytest.mark.parametrize("name", SOLUTIONS)
def test_the_solution_passes(name):
    assert marked(name, SOLUTIONS[name]) == "Correct."


@pytest.mark.parametrize("name", SOLUTIONS)
def test_the_chapter_has_every_name_that_the_solution_uses(name):
    (cells,) = (cells for chapter, cells in NOTEBOOKS.items() if CELLS[name] in CHAPTERS[chapter])
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    code = "\n".join([*sources[: sources.index(CELLS[name]) + 1], SOLUTIONS[name]])
    notebook = symtable(code, name, "exec")
    defined = {s.get_name() for s in notebook.get_symbols() if s.is_assigned() or s.is_imported()}
    assert used_in(symtable(SOLUTIONS[name], name, "exec")) - defined - set(dir(builtins)) == set()


@pytest.mark.parametrize("name", CELLS)
def test_the_cell_as_it_is_given_does_not(name):
    found = marked(name)
    assert found.startswith("Not yet" if name in BUGGY else "Not tried")
    assert "your function raised" not in found  # a bug to find is one that runs


@pytest.mark.parametrize(("name", "old", "new", "message"), MISTAKES)
def test_a_mistake_is_explained(name, old, new, message):
    assert old in SOLUTIONS[name]
    found = marked(name, SOLUTIONS[name].replace(old, new))
    assert found.startswith("Not yet")
    assert message in found
