"""The book's drawings of boxes and arrows, among them its own of the paper's Figures 1 and 2."""

from collections.abc import Sequence
from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from annotated_transformer.course.canvas import arrow, canvas, text
from annotated_transformer.course.plots import panels
from annotated_transformer.course.tables import K, Q, V

_FILLS = {
    "attention": "#FBDDB5",
    "feed": "#C4E3F6",
    "norm": "#E9E9E9",
    "ends": "#CDEBDD",
    "": "none",
}
_Step = tuple[str, str]  # a label, and a key of _FILLS


def _canvas(width: float, height: float, right: float, top: float) -> Axes:
    return canvas(width, height, (0, right), (-0.5, top))


def _stack(ax: Axes, x: float, steps: list[_Step], half: float = 1.5) -> None:
    """Boxes at heights 0, 1, 2 and so on, with an arrow from each to the next."""
    for y, (label, kind) in enumerate(steps):
        if kind:
            ax.fill_between(
                [x - half, x + half], y - 0.27, y + 0.27, fc=_FILLS[kind], ec="#333333", lw=0.8
            )
        ax.text(x, y, label, ha="center", va="center")
    for below, above in pairwise(range(len(steps))):
        arrow(ax, (x, below + 0.27), (x, above - 0.27))


def architecture() -> None:
    """The encoder beside the decoder, read from the bottom up."""
    ax = _canvas(5.8, 5.6, 10, 9.4)
    embed, norm, feed = (
        ("embedding + position", "ends"),
        ("add and norm", "norm"),
        ("feed-forward", "feed"),
    )
    encoder = [
        ("the dog sleeps", ""),
        embed,
        ("self-attention", "attention"),
        norm,
        feed,
        norm,
    ]
    decoder = [("BOS der Hund", ""), embed, ("masked self-attention", "attention"), norm]
    decoder += [("cross-attention", "attention"), norm, feed, norm]
    decoder += [("linear and softmax", "ends"), ("next token: schläft", "")]
    for x, side, steps, top, name in [
        (2.6, -1, encoder, 5, "encoder"),
        (7.4, 1, decoder, 7, "decoder"),
    ]:
        ax.fill_between([x - 2, x + 2], 1.38, top + 0.42, fc="none", ec="#888888", ls="--", lw=0.8)
        ax.text(
            x + side * 2.3,
            (top + 2) / 2,
            f"{name} layer, N times",
            rotation=90,
            ha="center",
            va="center",
        )
        _stack(ax, x, steps)
        for y in range(2, top, 2):  # the residual connections
            edge = x + side * 1.8
            arrow(ax, (x, y - 0.52), (edge, y - 0.52), (edge, y + 1), (x + side * 1.5, y + 1))
    arrow(ax, (2.6, 5.27), (2.6, 6), (5, 6), (5, 4), (5.9, 4), colour="#333333")
    ax.text(3.5, 6.15, "the encoder's output", ha="center")


def locator(*lit: str) -> None:
    """A small Figure 1. `lit` names boxes, or the layer of a side: `encoder` or `decoder`."""
    ax = _canvas(4.0, 2.5, 10, 5.5)
    start = [("embedding", "ends"), ("position", "ends")]
    feed = ("feed-forward", "feed")
    decoder = [*start, ("masked self-attention", "attention"), ("cross-attention", "attention")]
    sides = {
        "encoder": (2.3, [*start, ("self-attention", "attention"), feed]),
        "decoder": (7.5, [*decoder, feed, ("linear and softmax", "ends")]),
    }
    for side, (x, steps) in sides.items():
        ax.plot([x, x], [0, len(steps) - 1], color="#999999", lw=1, zorder=0)
        for y, (label, kind) in enumerate(steps):
            on = label in lit or (side in lit and kind != "ends")
            fill, edge = (_FILLS[kind], "black") if on else ("white", "#BBBBBB")
            ax.add_patch(Rectangle((x - 2.1, y - 0.36), 4.2, 0.72, lw=0.7 + on, fc=fill, ec=edge))
            ax.text(x, y, label, ha="center", va="center", size=8.5, color="k" if on else "#767676")
    arrow(ax, (4.4, 3), (5.4, 3), colour="#999999")
    ax.text(2.3, 4.8, "This chapter's place\nin the model", ha="center", va="center", size=8.5)


def layer(bottom: str, sublayers: list[_Step], top: str, source: str = "") -> None:
    """Sub-layers with their add-and-norms and residual paths. `source` enters cross-attention."""
    steps = [step for sublayer in sublayers for step in (sublayer, ("add and norm", "norm"))]
    ax = _canvas(4.8, 0.55 * (len(steps) + 2), 7.4, len(steps) + 1.4)
    _stack(ax, 3.6, [(bottom, ""), *steps, (top, "")])
    for y in range(1, len(steps), 2):
        arrow(ax, (3.6, y - 0.56), (5.5, y - 0.56), (5.5, y + 1), (5.1, y + 1))
        ax.text(5.6, y + 0.2, "residual\nconnection", va="center", size=8.5)
        if "cross" in steps[y - 1][0]:
            ax.text(0.85, y - 1.3, source, ha="center", va="top")
            arrow(ax, (0.85, y - 1.2), (0.85, y), (2.1, y))


