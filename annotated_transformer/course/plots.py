"""Plotting for the chapters. Importing this module sets the book's style."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from annotated_transformer.toolkit.views.curves import curves
from annotated_transformer.toolkit.views.style import STYLE

__all__ = ["arrows", "bars", "curves", "dots", "grid", "heatmap", "lines", "panels", "ruler"]

plt.close(plt.figure())  # a notebook's backend overwrites some of the style when it first draws
plt.rcParams.update(STYLE)


def panels(count: int = 1, width: float = 7.5, height: float = 2.9) -> list[Axes]:
    """A row of empty plots."""
    return list(plt.subplots(1, count, figsize=(width, height), squeeze=False)[1][0])


def grid(rows: int, columns: int, width: float = 3.1, height: float = 2.6) -> list[Axes]:
    """Empty plots, row by row. The sizes are those of one."""
    size = columns * width, rows * height
    return list(plt.subplots(rows, columns, figsize=size, squeeze=False)[1].flat)


def heatmap(
    matrix: torch.Tensor,
    rows: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    ax: Axes | None = None,
    numbers: bool = False,
    top: float | None = None,
    **labels: Any,
) -> None:
    """Blue for positive values, red for negative ones, white for 0. `top` gets the darkest."""
    ax = ax or panels(1, 4.4, 3.4)[0]
    values = matrix.detach().float().cpu()
    signed, top = bool(values.min() < 0), top or float(values.abs().max()) or 1.0
    colours, bottom = ("RdBu", -top) if signed else ("Blues", 0.0)
    image = ax.imshow(
        values.numpy(), colours, vmin=bottom, vmax=top, aspect="auto", interpolation="nearest"
    )
    if rows is not None:
        ax.set_yticks(range(len(rows)), rows, parse_math=False)
    if columns is not None:
        slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(range(len(columns)), columns, parse_math=False, **slant)
    for i, row in enumerate(values.tolist() if numbers else []):
        for j, value in enumerate(row):
            ink = "white" if abs(value) > 0.6 * top else "black"
            ax.text(j, i, f"{value:.2f}", ha="center", va="center", color=ink, size=8)
    if matrix.dtype == torch.bool:
        ax.hlines([i + 0.5 for i in range(len(values) - 1)], *ax.get_xlim(), "#bbbbbb", lw=0.7)
        ax.vlines([j + 0.5 for j in range(values.size(1) - 1)], *ax.get_ylim(), "#bbbbbb", lw=0.7)
    elif not numbers:
        plt.colorbar(image, ax=ax, shrink=0.8)
    ax.spines[:].set_visible(True)
    ax.set(**labels)


def lines(x: Any, series: Mapping[str, Any], ax: Axes | None = None, **labels: Any) -> None:
    """One line for each entry of `series`. `labels` are those of `Axes.set`."""
    ax = ax or panels(1, 5.6)[0]
    for name, y in series.items():
        ax.plot(x, y, label=name, marker="o" if len(x) < 16 else None, markersize=4)
    if len(series) > 1:
        ax.legend()
    ax.set(**labels)


def bars(
    values: Mapping[str, float], ax: Axes | None = None, digits: int = 1, **labels: Any
) -> None:
    """Horizontal bars, each with its value."""
    ax = ax or panels(1, 6.2, 0.9 + 0.3 * len(values))[0]
    drawn = ax.barh(range(len(values)), list(values.values()))
    ax.bar_label(drawn, fmt=f"{{:,.{digits}f}}", padding=3)
    ax.set_yticks(range(len(values)), list(values), parse_math=False)
    ax.invert_yaxis()
    ax.margins(x=0.15)
    ax.set(**labels)


def dots(runs: Mapping[str, Sequence[float]], ax: Axes | None = None, **labels: Any) -> None:
    """A row for each condition, and in it a dot for each run, so that the spread shows."""
    ax = ax or panels(1, 6.2, 0.9 + 0.35 * len(runs))[0]
    for row, values in enumerate(runs.values()):
        ax.plot(values, [row] * len(values), "o-", color="C0", alpha=0.8, clip_on=False)
    ax.set_yticks(range(len(runs)), list(runs), parse_math=False)
    ax.set_ylim(len(runs) - 0.5, -0.5)
    ax.grid(axis="y", color="#e5e5e5")
    ax.set(**labels)


def ruler(shares: Mapping[str, float], point: float) -> None:
    """Probabilities laid end to end, and an arrow at `point`."""
    ax, edges = panels(1, 6.4, 1.9)[0], [0.0]
    for name, share in shares.items():
        ax.barh(0, share, 1, left=edges[-1], edgecolor="white", alpha=0.45)
        ax.text(
            edges[-1] + share / 2, 0, name, ha="center", va="center", rotation=90 * (share < 0.1)
        )
        edges.append(edges[-1] + share)
    ax.annotate(
        f"{point}", (point, 0.5), (point, 1.1), ha="center", arrowprops={"arrowstyle": "->"}
    )
    ax.set_xticks(edges, [f"{edge:.2g}" for edge in edges])
    ax.set(xlim=(0, 1), ylim=(-0.5, 1.4), yticks=[], xlabel="probability so far")
    ax.spines["left"].set_visible(False)


def arrows(vectors: Mapping[str, torch.Tensor], ax: Axes, **labels: Any) -> None:
    """A query and then a key, of two numbers each, in the unit circle."""
    ax.add_patch(Circle((0, 0), 1, fill=False, color="#bbbbbb"))
    ax.plot([0, 1], [0, 0], ":", color="#888888")
    for i, (name, vector) in zip((1, 0), vectors.items(), strict=True):
        x, y = vector.tolist()
        look = {"arrowstyle": "-|>", "color": f"C{i}", "lw": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", (x, y), (0, 0), arrowprops=look)
        ax.text(1.45 * x, 1.2 * y + 0.05, name, color=f"C{i}", ha="center")
    ax.set(xlim=(-1.6, 1.6), ylim=(-1.1, 1.4), aspect="equal", **labels)
    ax.set_axis_off()
