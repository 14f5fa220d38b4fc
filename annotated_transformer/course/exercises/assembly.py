"""Putting a reader's answers together into one Transformer, with stand-ins for the rest."""

import textwrap
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from annotated_transformer.course.exercises import fault
from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.course.exercises.linking import STAND_INS, wired
from annotated_transformer.course.i18n import tr
from annotated_transformer.course.plots import panels
from annotated_transformer.toolkit.i18n import in_chinese

# `my_attention` has no mask, so the model uses `my_masked_attention` in its place.
PARTS = [name for name in STAND_INS if name != "my_attention"]
_CALLS = {
    "my_encode": ["my_input", "my_padding_mask", "my_encoder_layer"],
    "my_decode": ["my_input", "my_padding_mask", "my_causal_mask", "my_decoder_layer"],
    "my_input": ["my_embed", "my_sinusoids"],
    "my_encoder_layer": ["my_multi_head", "my_feed_forward", "my_layer_norm"],
    "my_decoder_layer": ["my_multi_head", "my_feed_forward", "my_layer_norm"],
    "my_multi_head": ["my_split_heads", "my_masked_attention"],
}
_FILLS = {  # as in the drawing of Figure 1
    "my_input": "#CDEBDD",
    "my_multi_head": "#FBDDB5",
    "my_feed_forward": "#C4E3F6",
    "my_layer_norm": "#E9E9E9",
}
_INSET, _GAP = 0.25, 0.2  # in lines of text


def gather(names: Mapping[str, Any]) -> dict[str, Answer]:
    """Each part: the one in `names` if it passes its check, or else the stand-in. Says which."""
    parts = {name: STAND_INS[name] for name in PARTS}
    for name in PARTS:
        if name not in names:
            status = tr("stand-in")
        elif names[name] is STAND_INS[name]:
            status = tr("stand-in, which you imported. To use your own, remove that import.")
        elif (found := fault(names[name])) is None:
            status, parts[name] = tr("yours, and correct"), names[name]
        else:
            status = tr("stand-in, in the place of yours. {found}", found=found)
        line = f"{name:21}{status}"  # textwrap knows neither the width of Chinese nor its breaks
        print(line if in_chinese() else textwrap.fill(line, 80, subsequent_indent=" " * 21))
    own = sum(parts[name] is not STAND_INS[name] for name in PARTS)
    print("\n" + tr("Yours: {own} of {all} parts.", own=own, all=len(PARTS)))
    return parts


def assemble(parts: Mapping[str, Answer]) -> SimpleNamespace:
    """The parts, joined so that each calls the others."""
    if unknown := sorted(parts.keys() - STAND_INS.keys()):
        raise ValueError(f"there is no part called {unknown[0]!r}; the parts are {PARTS}")
    return SimpleNamespace(**wired(STAND_INS | dict(parts)))


def _height(name: str) -> float:
    inner = _CALLS.get(name, [])
    return 1 + sum(_height(part) + _GAP for part in inner)


def _box(
    ax: Axes, name: str, own: bool, left: float, top: float, width: float, tall: float
) -> None:
    style, ink = ("-", "#333333") if own else ("--", "#777777")
    fill = _FILLS.get(name, "none")
    ax.add_patch(Rectangle((left, top), width, tall, fc=fill, ec=ink, lw=0.8 + own / 2, ls=style))
    ax.text(left + _INSET, top + 0.55, name + " ✓" * own, va="center", size=9.5)


def draw(parts: Mapping[str, Answer]) -> None:
    """Each function as a box around those that it calls. A stand-in's outline is dashed."""
    own = {name: parts[name] is not STAND_INS[name] for name in PARTS}
    width, tall = 16.0, _height("my_decode") + 2 + 2 * _GAP
    ax = panels(1, 5.4, 0.27 * tall)[0]

    def nest(name: str, left: float, top: float, width: float) -> None:
        _box(ax, name, own[name], left, top, width, _height(name))
        top += 1
        for part in _CALLS.get(name, []):
            nest(part, left + _INSET, top, width - 2 * _INSET)
            top += _height(part) + _GAP

    _box(ax, "my_greedy", own["my_greedy"], 0, 0, width, tall)
    _box(
        ax, "my_transformer", own["my_transformer"], _INSET, 1, width - 2 * _INSET, tall - 1 - _GAP
    )
    half = (width - 5 * _INSET) / 2
    nest("my_encode", 2 * _INSET, 2, half)
    nest("my_decode", 3 * _INSET + half, 2, half)
    ax.set(xlim=(-0.1, width + 0.1), ylim=(tall + 0.1, -0.1))
    ax.set_axis_off()
