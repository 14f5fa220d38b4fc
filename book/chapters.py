"""Reading the chapters' notebooks."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
Notebook = dict[str, Any]
Cell = dict[str, Any]
# A link to another page of the book.
LINK = re.compile(
    r"\[(?P<words>(?:[^][]|\[[^][]*\])*)\]"
    r"\((?P<up>\.\./(?:docs/|nbs/)?)?(?P<name>\w+)\.(?P<kind>ipynb|md)(?P<anchor>[#\w-]*)\)"
)
# A cell that only imports, or sets the seed, the threads or the device.
_SETS_UP = r"torch\.(?:manual_seed|set_)|tune_cpu|published_models\.install|device = torch\.device"
IMPORTS = re.compile(rf"(?:(?:from |import |{_SETS_UP}|    \w+,$|\)$|$).*+\n?)+", re.MULTILINE)
# A block of code in Markdown.
FENCE = re.compile(r"(^```.*?^```$)", re.MULTILINE | re.DOTALL)
# An exercise's folded answer: what it is called, and its text.
ANSWER = re.compile(r"<details><summary>(.*?)</summary>(.*?)</details>\n*", re.DOTALL)


def names(root: Path = ROOT) -> list[str]:
    return sorted(path.stem for path in root.glob("nbs/*.ipynb"))


def read(name: str, root: Path = ROOT) -> Notebook:
    return dict(json.loads((root / "nbs" / f"{name}.ipynb").read_bytes()))


def is_recorded(notebook: Notebook) -> bool:
    """Whether it is too heavy for the build, which then shows its stored outputs."""
    return bool(notebook["metadata"].get("mystnb", {}).get("execution_mode") == "off")


def without_directives(cell: Cell) -> str:
    """A cell's code, less nbdev's lines that begin `#|`."""
    return re.sub(r"^#\|.*\n?", "", "".join(cell["source"]), flags=re.MULTILINE)


def code_cells(notebook: Notebook) -> Iterator[Cell]:
    """The cells that a chapter and its published copy share: all code but the installation."""
    for cell in notebook["cells"]:
        code = without_directives(cell) if cell["cell_type"] == "code" else ""
        if ast.parse(code).body and not re.search("^PACKAGE = ", code, re.MULTILINE):
            yield cell


def _syntax(node: object) -> object:
    """A syntax tree as lists, without docstrings or the empty fields that new Pythons add."""
    if isinstance(node, list):
        return [_syntax(item) for item in node]
    if not isinstance(node, ast.AST):
        return repr(node)
    if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
        del node.body[0]
    fields = [(name, value) for name, value in ast.iter_fields(node) if value not in (None, [])]
    return [type(node).__name__, *([name, _syntax(value)] for name, value in fields)]


def code_hash(notebook: Notebook) -> str:
    """A hash of what the cells do. Comments, docstrings and layout do not change it."""
    trees = [_syntax(ast.parse(without_directives(cell))) for cell in code_cells(notebook)]
    return hashlib.sha256(json.dumps(trees).encode()).hexdigest()


def link_to_site(link: re.Match[str], chinese: bool) -> str:
    """A `LINK`, for a text that is read elsewhere. With no site to lead to, its words are left."""
    site = os.environ.get("ANNOTATED_TRANSFORMER_SITE", "").rstrip("/")
    page = f"{'docs' if link['kind'] == 'md' else 'nbs'}/{link['name']}.html"
    address = f"{site}/{'zh/' * (chinese and link['up'] != '../')}{page}{link['anchor']}"
    return f"[{link['words']}]({address})" if site else link["words"]
