"""The source code that a function or a class of a notebook needs, to stand in a file of its own."""

import ast
import inspect
import linecache
import sys
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from symtable import SymbolTable, symtable
from types import FunctionType, ModuleType
from typing import Any

from annotated_transformer.course.exercises.linking import STAND_INS
from annotated_transformer.course.i18n import tr
from annotated_transformer.errors import InputError


def names_bound(node: ast.AST) -> list[str]:
    """The names that a statement defines."""
    match node:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [alias.asname or alias.name.split(".")[0] for alias in aliases]
        case ast.Assign(targets):
            return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
        case ast.AnnAssign(ast.Name(name)):
            return [name]
    return []


def lines_of(node: ast.stmt) -> slice:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    return slice(first - 1, node.end_lineno)


def names_read(code: str) -> list[str]:
    """The names that `code` takes from outside its functions."""

    def read(scope: SymbolTable) -> Iterator[str]:
        for symbol in scope.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                yield symbol.get_name()
        for child in scope.get_children():
            yield from read(child)

    return list(dict.fromkeys(read(symtable(code, "answer", "exec"))))


def _import(name: str, value: Any) -> str | None:
    """The shortest import that gives `value`, which is the likeliest to be a public one."""
    if isinstance(value, ModuleType):
        return f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
    own, home = getattr(value, "__name__", ""), str(getattr(value, "__module__", "")).split(".")
    for depth in range(1, len(home) + 1):
        module = sys.modules.get(".".join(home[:depth]))
        # A notebook or a script has no spec, or is `__main__`: it cannot be imported later.
        if getattr(module, "__spec__", None) and home != ["__main__"]:
            for public in (own, name):
                if getattr(module, public, None) is value:
                    path = ".".join(home[:depth])
                    return f"from {path} import {public}" + f" as {name}" * (name != public)
    return None


def _function_in(value: Any) -> FunctionType | None:
    """`value` under its decorators or, for a class, one of its methods."""
    members = vars(value).values() if inspect.isclass(value) else [value]
    return next((f for f in map(inspect.unwrap, members) if isinstance(f, FunctionType)), None)


def _written(name: str, function: FunctionType) -> str | None:
    """The statement that defines `name`, in the cell or the file that holds `function`."""
    code = function.__code__
    lines = linecache.getlines(code.co_filename, function.__globals__)
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse("".join(lines))):
            if isinstance(node, ast.stmt) and name in names_bound(node):
                place = lines_of(node)
                if place.start < code.co_firstlineno <= place.stop:
                    return textwrap.dedent("".join(lines[place])).rstrip()
    return None


def _literal(name: str, value: Any) -> str | None:
    with suppress(ValueError, SyntaxError):
        ast.literal_eval(repr(value))
        return f"{name} = {value!r}"
    return f'{name} = float("{value}")' if isinstance(value, float) else None


def definitions(root: Any, given: Mapping[int, str] | None = None) -> dict[str, tuple[str, Any]]:
    """The code and the value of `root` and of each name that it needs, in an order that runs.

    The other parts of the Transformer are left out. `given` has the expressions of some values,
    under their ids.
    """
    found, seen = dict[str, tuple[str, Any]](), set[str]()
    first = _function_in(root)

    def add(name: str, value: Any) -> None:
        seen.add(name)
        function = _function_in(value)
        beside = function and first and function.__globals__ is first.__globals__
        code = None if beside else _import(name, value) or _literal(name, value)
        if given and id(value) in given:
            code = f"{name} = {given[id(value)]}"
        elif code is None and function and (code := _written(name, function)):
            around = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
            for other in names_read(code):
                if other in around and other not in seen and other not in STAND_INS:
                    add(other, around[other])
        if code is None and value is root:
            raise InputError(tr("Python cannot find its source; define it in a notebook or a file"))
        if code is None:
            raise InputError(
                tr(
                    "it uses `{name}`, a {type} that only this notebook has; make that inside "
                    "the function",
                    name=name,
                    type=type(value).__name__,
                )
            )
        found[name] = code, value

    add(root.__name__, root)
    return found
