"""Each figure as a still picture, for where scripts do not run.

Each function draws on an empty figure, and returns the alt text.
"""

import math
from collections.abc import Iterable, Mapping

import torch
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from annotated_transformer.course import example, plots, tables
from annotated_transformer.course.interactive.data import Numbers
from annotated_transformer.model.attention import attention_weights
from annotated_transformer.toolkit.views.style import COLOURS

Words = Mapping[str, str]

_PLACES = {"q": tables.Q, "k": tables.K, "v": tables.V, "weights": tables.WEIGHTS}
_PLACES |= {"sin": 4, "cos": 5, "kept": 0, "finished": 2}
TINTS = {name: COLOURS[place] for name, place in _PLACES.items()}  # the scripts use them too
_GREY = "#888888"


def _fixed(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _written(vector: Iterable[float]) -> str:
    return "(" + ", ".join(f"{round(value, 2):zg}".replace("-", "−") for value in vector) + ")"


def _arrow(ax: Axes, tip: list[float], colour: str, width: float = 2) -> None:
    look = {"arrowstyle": "-|>", "color": colour, "lw": width, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", (tip[0], tip[1]), (0, 0), arrowprops=look)


def scale(figure: Figure, numbers: Numbers, words: Words) -> str:
    d_k = numbers["sizes"][numbers["start"]]
    products = torch.tensor(numbers["products"][0][numbers["start"]])
    figure.set_size_inches(4.6, 3.6)
    figure.suptitle(f"{words['size']} = {d_k}")
    largest = {}
    halves = {"plain": products, "scaled": products / math.sqrt(d_k)}
    for ax, (half, scores) in zip(figure.subplots(2), halves.items(), strict=True):
        weights, keys = scores.softmax(dim=0), range(1, len(scores) + 1)
        ax.bar_label(ax.bar(keys, weights.tolist(), color=TINTS["weights"]), fmt="{:.2f}")
        spread = {"spread": _fixed(float(scores.std())), "root": f"{math.sqrt(d_k):.3g}"}
        ax.set_title(words[f"{half}_spread"].format(**spread))
        ax.set(xticks=keys, xlabel=words["key"], ylabel=words["weight"], ylim=(0, 1.2))
        largest[half] = _fixed(float(weights.max()))
    return words["still"].format(size=d_k, **largest)


def positions(figure: Figure, numbers: Numbers, words: Words) -> str:
    position, wavelengths, row = numbers["start"], numbers["wavelengths"], []
    figure.set_size_inches(5.4, 2.2)
    figure.suptitle(f"{words['position']} {position}")
    for ax, wavelength in zip(figure.subplots(1, len(wavelengths)), wavelengths, strict=True):
        angle = 2 * math.pi * position / wavelength
        sin, cos = math.sin(angle), math.cos(angle)
        ax.add_patch(Circle((0, 0), 1, fill=False, color=_GREY))
        ax.plot([0, sin], [0, 0], color=TINTS["sin"], lw=3)
        ax.plot([sin, sin], [0, cos], color=TINTS["cos"], lw=3)
        _arrow(ax, [sin, cos], "black", 1.5)
        ax.text(0, -1.2, f"sin {_fixed(sin)}\ncos {_fixed(cos)}", ha="center", va="top")
        turn = f"{wavelength:.{int(wavelength < 10)}f}"
        ax.set_title(words["turn"].format(turn=turn), size=9.5)
        ax.set(xlim=(-1.1, 1.1), ylim=(-1.9, 1.1), aspect="equal")
        ax.set_axis_off()
        row += [_fixed(sin), _fixed(cos)]
    return words["still"].format(position=position, row=", ".join(row))


def query(figure: Figure, numbers: Numbers, words: Words) -> str:
    q, k, v = (torch.tensor(numbers[name]) for name in ("start", "keys", "values"))
    weights = attention_weights(q[None], k)[0]
    mix = (weights @ v).tolist()
    figure.set_size_inches(5.4, 2.9)
    left, right = figure.subplots(1, 2)
    for token, key, value, weight in zip(
        numbers["tokens"], numbers["keys"], numbers["values"], weights.tolist(), strict=True
    ):
        _arrow(left, key, TINTS["k"], 3)
        left.text(key[0], key[1] + (0.15 if key[1] > 0 else -0.45), token, ha="center")
        right.plot(*zip(mix, value, strict=True), color=TINTS["v"], lw=0.5 + 6 * weight)
        right.plot(*value, "o", color=TINTS["v"])
        above = 0.25 if value[1] > mix[1] else -0.45
        right.text(value[0], value[1] + above, f"{token} × {_fixed(weight)}", ha="center", size=9)
    _arrow(left, numbers["start"], TINTS["q"], 1.5)
    asked = _written(numbers["start"])
    left.text(float(q[0]), float(q[1]) + 0.25, words["query"].format(query=asked), ha="center")
    right.plot(*mix, "o", color="black")
    right.text(mix[0] + 0.2, mix[1], f"{words['mix']}\n{_written(mix)}", va="center")
    for ax, points, title in ((left, k, "keys"), (right, v, "values")):
        (x0, y0), (x1, y1) = (points.amin(dim=0) - 1).tolist(), (points.amax(dim=0) + 1).tolist()
        ax.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal", title=words[title])
        ax.locator_params(integer=True)
    shares = ", ".join(map(_fixed, weights.tolist()))
    return words["still"].format(query=asked, weights=shares, mix=_written(mix))


def beam(figure: Figure, numbers: Numbers, words: Words) -> str:
    steps = numbers["searches"][numbers["start"] - 1]
    figure.set_size_inches(4.2, 0.7 * len(steps) + 1)
    ax, scores = figure.subplots(), {}
    places: dict[tuple[str, ...], float] = {(): 0.5}
    ax.text(0.5, 0.15, "BOS", ha="center")
    for step, candidates in enumerate(steps, 1):
        for candidate in candidates:
            path, x, fate = candidate["words"], candidate["x"], candidate["fate"]
            places[path] = x
            colour, dashes = TINTS.get(fate, _GREY), "--" if fate == "dropped" else "-"
            ax.plot([places[path[:-1]], x], [step - 0.67, step - 0.33], dashes, c=colour, lw=1)
            fill = to_rgba(colour, 0.25 * (fate != "dropped"))
            box = {"boxstyle": "round", "fc": fill, "ec": colour, "ls": dashes}
            text = f"{path[-1]}\n{_fixed(candidate['log_p'])}\n{words[fate]}"
            ax.text(x, step, text, ha="center", va="center", size=8.5, bbox=box)
            if fate == "finished":
                scores[" ".join(path)] = candidate["log_p"] / numbers["penalties"][step]
    ax.set(xlim=(0, 1), ylim=(len(steps) + 0.4, -0.1))
    ax.set_title(words["still_title"].format(size=numbers["start"]))
    ax.set_axis_off()
    best = max(scores, key=scores.__getitem__)
    return words["still"].format(size=numbers["start"], best=best, score=_fixed(scores[best]))


@torch.enable_grad()
def whole_pass(figure: Figure, numbers: Numbers, words: Words) -> str:
    source, target, labels = (torch.tensor(numbers[key]) for key in ("source", "target", "labels"))
    logits = example.model()(source[None], target[None])[0]
    loss = torch.nn.functional.cross_entropy(logits, labels)
    shown = {"logits": logits.detach(), "∂L/∂ logits": torch.autograd.grad(loss, logits)[0]}
    figure.set_size_inches(6, 3.2)
    for ax, (name, values) in zip(figure.subplots(1, 2), shown.items(), strict=True):
        plots.heatmap(values.T, example.WORDS, example.TARGET, ax, numbers=True, title=name)
    return words["still"].format(loss=_fixed(loss.item()))
