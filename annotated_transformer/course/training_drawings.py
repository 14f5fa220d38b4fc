"""The drawings of the chapters on learning: tokens in boxes, batches, and an optimiser's path."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import matplotlib.pyplot as plt
import torch
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle
from torch import Tensor

from annotated_transformer.course.canvas import arrow, box, canvas, text
from annotated_transformer.course.plots import grid, panels

_READ, _LABEL, _PLAIN = "C5", "C4", "C6"
_HIGH, _WIDE, _LETTER = 0.28, 0.72, 0.085  # inches: a box, and one letter in it


def _sheet(left: float, right: float, bottom: float, top: float) -> Axes:
    """A canvas whose coordinates are inches."""
    ax = canvas(right - left, top - bottom, (left, right), (bottom, top))
    plt.gcf().set_layout_engine("none")
    ax.set(position=(0, 0, 1, 1))
    return ax


def _token(ax: Axes, x: float, y: float, token: str, colour: str, width: float = _WIDE) -> None:
    """A token's box, which begins at `x`. Padding is drawn as a ghost."""
    box(ax, x + width / 2, y, (width - 0.03, _HIGH), token, None if token == "PAD" else colour)


def questions(reads: Sequence[str], labels: Sequence[str]) -> None:
    """A row for each position: the tokens so far, and the one that should come next."""
    edge = _WIDE * len(reads)
    ax = _sheet(-0.1, edge + 1.5, -0.38 * len(reads) - 0.25, 0.2)
    text(ax, 0.02, 0, "given the source and", ha="left")
    text(ax, edge + 0.5 + _WIDE / 2, 0, "the label is")
    for row, label in enumerate(labels):
        y = -0.38 * (row + 1)
        for column, token in enumerate(reads[: row + 1]):
            _token(ax, _WIDE * column, y, token, _READ)
        arrow(ax, (_WIDE * (row + 1) + 0.05, y), (edge + 0.45, y))
        _token(ax, edge + 0.5, y, label, _LABEL)


def shift(reads: Sequence[str], labels: Sequence[str]) -> None:
    """The labels above the decoder's input, with an arrow wherever a token moves one place on."""
    ax = _sheet(-1.45, _WIDE * len(reads) + 0.1, -0.25, 1.35)
    for y, name in [(1.15, "position"), (0.8, "its label"), (0, "the decoder reads")]:
        text(ax, -0.1, y, name, ha="right")
    for i, (token, label) in enumerate(zip(reads, labels, strict=True)):
        middle = _WIDE * (i + 0.5)
        text(ax, middle, 1.15, str(i))
        _token(ax, _WIDE * i, 0.8, label, _LABEL)
        _token(ax, _WIDE * i, 0, token, _READ)
        if i + 1 < len(reads):
            arrow(ax, (middle, 0.8 - _HIGH / 2), (middle + _WIDE, _HIGH / 2))


def passes(reads: Sequence[str], written: Sequence[str]) -> None:
    """Training's one pass through the decoder, above translation's pass for each token."""
    pitch = _WIDE + 0.36
    width = pitch * (len(reads) - 1) + _WIDE
    ax = _sheet(-0.15, width + 0.15, -0.2, 3.75)
    text(ax, 0, 3.55, "Training: every input is known beforehand", ha="left")
    text(ax, 0, 1.5, "Inference: each input waits for the last output", ha="left")
    _token(ax, 0, 2.6, "one forward pass through the decoder", _PLAIN, width)
    for i, (token, word) in enumerate(zip(reads, written, strict=True)):
        x, middle = pitch * i, pitch * i + _WIDE / 2
        _token(ax, x, 0.55, f"pass {i + 1}", _PLAIN)
        for y in (0, 2.05):
            _token(ax, x, y, token, _READ)
            _token(ax, x, y + 1.1, word, _LABEL)
            for low in (y, y + 0.55):
                arrow(ax, (middle, low + _HIGH / 2), (middle, low + 0.55 - _HIGH / 2))
        if i + 1 < len(reads):
            turn = x + _WIDE + 0.13
            arrow(ax, (x + _WIDE, 1.1), (turn, 1.1), (turn, 0), (x + pitch, 0), colour="C1")


def distributions(words: Sequence[str], rows: Mapping[str, Tensor], label: int) -> None:
    """A bar chart for each set of probabilities over `words`, with the label's bar marked."""
    colours = [_LABEL if i == label else _PLAIN for i in range(len(words))]
    for ax, (title, row) in zip(grid(len(rows), 1, 5.3, 1.6), rows.items(), strict=True):
        bars = ax.bar(words, row.tolist(), color=colours)
        ax.bar_label(bars, fmt=lambda p: f"{round(p, 3):g}", padding=2)
        ax.set(title=title, ylim=(0, 1.25), yticks=[0, 1], ylabel="probability")


def _width(piece: str) -> float:
    return 0.1 + _LETTER * len(piece) + 0.05 * (len(piece) > 2)


