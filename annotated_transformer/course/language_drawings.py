"""Drawings for the chapters on language models."""

from collections.abc import Sequence

from annotated_transformer.course.canvas import arrow, box, canvas, text

_READ, _LABEL, _FROZEN = "C0", "C1", "C6"


def windows(characters: str, starts: Sequence[int], length: int) -> None:
    """A text, and under it what each window reads and its labels, one place further on."""
    shown, rows = characters.replace(" ", "␣"), 2.5 * len(starts)
    ax = canvas(0.33 * (len(shown) + 4), 0.33 * (rows + 2.4), (-4.4, len(shown)), (-rows - 1, 1.4))

    def row(y: float, name: str, start: int, stop: int, colour: str) -> None:
        text(ax, -0.8, y, name, ha="right")
        for x in range(start, stop):
            box(ax, x, y, (0.9, 0.85), shown[x], colour)

    for x in range(len(shown)):
        text(ax, x, 0.9, str(x), size=7.5)
    row(0, "the text", 0, len(shown), _FROZEN)
    for i, start in enumerate(starts):
        row(-2.5 * i - 1.6, "reads", start, start + length, _READ)
        row(-2.5 * i - 2.6, "labels", start + 1, start + length + 1, _LABEL)


def adapter() -> None:
    """A frozen matrix, and beside it the narrow path through A and B."""
    ax = canvas(6.2, 2.7, (0, 12.4), (0, 5.4))
    for x, name in [(0.5, "x"), (11.8, "y")]:
        text(ax, x, 3.7, name, size=12, style="italic")
    box(ax, 5.4, 3.7, (2.8, 2.8), "W, frozen\n512 × 512", _FROZEN)
    box(ax, 3.9, 1.1, (0.5, 1.8), "A", _LABEL)
    box(ax, 7.4, 1.1, (2.2, 0.5), "B", _LABEL)
    text(ax, 2.9, 0.5, "512 × 8")
    text(ax, 7.4, 0.5, "8 × 512")
    text(ax, 5.2, 1.45, "8 numbers", size=9)
    text(ax, 10, 3.7, "+", fill="white", size=12)
    arrow(ax, (0.9, 3.7), (4, 3.7))
    arrow(ax, (6.8, 3.7), (9.65, 3.7))
    arrow(ax, (10.35, 3.7), (11.4, 3.7))
    arrow(ax, (1.8, 3.7), (1.8, 1.1), (3.65, 1.1))
    arrow(ax, (4.15, 1.1), (6.3, 1.1))
    arrow(ax, (8.5, 1.1), (10, 1.1), (10, 3.3))


def scored_tokens(tokens: Sequence[str], scored: Sequence[int]) -> None:
    """A text's tokens in their lines. Those that are labels are coloured."""
    places, x, y = [], 0.0, 0.0
    for token in tokens:
        shown = token.replace("\n", "↵").strip() or "␣"
        width = 0.1 * len(shown) + 0.18
        x, y = (0, y - 0.36) if x + width > 6.4 else (x, y)
        places.append((x + width / 2, y, (width - 0.03, 0.28), shown))
        x, y = (0, y - 0.36) if "\n" in token else (x + width, y)
    bottom = places[-1][1] - 0.55
    ax = canvas(6.4, 0.5 - bottom, (-0.05, 6.45), (bottom - 0.22, 0.22))
    for place, is_label in zip(places, scored, strict=True):
        box(ax, *place, _LABEL if is_label else None, size=9)
    box(ax, 4.0, bottom, (1.2, 0.28), "only read", None, size=9)
    box(ax, 5.5, bottom, (1.6, 0.28), "read, and a label", _LABEL, size=9)


def stages(rows: Sequence[tuple[str, str, str]]) -> None:
    """From the top down: what a stage learns from, its name, and what comes out of it."""
    ax = canvas(6.6, 0.85 * len(rows), (0, 13.2), (0.6 - 1.7 * len(rows), 0.8))
    for i, (data, name, result) in enumerate(rows):
        y = -1.7 * i
        box(ax, 2, y, (3.9, 1.1), data, _LABEL, size=9)
        box(ax, 6.6, y, (3.6, 1.1), name, _READ, size=9, weight="bold")
        text(ax, 8.7, y, result, ha="left", size=9)
        arrow(ax, (3.95, y), (4.8, y))
        if i:
            arrow(ax, (6.6, y + 1.15), (6.6, y + 0.55))