def uses() -> None:
    """Where the queries, keys and values come from, in each of the three uses of attention."""
    ax = _canvas(5.2, 5.2, 10, 8.6)
    source, target = "the dog sleeps", "BOS der Hund schläft"
    for y, name, asking, answering in [
        (6, "encoder self-attention", source, source),
        (3, "decoder self-attention (masked)", target, target),
        (0, "cross-attention", target, source),
    ]:
        ax.add_patch(Rectangle((1, y + 1.5), 8, 0.6, fc=_FILLS["attention"], ec="#333333", lw=0.8))
        ax.text(5, y + 1.8, name, ha="center", va="center")
        starts = {asking: 5.0} if asking == answering else {asking: 2.5, answering: 6.25}
        for sentence, x in starts.items():
            side = "decoder" if sentence == target else "encoder"
            text(ax, x, y, f"{side}:\n{sentence}", "white", size=9)
        for x, letter, colour, sentence in [
            (2.5, "Q", f"C{Q}", asking),
            (5, "K", f"C{K}", answering),
            (7.5, "V", f"C{V}", answering),
        ]:
            arrow(ax, (starts[sentence], y + 0.38), (x, y + 0.9), (x, y + 1.5), colour=colour)
            ax.text(x + 0.2, y + 1.1, letter, color=colour, weight="bold", va="center", size=11)


def attention_heads() -> None:
    """Equation 1 as a chain of steps, beside several of them run side by side."""
    ax = _canvas(6.4, 3.8, 11, 6.9)
    one = [
        ("Q, K", ""),
        ("product QKᵀ", "feed"),
        (r"divide by $\sqrt{d_k}$", "norm"),
        ("mask, if any", "norm"),
    ]
    _stack(ax, 1.8, [*one, ("softmax", "ends"), ("product with V", "feed"), ("one head", "")], 1.2)
    ax.text(3.6, 0, "V", ha="center", va="center")
    arrow(ax, (3.6, 0.27), (3.6, 5), (3, 5))
    for x, name in [(5.7, "1"), (7.8, "2"), (9.9, "h")]:
        _stack(
            ax,
            x,
            [("X", ""), (f"Q, K, V of {name}", "feed"), (f"head {name}", "attention")],
            0.92,
        )
        arrow(ax, (x, 2.27), (x, 2.73))
    for y, label, kind in [
        (3, "concatenate", "norm"),
        (4, "linear map Wᴼ", "feed"),
        (5, "multi-head attention", ""),
    ]:
        if kind:
            ax.fill_between(
                [4.78, 10.82], y - 0.27, y + 0.27, fc=_FILLS[kind], ec="#333333", lw=0.8
            )
            arrow(ax, (7.8, y + 0.27), (7.8, y + 0.73))
        ax.text(7.8, y, label, ha="center", va="center")


def journey(source: list[tuple[str, object]], target: list[tuple[str, object]]) -> None:
    """Each side's steps from the bottom up, with the shape that each step gives."""
    ax = _canvas(6.2, 0.62 * len(target), 10, len(target) - 0.5)
    kinds = {"attention": "attention", "feed": "feed", "embedding": "ends", "logits": "ends"}
    for x, steps in [(2.3, source), (7.7, target)]:
        fills = [next((kinds[word] for word in kinds if word in name), "") for name, _ in steps]
        _stack(
            ax,
            x,
            [(f"{name}   {shape}", fill) for (name, shape), fill in zip(steps, fills, strict=True)],
            2.2,
        )
    top, meets = len(source) - 1, next(y for y, (name, _) in enumerate(target) if "cross" in name)
    arrow(ax, (4.5, top), (5, top), (5, meets), (5.5, meets), colour="#0072B2")


def tree(tokens: Sequence[str]) -> None:
    """A tree that is written with brackets, as in `(NP the dog )`, with its words in a row."""
    words, parts = list[str](), [list[tuple[float, float]]()]  # for each open phrase, its children
    labels, ax = list[str](), panels(1)[0]
    for token in tokens:
        if token.startswith("("):
            labels.append(token[1:])
            parts.append([])
        elif token == ")":
            children = parts.pop()
            x, y = (children[0][0] + children[-1][0]) / 2, max(y for _, y in children) + 1
            for child_x, child_y in children:
                ax.plot([x, child_x, child_x], [y, y, child_y + 0.3], color="#888888", lw=1)
            text(ax, x, y, labels.pop(), _FILLS["feed"])
            parts[-1].append((x, y))
        else:
            ax.text(len(words), 0, token, ha="center", va="center")
            parts[-1].append((len(words), 0))
            words.append(token)
    height = parts[0][0][1]
    ax.set(xlim=(-0.6, len(words) - 0.4), ylim=(-0.4, height + 0.5))
    ax.set_axis_off()
    plt.gcf().set_size_inches(0.55 * len(words) + 0.3, 0.42 * (height + 1))