def pieces(rows: Mapping[str, Sequence[Sequence[str]]], lit: Sequence[str] = ()) -> None:
    """Under each name, some words in pieces. `lit` has a piece to mark for each row."""
    gap, drop = 0.12, 0.62
    width = max(sum(sum(map(_width, word)) + gap for word in row) for row in rows.values())
    ax = _sheet(-0.1, width, 0.1 - drop * len(rows), 0.15)
    for i, (name, row) in enumerate(rows.items()):
        x, y = 0.0, -drop * i
        text(ax, 0.02, y, name, ha="left")
        for word in row:
            for piece in word:
                colour = _LABEL if piece in lit[i : i + 1] else _READ
                _token(ax, x, y - 0.27, piece, colour, _width(piece))
                x += _width(piece)
            x += gap


def padded(tables: Mapping[str, Sequence[Sequence[str]]]) -> None:
    """Tables of tokens, one below another. The last holds labels, and has their colour."""
    tops = [0, *accumulate(-_HIGH * 1.1 * (len(rows) + 1.4) for rows in tables.values())]
    width = _WIDE * max(len(rows[0]) for rows in tables.values())
    ax = _sheet(-0.1, width + 0.1, tops[-1] + 0.2, 0.15)
    for top, (name, rows) in zip(tops, tables.items(), strict=False):
        text(ax, 0.02, top, name, ha="left")
        colour = _LABEL if top == tops[-2] else _READ
        for i, row in enumerate(rows, 1):
            for j, token in enumerate(row):
                _token(ax, _WIDE * j, top - _HIGH * 1.1 * i, token, colour)


def blocks(batches: Sequence[Sequence[int]]) -> None:
    """Batches of sentences with these lengths. A token is a filled square, padding an empty one."""
    side, gap = 0.2, 0.14
    height = sum(side * len(batch) + gap for batch in batches)
    right = side * max(map(max, batches))
    ax, y = _sheet(-0.4, right + 2.3, gap - height - 0.1, 0.1), 0.0
    for batch in batches:
        places = len(batch) * max(batch)
        note = f"{len(batch)} × {max(batch)} = {places}, with {places - sum(batch)} of padding"
        text(ax, right + 0.12, y - side * len(batch) / 2, note, ha="left")
        for length in batch:
            y -= side
            text(ax, -0.08, y + side / 2, str(length), ha="right")
            for j in range(max(batch)):
                fill = to_rgba(_READ, 0.8) if j < length else "white"
                ax.add_patch(Rectangle((side * j, y), side, side, fc=fill, ec="#777777", lw=0.6))
        y -= gap


def valley(loss: Callable[[Tensor], Tensor], paths: Mapping[str, Tensor]) -> None:
    """Each path (steps, 2) on a contour map of a loss of two weights that is lowest at 0."""
    a, b = torch.meshgrid(torch.linspace(-1, 4.5, 90), torch.linspace(-1.2, 1.2, 90), indexing="xy")
    heights = loss(torch.stack([a, b])).sqrt()
    for ax, (title, path) in zip(grid(len(paths), 1, 5.2, 2.4), paths.items(), strict=True):
        ax.contour(a, b, heights, 12, colors="#cccccc", linewidths=0.8)
        ax.plot(*path.T, "o-", color="C1", markersize=3, lw=1)
        ax.plot(0, 0, "k*", markersize=10)
        ax.annotate(
            "start", (path[0, 0].item(), path[0, 1].item()), (6, -3), textcoords="offset points"
        )
        ax.set(title=title, xlabel="weight a", ylabel="weight b")


def cycle(moves: Mapping[str, str], again: str) -> None:
    """Boxes from the top down, each with a remark, and an arrow from the last back to the first."""
    drop, width = 0.5, 1.9
    bottom = -drop * (len(moves) - 1)
    ax = _sheet(-0.6, width + 2.7, bottom - 0.25, 0.25)
    for i, (move, remark) in enumerate(moves.items()):
        _token(ax, 0, -drop * i, move, _READ, width)
        text(ax, width + 0.1, -drop * i, remark, ha="left")
        if i:
            arrow(ax, (width / 2, drop * (1 - i) - _HIGH / 2), (width / 2, _HIGH / 2 - drop * i))
    arrow(ax, (0, bottom), (-0.25, bottom), (-0.25, 0), (0, 0))
    ax.text(-0.4, bottom / 2, again, rotation=90, ha="center", va="center")


def curves(series: Mapping[str, Mapping[int, float]], ylabel: str = "loss per token") -> None:
    """A line for each entry, which maps steps to losses. Sparse lines show their points."""
    ax = panels(1, 5.2)[0]
    for name, losses in series.items():
        marker = "o" if len(losses) < 50 else None
        ax.plot(list(losses), list(losses.values()), label=name, marker=marker, markersize=3.5)
    ax.set(xlabel="step", ylabel=ylabel, ylim=(0, None))
    ax.legend(loc="lower left")
