"""The drawings of the chapters on translating: passes, caches, beams and n-grams."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from annotated_transformer.course.canvas import Point, arrow, box, canvas, text

_BLUE, _RED, _GREEN, _GREY = "C0", "C1", "C2", "C6"
_WIDTH = 5.4
_Path = tuple[Any, ...]


def _canvas(height: float, width: float = _WIDTH) -> Axes:
    """Its units are inches, from the top left corner."""
    return canvas(width, height, (0, width), (height, 0))


def _key(ax: Axes, y: float, meanings: Mapping[str, str | None], left: float = 0.3) -> None:
    for name, colour in meanings.items():
        box(ax, left, y, (0.2, 0.16), "", colour)
        text(ax, left + 0.16, y, name, ha="left")
        left += 0.55 + 0.068 * len(name)


def _passes(
    ax: Axes, top: float, read: Sequence[str], outputs: Sequence[str], at_once: bool
) -> None:
    pitch = _WIDTH / len(read)
    wide = pitch - 0.42
    if at_once:
        box(ax, _WIDTH / 2, top + 0.85, (_WIDTH - 0.42, 0.4), "decoder, pass 1", _GREY)
    for t, (token, output) in enumerate(zip(read, outputs, strict=True)):
        x = pitch * (t + 0.5)
        box(ax, x, top + 0.22, (wide, 0.4), output, _GREEN)
        arrow(ax, (x, top + 0.65), (x, top + 0.42))
        arrow(ax, (x, top + 1.28), (x, top + 1.05))
        if at_once:
            box(ax, x, top + 1.4, (wide, 0.24), token, _BLUE)
            continue
        box(ax, x, top + 0.85, (wide, 0.4), f"decoder,\npass {t + 1}", _GREY)
        for row, earlier in enumerate(read[: t + 1]):
            box(ax, x, top + 1.4 + 0.24 * row, (wide, 0.24), earlier, _RED if row else _BLUE)
        if t + 1 < len(read):
            middle, y = x + pitch / 2 - 0.04, top + 1.4 + 0.24 * (t + 1)
            corners = (x + wide / 2, top + 0.22), (middle, top + 0.22), (middle, y)
            arrow(ax, *corners, (x + pitch - wide / 2, y), colour=_RED)


def step_by_step(read: Sequence[str], written: Sequence[str]) -> None:
    """One pass of the decoder for each token, and each token carried to the next pass."""
    height = 1.8 + 0.24 * len(read)
    ax = _canvas(height)
    _passes(ax, 0.02, read, written, at_once=False)
    _key(ax, height - 0.15, {"given": _BLUE, "chosen": _GREEN, "read back in": _RED})


def work(read: Sequence[str], cached: bool) -> None:
    """A row for each pass, with the positions that it computes, or takes from the cache."""
    height = 0.8 + 0.36 * len(read)
    ax = _canvas(height, 1.0 + 0.85 * len(read))
    for t, token in enumerate(read):
        text(ax, 1.25 + 0.85 * t, 0.15, token)
        text(ax, 0.4, 0.5 + 0.36 * t, f"pass {t + 1}")
        for position in range(t + 1):
            old = ("kept", None) if cached else ("again", _RED)
            label, colour = ("new", _BLUE) if position == t else old
            box(ax, 1.25 + 0.85 * position, 0.5 + 0.36 * t, (0.78, 0.29), label, colour)
    computed = len(read) if cached else sum(range(len(read) + 1))
    text(ax, 0.85, height - 0.2, f"{computed} positions go through the layers", ha="left")


def beam_tree(
    next_probs: Callable[[_Path], Mapping[Any, float]],
    beam_size: int,
    end: Any = "EOS",
    steps: int = 4,
) -> None:
    """Every candidate that a beam tries in its first `steps`, with its probability so far."""
    beam: list[_Path] = [()]
    total, last, kept = {beam[0]: 1.0}, dict[_Path, float](), set(beam)
    for _ in range(steps):
        tried = {(*path, token): p for path in beam for token, p in next_probs(path).items()}
        last |= tried
        total |= {path: total[path[:-1]] * p for path, p in tried.items()}
        best = sorted(tried, key=total.__getitem__, reverse=True)[:beam_size]
        kept |= set(best)
        beam = [path for path in best if path[-1] != end]

    rows: dict[_Path, float] = {}

    def place(path: _Path, first: int) -> int:
        """Give the leaves under `path` the rows from `first` on, and return the next free row."""
        children, free = [child for child in last if child[:-1] == path], first
        for child in children:
            free = place(child, free)
        rows[path] = (rows[children[0]] + rows[children[-1]]) / 2 if children else first
        return max(free, first + 1)

    height = 0.75 + 0.46 * place((), 0)
    ax, pitch, size = _canvas(height), 1.19, (0.7, 0.38)

    def centre(path: _Path) -> Point:
        return (pitch * len(path) + 0.25, 0.55 + 0.46 * rows[path])

    box(ax, *centre(()), (0.44, size[1]), "BOS", _BLUE)
    for step in range(1, steps + 1):
        text(ax, pitch * step + 0.25, 0.12, f"step {step}")
    for path, p in last.items():
        (x, y), (parent_x, parent_y) = centre(path), centre(path[:-1])
        colour = (_GREEN if path[-1] == end else _BLUE) if path in kept else None
        line: dict[str, Any] = {"color": "#333333", "lw": 1.3} if colour else {"color": "#BBBBBB"}
        fork = x - size[0] / 2 - 0.42
        ax.plot([parent_x, fork, fork, x], [parent_y, parent_y, y, y], zorder=bool(colour), **line)
        text(ax, fork + 0.21, y - 0.09, f"×{p:.2g}", size=8.5)
        box(ax, x, y, size, f"{path[-1]}\n{total[path]:.3g}", colour, size=9)
    _key(ax, height - 0.15, {"kept": _BLUE, "finished": _GREEN, "dropped": None})


def matching_ngrams(translation: str, reference: str, longest: int = 4) -> None:
    """Under a translation, a bar for each of its n-grams, filled if the reference has it too."""
    words, wanted = translation.split(), reference.split()
    lanes = [min(n, len(words) - n + 1) for n in range(1, longest + 1)]
    height = 1.1 + 0.2 * (sum(lanes) + longest)
    ax, left = _canvas(height), 0.95
    pitch = (_WIDTH - left - 0.02) / max(len(words), len(wanted))
    for y, name, row in [(0.18, "reference", wanted), (0.58, "translation", words)]:
        text(ax, 0, y, name, ha="left")
        for i, word in enumerate(row):
            box(ax, left + pitch * (i + 0.5), y, (pitch, 0.28), word, _BLUE if y > 0.5 else _GREY)
    top = 1.0
    for n, count in enumerate(lanes, 1):
        unused = Counter(tuple(wanted[i : i + n]) for i in range(len(wanted) - n + 1))
        starts, matches = range(len(words) - n + 1), 0
        for i in starts:
            found = unused[tuple(words[i : i + n])] > 0
            unused[tuple(words[i : i + n])] -= 1
            matches += found
            x, y, size = left + pitch * (i + n / 2), top + 0.2 * (i % n), (pitch * n - 0.08, 0.16)
            box(ax, x, y, size, "✓" if found else "✗", _GREEN if found else None, size=8.5)
        label = f"{n}-grams:\n{matches} of {len(starts)}"
        text(ax, 0, top + 0.1 * (count - 1), label, ha="left")
        top += 0.2 * count + 0.2
    _key(ax, height - 0.15, {"in the reference": _GREEN, "not in the reference": None}, left + 0.15)
