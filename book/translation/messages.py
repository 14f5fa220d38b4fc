"""The words that code shows, and their Chinese in three gettext catalogues, each named `zh.po`."""

import ast
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from annotated_transformer.toolkit import i18n
from book.chapters import ROOT
from book.translation.check import faults

VIEWS, COURSE = ROOT / "annotated_transformer/toolkit/views", ROOT / "annotated_transformer/course"
PLAYGROUND = ROOT / "book/playground"
# In page.html: a label for screen readers, or a run of text with the links and equations in it.
HTML_LABEL = re.compile(
    r"""(?<=aria-label=")[^"]+|(?<=>)(?:[^<]|<a .*?</a>|<span class="math">.*?</span>)+"""
)
_ARGUMENT = {"tr": 0, "WrongAnswerError": 0, "same": 2, "shaped": 2}  # that is a message


def _text(node: ast.AST | None) -> str:
    """An f-string counts as it is written, so that it is reported until it goes through `tr`."""
    if isinstance(node, ast.JoinedStr):
        return ast.unparse(node)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _in_python(path: Path) -> Iterator[str]:
    """Messages that are arguments. In a checker, also its constants and its tables of mistakes."""
    module, checker = ast.parse(path.read_text("utf-8")), path.parent.name == "exercises"
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name(name), arguments) if name in _ARGUMENT:
                yield _text(arguments[_ARGUMENT[name]])
            case ast.Assign(value=ast.Constant() as value) if checker and node in module.body:
                yield _text(value)
            case ast.Dict(keys, values) if checker and not any(map(_text, values)):
                yield from (text for text in map(_text, keys) if re.search("[ -]", text))


def _in_figures(path: Path) -> Iterator[str]:
    for name, words in tomllib.loads(path.read_text("utf-8")).items():
        script = "".join(path.with_name(f"{file}.js").read_text("utf-8") for file in ("kit", name))
        # The rest are drawn only in the still picture, whose alt text is `still`.
        yield from (text for key, text in words.items() if f'"{key}"' in script or key == "still")


def _in_file(path: Path) -> Iterator[str]:
    if path.suffix == ".py":
        yield from _in_python(path)
    elif path.name == "words.toml":
        yield from _in_figures(path)
    elif path.suffix == ".html":
        yield from map(str.strip, HTML_LABEL.findall(path.read_text("utf-8")))
    elif path.suffix == ".js" and path.parent.name != "interactive":  # those give keys to `tr`
        found = extract_from_file(
            "javascript", path, {"tr": None}, options={"parse_template_string": True}
        )
        yield from (str(message) for _, message, *_ in found)


def _updated(folder: Path) -> Catalog:
    """The folder's catalogue, brought up to date with its code. A changed message is fuzzy."""
    template = Catalog()
    for path in sorted(folder.rglob("*.*")):
        for text in filter(None, _in_file(path)):
            template.add(text, locations=[(path.relative_to(folder).as_posix(), 0)])
    with (folder / "zh.po").open("rb") as file:
        catalogue = read_po(file)
    catalogue.update(template, update_creation_date=False)
    return catalogue


def update() -> None:
    for folder in (VIEWS, COURSE, PLAYGROUND):
        catalogue = _updated(folder)
        with (folder / "zh.po").open("wb") as file:
            options = {"ignore_obsolete": True, "include_previous": True, "include_lineno": False}
            write_po(file, catalogue, width=0, omit_header=True, **options)


def warnings() -> Iterator[str]:
    for folder in (VIEWS, COURSE, PLAYGROUND):
        place, catalogue = (folder / "zh.po").relative_to(ROOT), _updated(folder)
        for message in catalogue:
            words = re.search(r"\b[A-Za-z]{3,}\b", re.sub(r"\{\w+\}|^'.*'$", "", str(message.id)))
            if message.id and (message.fuzzy or (words and not message.string)):
                yield f"{place}: {message.id!r} is {'fuzzy' if message.fuzzy else 'untranslated'}"
        yield from (f"{place}: {text!r} translates nothing" for text in catalogue.obsolete)


def problems() -> Iterator[str]:
    for folder in (VIEWS, COURSE, PLAYGROUND):
        for english, chinese in i18n.messages(folder / "zh.po").items():
            yield from (f"{chinese}: {fault}" for fault in faults(english, chinese))


def script() -> str:
    """JavaScript that turns the views, figures and playground Chinese, if it runs before them."""
    course, figures = i18n.messages(COURSE / "zh.po"), COURSE / "interactive/words.toml"
    table = {text: course[text] for text in _in_figures(figures) if text in course}
    table |= i18n.messages(VIEWS / "zh.po") | i18n.messages(PLAYGROUND / "zh.po")
    text = json.dumps(table, ensure_ascii=False, indent=0).replace("<", r"\u003c")
    return f"globalThis.annotatedTransformerWords = {text};\n"


def displayed(markup: str) -> str:
    """Prepare a cell's English HTML for a Chinese page.

    A recorded view of attention holds the script of its day, so it is given the present one.
    """

    def view(found: re.Match[str]) -> str:
        fallback = i18n.messages(VIEWS / "zh.po").get(found[1], found[1])
        present = (VIEWS / "attention.js").read_text("utf-8")
        return f"{fallback}</attention-view><script>{present}</script>"

    return re.sub(r"(?<=>)([^<>]*)</attention-view><script>.*?</script>", view, markup, flags=re.S)
