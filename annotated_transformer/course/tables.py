"""Small tensors drawn as tables, with a number in every cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from torch import Tensor

from annotated_transformer.course.canvas import number, text
from annotated_transformer.course.plots import panels
from annotated_transformer.toolkit.views.style import COLOURS

# Places in the palette. Queries, keys, values and weights keep these colours through the book.
Q, K, V, WEIGHTS, PLAIN, OLIVE, VIOLET = 1, 0, 2, 3, 6, 7, 8
_PALETTE = [*COLOURS, "#7B52D6"]
BREAK = "\n"  # what follows goes on a new line
_INCHES = 0.44  # the side of a cell
_GAP, _LETTER = 0.7, 0.17  # in cells: the room for a sign, and for a letter of a row's name


@dataclass
class Table:
    """`colour` is a place in the palette: one for all cells, or a tensor that broadcasts to them.

    Cells where `faint` is True are drawn as ghosts. With `heat`, for numbers from 0 to 1, a
    larger number has a darker cell.
    """

    name: str
    values: Tensor
    rows: Sequence[str] = ()
    colour: int | Tensor = PLAIN
    faint: bool | Tensor = False
    columns: Sequence[str] = ()
    heat: bool = False


def _label(ax: Axes, x: float, y: float, words: str, ha: str = "center", size: float = 9.5) -> None:
    text(ax, x, y, words, ha=ha, size=size, parse_math="$" in words)


def _draw(ax: Axes, table: Table, left: float, middle: float) -> float:
    """Draw it from `left` on, centred on the height `middle`, and return its right edge."""
    values = torch.atleast_2d(table.values.detach())
    height, width = values.shape
    colours, ghosts = (torch.as_tensor(t).expand(values.shape) for t in (table.colour, table.faint))
    left += max((0.15 + _LETTER * len(name.replace("$", "")) for name in table.rows), default=0)
    top = middle + height / 2
    _label(ax, left + width / 2, top + 0.35 + 0.4 * bool(table.columns), table.name, size=10)
    for i, name in enumerate(table.rows):
        _label(ax, left - 0.12, top - i - 0.5, name, "right")
    for j, name in enumerate(table.columns):
        _label(ax, left + j + 0.5, top + 0.22, name, size=8 if len(name) > 5 else 9)
    for i, row in enumerate(values.tolist()):
        for j, value in enumerate(row):
            x, y, ghost = left + j, top - i - 1, bool(ghosts[i, j])
            strength = 0.85 * min(max(value, 0), 1) if table.heat else 0.25
            fill = to_rgba(_PALETTE[int(colours[i, j])], 0.05 if ghost else strength)
            ax.add_patch(Rectangle((x, y), 1, 1, fc=fill, ec="#888888", lw=0.6))
            ink = "#767676" if ghost else "black"
            text(ax, x + 0.5, y + 0.5, number(value), color=ink, size=9)
    return left + int(width)


def _line(ax: Axes, items: Sequence[Table | str], top: float) -> tuple[float, float]:
    """Draw one line of tables below `top`, and return its right edge and its bottom."""
    tables, x = [item for item in items if isinstance(item, Table)], 0.0
    height = max(len(torch.atleast_2d(table.values)) for table in tables)
    middle = top - 0.75 - 0.4 * any(table.columns for table in tables) - height / 2
    for i, item in enumerate(items):
        if isinstance(item, str):
            room, size = (_GAP, 13) if len(item) == 1 else (0.5 + _LETTER * len(item), 10)
            _label(ax, x + room / 2, middle, item, size=size)
            x += room
        else:
            x = _draw(ax, item, x + _GAP * (i > 0 and isinstance(items[i - 1], Table)), middle)
    return x, middle - height / 2


def draw(*items: Table | str) -> None:
    """Tables from left to right. A string, such as `+`, stands between its neighbours."""
    ax, right, bottom = panels(1)[0], 0.0, 0.2
    for is_break, line in groupby(items, lambda item: item == BREAK):
        if not is_break:
            edge, bottom = _line(ax, list(line), bottom - 0.2)
            right = max(right, edge)
    ax.set(xlim=(-0.2, right + 0.3), ylim=(bottom - 0.1, 0), aspect="equal")
    ax.set_axis_off()
    plt.gcf().set_size_inches(_INCHES * (right + 0.5) + 0.1, _INCHES * (0.1 - bottom) + 0.1)
