"""The drawing of the chapter on real text."""

from collections.abc import Sequence

from annotated_transformer.course.canvas import arrow, box, canvas, text

_STEPS = ["protect", "translate", "restore"]


def around_the_model(rows: Sequence[str], name: str) -> None:
    """Four rows of words, from source to translation, and a path on which `name` goes around."""
    ax, ends = canvas(4.6, 3.3, (1, 5.6), (3.1, -0.2)), []
    for row, words in enumerate(rows):
        x, y = 1.25, 0.25 + 0.85 * row
        for word in words.split():
            width = 0.22 + 0.085 * len(word)
            colour = "C1" if word == name else "C2" if word.startswith("<") else "C0"
            box(ax, x + width / 2, y, (width, 0.32), word, colour)
            ends += [x + width] * (word == name)
            x += width + 0.06
        if row:
            arrow(ax, (2.7, y - 0.64), (2.7, y - 0.21))
            text(ax, 2.8, y - 0.43, _STEPS[row - 1], ha="left")
    path = [(ends[0] - 0.4, 0.09), (ends[0] - 0.4, -0.1), (4.5, -0.1), (4.5, 2.8), (ends[1], 2.8)]
    arrow(ax, *path, colour="C1")
    text(ax, 5, 1.52, "the model\nnever\nsees it")
