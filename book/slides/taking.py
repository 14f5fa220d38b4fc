"""What a slide takes from a chapter. A block of the kind `take` has one line for each thing.

    figure 04 CELL [N]      the cell's drawing, or its moving figure
    figure 04 CELL 2/3      the second of three equal bands of a tall drawing
    output 04 CELL          what the cell prints
    equation 04 CELL [N]    a displayed equation of a Markdown cell
    table 04 CELL [N]       a table of a Markdown cell. Its rows come one by one.
    code 04 NAME            a function, a class or `Class.method`, or the solution of that name
    exercise 04 NAME        that function as its exercise gives it, bug and all

`N` counts from 1. A line that begins with `+` is shown at the next press of a key.
"""

import ast
import html
import re
import textwrap
from functools import cache
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from annotated_transformer.toolkit.views import vector
from book import chapters, editions, solutions
from book.chapters import Cell, Notebook


def markdown() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, allow_digits=True)


def named(number: str) -> str:
    return {name[:2]: name for name in chapters.names()}[number]


@cache
def chapter(number: str, chinese: bool) -> Notebook:
    return editions.chapter(named(number), chinese)


def _band(drawing: str, which: int, count: int) -> str:
    root = ElementTree.fromstring(drawing)
    left, top, width, height = map(float, root.attrib["viewBox"].split())
    root.set("viewBox", f"{left} {top + height * (which - 1) / count} {width} {height / count}")
    root.set("height", str(float(root.attrib["height"]) / count))
    return ElementTree.tostring(root, encoding="unicode")


def _sized(markup: str, text: str) -> str:
    """The stylesheet makes code as large as its longest line and its number of lines allow."""
    lines = text.splitlines()
    return f'<div style="--columns: {max(map(len, lines))}; --lines: {len(lines)}">{markup}</div>'


def _figure(cell: Cell, place: int, band: list[int]) -> str:
    kinds = {"image/svg+xml", "text/html"}
    data = [o["data"] for o in cell["outputs"] if kinds & o.get("data", {}).keys()][place]
    if "text/html" in data:
        return f'<div class="moving"><div>{"".join(data["text/html"])}</div></div>'
    alt = html.escape(cell["metadata"]["mystnb"]["image"]["alt"])
    drawing = "".join(data["image/svg+xml"])
    source = vector.address(_band(drawing, *band) if band else drawing)
    return f'<div class="drawing"><img alt="{alt}" src="{source}"></div>'


def _code(number: str, name: str, solved: bool) -> str:
    sources = [solutions.SOLUTIONS[name]] if solved and name in solutions.SOLUTIONS else []
    sources += map(chapters.without_directives, chapters.code_cells(chapter(number, False)))
    for source in sources:
        node: ast.AST | None = ast.parse(source)
        for part in name.split("."):
            body = getattr(node, "body", [])
            node = next((each for each in body if getattr(each, "name", "") == part), None)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            first = min(each.lineno for each in [node, *node.decorator_list])
            code = textwrap.dedent("\n".join(source.splitlines()[first - 1 : node.end_lineno]))
            style = HtmlFormatter(noclasses=True, nobackground=True)
            return _sized(highlight(code, PythonLexer(), style), code)
    raise LookupError(name)


def _taken(kind: str, number: str, key: str, which: str, chinese: bool) -> str:
    band = list(map(int, which.split("/"))) if "/" in which else []
    place = 0 if band else int(which) - 1
    if kind in ("code", "exercise"):
        return _code(number, key, solved=kind == "code")
    cell = {cell["id"]: cell for cell in chapter(number, chinese)["cells"]}[key]
    if kind == "figure":
        return _figure(cell, place, band)
    if kind == "output":
        texts = [o.get("text") or o["data"]["text/plain"] for o in cell["outputs"]]
        text = "".join(texts[place]).rstrip()
        return _sized(f"<pre>{html.escape(text)}</pre>", text)
    patterns = {"equation": r'<div class="math block">.*?</div>', "table": "<table>.*?</table>"}
    found = re.findall(patterns[kind], markdown().render("".join(cell["source"])), re.DOTALL)[place]
    head, mark, rows = re.sub(r"</?a\b[^>]*>", "", found).partition("<tbody>")
    return head + mark + rows.replace("<tr>", '<tr class="fragment">')


def take(line: str, chinese: bool) -> str:
    try:
        kind, number, key, *which = line.removeprefix("+").split()
        markup = _taken(kind, number, key, "".join(which) or "1", chinese)
    except (LookupError, ValueError) as error:
        raise LookupError(f"the chapters have no `{line}`: {error!r}") from error
    return f'<div class="taken {kind}{" fragment" * line.startswith("+")}">{markup}</div>'
