"""Figures that the reader can move. End a cell with `interactive.show("query")`."""

import html
import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from annotated_transformer.course.i18n import tr
from annotated_transformer.course.interactive import data, stills
from annotated_transformer.errors import InputError
from annotated_transformer.toolkit.i18n import lang_attribute
from annotated_transformer.toolkit.views import vector
from annotated_transformer.toolkit.views.style import STYLE

FIGURES = {
    "scale": (data.scale, stills.scale),
    "positions": (data.positions, stills.positions),
    "query": (data.query, stills.query),
    "beam": (data.beam, stills.beam),
    "pass": (data.whole_pass, stills.whole_pass),
}


@dataclass(frozen=True)
class InteractiveFigure:
    """A notebook shows it as HTML that needs nothing from outside."""

    description: str
    markup: str

    def __repr__(self) -> str:
        return self.description

    def _repr_html_(self) -> str:
        return self.markup


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _script(name: str) -> str:
    """The figure's module and the one that it imports, as one script with no global names."""
    joined = _read("kit.js") + _read(f"{name}.js")
    plain = re.sub(r"^(export |import [^;]*;)", "", joined, flags=re.MULTILINE)
    return f'(() => {{\n"use strict";\n{plain}}})();'


def show(name: str) -> InteractiveFigure:
    """One of `FIGURES`, with its still picture."""
    if name not in FIGURES:
        raise InputError(f"there is no figure {name!r}: choose from {', '.join(FIGURES)}")
    make_numbers, draw_still = FIGURES[name]
    numbers, words = make_numbers(), tomllib.loads(_read("words.toml"))[name]
    said = {key: tr(text) for key, text in words.items()}
    with mpl.rc_context(STYLE):
        figure = Figure()  # not pyplot's, which a notebook would show as well
        # The picture's own labels stay English, since matplotlib's fonts have no Chinese.
        description = draw_still(figure, numbers, words | {"still": said["still"]})
        source = vector.address(vector.svg(figure))
    still = f'<img src="{source}" alt="{html.escape(description)}" style="max-width: 100%">'
    tints = "".join(f"--{part}: {colour};" for part, colour in stills.TINTS.items())
    style = f":host {{ {tints} }}\n{_read('figures.css')}"
    packed = json.dumps({"numbers": numbers, "words": said, "style": style}, separators=(",", ":"))
    # The second attribute tells JupyterLab to leave the keys to the figure.
    attributes = f'class="movable" data-lm-suppress-shortcuts data-figure="{html.escape(packed)}"'
    element = f"<movable-{name}{lang_attribute()} {attributes}>{still}</movable-{name}>"
    return InteractiveFigure(description, f"{element}<script>{_script(name)}</script>")
