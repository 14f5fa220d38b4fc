"""The drawing of how a reader's functions fit together, and of which are stand-ins."""

from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from annotated_transformer.course.exercises.linking import CALLS, PARTS
from annotated_transformer.course.own.parts import Parts
from annotated_transformer.course.plots import panels

_FILLS = {  # as in the drawing of Figure 1
    "my_input": "#CDEBDD",
    "my_multi_head": "#FBDDB5",
    "my_feed_forward": "#C4E3F6",
    "my_layer_norm": "#E9E9E9",
}
_INSET, _GAP = 0.25, 0.2  # in lines of text


def _height(name: str) -> float:
    inner = CALLS.get(name, [])
    return 1 + sum(_height(part) + _GAP for part in inner)


def _box(
    ax: Axes, name: str, own: bool, left: float, top: float, width: float, tall: float
) -> None:
    style, ink = ("-", "#333333") if own else ("--", "#777777")
    fill = _FILLS.get(name, "none")
    ax.add_patch(Rectangle((left, top), width, tall, fc=fill, ec=ink, lw=0.8 + own / 2, ls=style))
    ax.text(left + _INSET, top + 0.55, name + " ✓" * own, va="center", size=9.5)


def draw(parts: Parts) -> None:
    """Each function as a box around those that it calls. A stand-in's outline is dashed."""
    own = {name: name in parts.own for name in PARTS}
    width, tall = 16.0, _height("my_decode") + 2 + 2 * _GAP
    ax = panels(1, 5.4, 0.27 * tall)[0]

    def nest(name: str, left: float, top: float, width: float) -> None:
        _box(ax, name, own[name], left, top, width, _height(name))
        top += 1
        for part in CALLS.get(name, []):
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
