"""Change one thing in a printed answer. If the checker accepts that, it must compute the same."""

import ast
import copy
import random
from contextlib import suppress
from functools import wraps
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor, nn

from annotated_transformer.course.exercises import CHECKS, guarding, mark
from annotated_transformer.course.exercises.references import REFERENCES, Sizes
from annotated_transformer.course.exercises.trials import leaves
from book.solutions import SOLUTIONS
from tests.course.test_exercises import answer

OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
AXES = {"size", "transpose", "flatten", "mean", "var", "sum", "softmax", "log_softmax", "cat"}


def variants(node, parent):
    """(kind, what may stand in the place of `node`)"""
    if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        return
    code = ast.unparse(node)
    if isinstance(node, ast.BinOp) and type(node.op) in OPPOSITES:
        kind = "sign" if isinstance(node.op, ast.Add | ast.Sub) else "scale"
        yield kind, ast.unparse(ast.BinOp(node.left, OPPOSITES[type(node.op)](), node.right))
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.Invert):
        yield "sign", ast.unparse(node.operand)
    if isinstance(node, ast.Attribute) and node.attr in ("T", "mT"):
        yield "axis", ast.unparse(node.value)
    if code.lstrip("-").isdigit() and (
        getattr(parent, "arg", "") == "dim"
        or getattr(getattr(parent, "func", 0), "attr", 0) in AXES
    ):
        yield from (("axis", str(axis)) for axis in (-2, -1, 0, 1, 2) if str(axis) != code)
    if isinstance(parent, ast.Assign | ast.Return | ast.BinOp) and not isinstance(node, ast.Tuple):
        yield "scale", f"({code}) * 1.1"
        yield "sign", f"-({code})"
        if not isinstance(node, ast.Constant):
            yield "detach", f"({code}).detach()"


def mutants(source):
    def places(tree):
        return [
            (child, parent) for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)
        ]

    for number, place in enumerate(places(ast.parse(source))):
        for kind, code in variants(*place):
            node, _ = places(tree := ast.parse(source))[number]
            new = ast.parse(code, mode="eval").body
            node.__class__, node.__dict__ = type(new), vars(new)
            yield kind, ast.unparse(tree)


def inputs(name):
    """Arguments that the checker has not used: at larger sizes, or else under other seeds."""
    if name in REFERENCES:
        rng = random.Random(99)
        for scale in (1, 1, 1, 20, 0.01) * 3:
            yield REFERENCES[name][1](Sizes(*rng.sample(range(2, 14), 6), scale, rng))
        return
    right, seen = answer(name, SOLUTIONS[name]), []

    @wraps(right)
    def noting(*given):
        with suppress(RuntimeError):  # a loss that has a graph cannot be copied
            seen.append(copy.deepcopy(given))
        return right(*given)

    for seed in (7, 8):
        torch.manual_seed(seed)
        CHECKS[name](noting)
    yield from seen


def behaviour(function, given, pure):
    """What it returns, the gradient of that, and the weights of any model afterwards."""
    given = given if pure else copy.deepcopy(given)
    torch.manual_seed(0)
    result = function(*guarding.copied(given))
    found = [result, *(x.state_dict() for x in given if isinstance(x, nn.Module))]
    if pure and (wanted := list(leaves(given))):
        weighted = (result * torch.randn_like(result)).sum()
        found += torch.autograd.grad(weighted, wanted, materialize_grads=True)
    return found


def same(first, second):
    if isinstance(first, SimpleNamespace):
        return same(vars(first), vars(second))
    if isinstance(first, dict):
        return first.keys() == second.keys() and same([*first.values()], [*second.values()])
    if isinstance(first, list | tuple):
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, Tensor | float):
        # Any score far enough below 0 hides a key alike.
        a, b = (torch.as_tensor(x).detach().double().clamp(min=-1e20) for x in (first, second))
        return a.shape == b.shape and bool((a - b).abs().max() <= 1e-4 * (1 + a.abs().max()))
    return first == second


def test_every_kind_of_mutant_is_made():
    found = dict(reversed(list(mutants("def f(x):\n    return x.sum(dim=-1) + 2"))))
    assert found.keys() == {"sign", "axis", "scale", "detach"}
    assert found["axis"] == "def f(x):\n    return x.sum(dim=-2) + 2"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_mutant_that_passes_computes_what_the_printed_answer_does(name, monkeypatch):
    monkeypatch.setattr(guarding, "_SECONDS", 0.5)
    right, pure = answer(name, SOLUTIONS[name]), name in REFERENCES
    assert mark(right).right
    passed = [code for _, code in mutants(SOLUTIONS[name]) if mark(answer(name, code)).right]
    cases = list(inputs(name)) if passed else []
    wanted = [behaviour(right, given, pure) for given in cases]
    assert bool(cases) == bool(passed)
    different = [
        code
        for code in passed
        if not same(wanted, [behaviour(answer(name, code), given, pure) for given in cases])
    ]
    assert not different, "\n\n".join(different)
