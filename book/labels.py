"""The words that code shows, and their Chinese in `annotated_transformer/_words/zh.toml`.

python book/labels.py  # warn of missing and leftover entries, and fail on unfaithful ones
"""

import ast
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

from faithful import faults
from playground_files import LABEL

from annotated_transformer.toolkit import i18n

_BOOK, _PACKAGE = Path(__file__).parent, Path(i18n.__file__).parent.parent
_EXERCISES, _FIGURES = _PACKAGE / "_book/exercises", _PACKAGE / "_book/movable"
_VIEW = _PACKAGE / "views/attention.js"
_ARGUMENT = {"say": 0, "WrongAnswerError": 0, "same": 2, "shaped": 2}  # that is a label


def _text(node: ast.AST | None) -> str:
    """An f-string counts as it is written, so that it is reported until it goes through `say`."""
    if isinstance(node, ast.JoinedStr):
        return ast.unparse(node)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _in_python(path: Path) -> Iterator[str]:
    """Labels that are arguments. In a checker, also its constants and its tables of mistakes."""
    module, checker = ast.parse(path.read_text("utf-8")), path.parent == _EXERCISES
    for node in ast.walk(module):
        match node:
            case ast.Call(ast.Name(name), arguments) if name in _ARGUMENT:
                yield _text(arguments[_ARGUMENT[name]])
            case ast.Assign(value=ast.Constant() as value) if checker and node in module.body:
                yield _text(value)
            case ast.Dict(keys, values) if checker and not any(map(_text, values)):
                yield from (text for text in map(_text, keys) if re.search("[ -]", text))


def _in_scripts() -> Iterator[str]:
    for path in (_VIEW, *_BOOK.glob("playground/*.js")):
        yield from re.findall(r'\bsay\(\s*"([^"]+)"', path.read_text("utf-8"))
    for name, words in tomllib.loads((_FIGURES / "words.toml").read_text("utf-8")).items():
        script = "".join((_FIGURES / f"{file}.js").read_text("utf-8") for file in ("kit", name))
        # The rest are drawn only in the still picture, whose alt text is `still`.
        yield from (text for key, text in words.items() if f'"{key}"' in script or key == "still")


def english() -> set[str]:
    """Every label. Those with no word in them, such as `q · k`, need no entry."""
    page = (_BOOK / "playground/page.html").read_text("utf-8")
    return {
        *(text for path in _EXERCISES.glob("*.py") for text in _in_python(path)),
        *_in_python(_VIEW.with_suffix(".py")),
        *_in_python(_BOOK / "playground_files.py"),
        *_in_scripts(),
        *map(str.strip, LABEL.findall(page)),
    } - {""}


def warnings() -> Iterator[str]:
    labels, scripted, known = english(), set(_in_scripts()), i18n.entries()
    for text in sorted(labels - known.keys()):
        if re.search(r"\b[A-Za-z]{3,}\b", re.sub(r"\{\w+\}|^'.*'$", "", text)):
            yield f"no entry for {text!r}"
    for text in sorted((scripted & known.keys()) - i18n.tables()["scripts"].keys()):
        yield f"the entry for {text!r} belongs under [scripts]"
    for text in sorted(known.keys() - labels):
        yield f"the entry for {text!r} translates nothing"


def displayed(markup: str) -> str:
    """A cell's English HTML, for a Chinese page.

    A recorded view of attention holds the script of its day, so it is given the present one.
    """

    def view(found: re.Match[str]) -> str:
        fallback = i18n.entries().get(found[1], found[1])
        return f"{fallback}</attention-view><script>{_VIEW.read_text('utf-8')}</script>"

    return re.sub(r"(?<=>)([^<>]*)</attention-view><script>.*?</script>", view, markup, flags=re.S)


if __name__ == "__main__":
    for warning in warnings():
        print(f"warning: annotated_transformer/_words/zh.toml: {warning}")
    wrong = [
        f"{ours}: {f}" for theirs, ours in i18n.entries().items() for f in faults(theirs, ours)
    ]
    sys.exit("\n".join(wrong) or None)
