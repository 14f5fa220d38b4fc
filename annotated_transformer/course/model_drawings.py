"""Drawings of a sentence's words and numbers, for the chapters on the model."""

from collections.abc import Sequence
from itertools import combinations

import torch
from matplotlib.patches import Circle, Rectangle
from torch import Tensor

from annotated_transformer.course.canvas import INK, arrow, canvas, number, text
from annotated_transformer.course.tables import WEIGHTS
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.views.attention import record


def chain_and_web(words: Sequence[str], first: int, last: int) -> None:
    """The way from word `first` to word `last`, through a recurrent network and by attention."""
    ax = canvas(5.2, 3.9, (-0.5, len(words) - 0.5), (-0.4, 6.4))
    text(ax, -0.5, 6.1, f"Recurrence: {last - first} steps, one after another", ha="left")
    text(ax, -0.5, 2.9, "Attention: 1 step, and all words at once", ha="left")
    for i, word in enumerate(words):
        for y in (4, 0):
            text(ax, i, y, word)
        arrow(ax, (i, 4.25), (i, 4.9))
        text(ax, i, 5.2, f"state {i + 1}", "#E9E9E9")
        text(ax, i, 2.1, "vector", "#E9E9E9")
        ax.plot([i, i], [0.25, 1.8], color="#BBBBBB", lw=0.8)
        if i:
            on = first < i <= last
            arrow(ax, (i - 0.66, 5.2), (i - 0.34, 5.2), colour="C1" if on else INK, width=1.1 + on)
    for pair in combinations(range(len(words)), 2):
        ax.plot(pair, [0.25, 1.8], pair, [1.8, 0.25], color="#BBBBBB", lw=0.8)
    arrow(ax, (first, 0.25), (last, 1.8), colour="C1", width=2.1)


def lookup(sentence: Sequence[str], vocabulary: Sequence[str], table: Tensor) -> None:
    """Each word points to its id, and each id to its row of `table`."""
    rows, width = table.shape
    ax = canvas(5, 0.33 * rows + 0.6, (-0.8, 7.4 + width), (rows - 0.4, -1.7))
    chosen = {vocabulary.index(word): f"C{i + 3}" for i, word in enumerate(sentence)}
    for x, title in [(0, "token"), (2.3, "id"), (5 + width / 2, "embedding table")]:
        text(ax, x, -1.2, title)
    for i, word in enumerate(sentence):
        row, y = vocabulary.index(word), rows / 2 - 0.5 + 2 * (i - (len(sentence) - 1) / 2)
        text(ax, 0, y, word)
        text(ax, 2.3, y, str(row), "white")
        arrow(ax, (0.8, y), (1.9, y), colour=chosen[row])
        arrow(ax, (2.7, y), (4.3, row), colour=chosen[row])
    for row, values in enumerate(table.tolist()):
        text(ax, 4.65, row, str(row))
        text(ax, 5.2 + width, row, vocabulary[row], ha="left")
        for j, value in enumerate(values):
            fill = (chosen[row], 0.35) if row in chosen else "white"
            ax.add_patch(Rectangle((5 + j, row - 0.5), 1, 1, fc=fill, ec="#888888", lw=0.6))
            text(ax, 5.5 + j, row, number(value))


def clocks(encoding: Tensor) -> None:
    """A row of clocks for each position. A hand's tip is a pair of columns, (sin, cos)."""
    tips = encoding.unflatten(1, (-1, 2))
    rows, hands = tips.shape[:2]
    ax = canvas(
        1.05 * hands + 1, 0.9 * rows + 0.4, (-3.6, 3.4 * hands - 1.6), (0.9 - 3 * rows, 2.7)
    )
    ax.set_aspect("equal")
    for hand in range(hands):
        text(ax, 3.4 * hand, 1.9, f"dimensions\n{2 * hand}, {2 * hand + 1}", size=8)
        for position, (sin, cos) in enumerate(tips[:, hand].tolist()):
            x, y = 3.4 * hand, -3.0 * position
            ax.add_patch(Circle((x, y), 1, fill=False, color="#888888"))
            ax.plot([x, x], [y + 0.8, y + 1], color="#888888", lw=1)
            arrow(ax, (x, y), (x + sin, y + cos), colour="C4", width=2)
            text(ax, x, y - 1.45, f"{number(sin)}, {number(cos)}")
    for position in range(rows):
        text(ax, -2.6, -3.0 * position, f"position\n{position}")


def mixing(word: str, words: Sequence[str], weights: Tensor, values: Tensor) -> None:
    """One query's answer: each value, on a line as thick as its weight."""
    ax = canvas(4.6, 2.4, (-0.6, len(words) - 0.4), (-0.7, 2.7))
    middle = (len(words) - 1) / 2

    def vector(row: Tensor) -> str:
        return f"({', '.join(map(number, row.tolist()))})"

    for i, (name, weight) in enumerate(zip(words, weights.tolist(), strict=True)):
        ax.plot([i, middle], [0.2, 2], color=f"C{WEIGHTS}", lw=14 * weight, solid_capstyle="butt")
        text(ax, i, 0, f"value of “{name}”\n{vector(values[i])}", "#BFE7DC")
        text(ax, (i + middle) / 2, 1.1, f"× {weight:.2f}", "white")
    text(ax, middle, 2.2, f"output for “{word}”\n{vector(weights @ values)}", "#E9E9E9")


def neurons(layers: dict[str, Tensor], matrices: Sequence[Tensor]) -> None:
    """Each layer's numbers from left to right. A line is a weight: solid above 0, dashed below."""
    most = max(map(len, layers.values()))
    ax = canvas(5, 0.45 * most + 0.7, (-0.4, len(layers) - 0.6), (most / 2, -most / 2 - 0.9))
    heights = [torch.arange(len(row)) - (len(row) - 1) / 2 for row in layers.values()]
    for x, matrix in enumerate(matrices):
        for i, j in matrix.nonzero().tolist():
            ends = [float(heights[x][i]), float(heights[x + 1][j])]
            ax.plot([x, x + 1], ends, "-" if matrix[i, j] > 0 else "--", color="#777777", lw=0.9)
    for x, (name, row) in enumerate(layers.items()):
        text(ax, x, -most / 2 - 0.4, name)
        for y, value in zip(heights[x].tolist(), row.tolist(), strict=True):
            text(ax, x, y, number(value).center(5), "#C4E3F6" if value else "white")


def cross_attention(model: Transformer, source: Tensor, target: Tensor) -> Tensor:
    """The last layer's weights for one pair, as the mean of its heads: (tgt, src)."""
    return record(model, source, target)["cross"][-1, 0].mean(dim=0)
