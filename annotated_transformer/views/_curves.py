"""A run's curves."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from annotated_transformer.views._style import STYLE


def curves(rows: Sequence[Mapping[str, float]]) -> Figure:
    """Losses and validation BLEU against steps, from the rows of `metrics.jsonl`."""

    def series(key: str) -> tuple[list[float], list[float]]:
        return [row["step"] for row in rows if key in row], [row[key] for row in rows if key in row]

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 2.8))
        left, right = figure.subplots(1, 2)
        left.plot(*series("loss"), label="training (smoothed labels, dropout)")
        left.plot(*series("valid_loss"), "o-", markersize=3, label="validation")
        left.set(xlabel="step", ylabel="loss per token")
        left.legend()
        right.plot(*series("valid_bleu"), "o-", markersize=3, color="C1")
        right.set(xlabel="step", ylabel="validation BLEU, greedy", ylim=(0, None))
    return figure


def curves_image(rows: Sequence[Mapping[str, float]]) -> Any:
    """The same, as a picture that a notebook can show and replace."""
    from IPython.display import Image

    written = io.BytesIO()
    curves(rows).savefig(written, format="png", facecolor="white")
    return Image(written.getvalue(), alt="Training curves")  # type: ignore[no-untyped-call]
