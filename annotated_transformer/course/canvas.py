"""What every drawing is made of: a blank canvas, text, boxes and arrows."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from annotated_transformer.course.plots import panels

Point = tuple[float, float]
INK = "#333333"


def canvas(width: float, height: float, x: Point, y: Point) -> Axes:
    """A blank drawing of that many inches, whose coordinates span `x` and `y`."""
    ax = panels(1, width, height)[0]
    ax.set(xlim=x, ylim=y)
    ax.set_axis_off()
    return ax


def text(ax: Axes, x: float, y: float, words: str, fill: str = "", **style: Any) -> None:
    """Words around (x, y). With a `fill`, they stand in a rounded box of that colour."""
    frame = {"fc": fill, "ec": INK, "lw": 0.7, "boxstyle": "round"} if fill else None
    ax.text(x, y, words, ha="center", va="center", parse_math=False, bbox=frame).set(**style)


def box(
    ax: Axes, x: float, y: float, extent: Point, words: str, colour: str | None, **style: Any
) -> None:
    """A tinted box around (x, y). With no colour it is a ghost: dotted, with grey words."""
    corner = x - extent[0] / 2, y - extent[1] / 2
    ax.add_patch(Rectangle(corner, *extent, fc="white", zorder=2))
    fill, line = (to_rgba(colour, 0.3), "-") if colour else ("none", ":")
    ax.add_patch(Rectangle(corner, *extent, fc=fill, ec="#555555", ls=line, lw=0.8, zorder=2))
    text(ax, x, y, words, color="black" if colour else "#666666", **style)


def arrow(ax: Axes, *points: Point, colour: str = INK, width: float = 1.1) -> None:
    """A line through `points`, with a head at the last."""
    ax.plot(*zip(*points[:-1], strict=True), color=colour, lw=width)
    style = {"arrowstyle": "-|>", "color": colour, "lw": width, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", points[-1], points[-2], arrowprops=style)


def number(value: float) -> str:
    """Two decimals at most, with a real minus sign."""
    return f"{round(value, 2) + 0:g}".replace("inf", "∞").replace("-", "−")
