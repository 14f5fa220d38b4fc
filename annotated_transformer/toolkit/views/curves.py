"""Runs' curves, from the rows of `metrics.jsonl`."""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import matplotlib
from matplotlib.figure import Figure

from annotated_transformer.errors import printable
from .heatmaps import fonts_for
from .style import COLOURS, STYLE

Rows = Sequence[Mapping[str, float]]

_PANELS = {
    "loss": "training loss per token",
    "valid_loss": "validation loss per token",
    "valid_bleu": "validation BLEU, greedy",
    "valid_bits": "validation bits per character",
}


class _Shown(Figure):
    """A notebook shows a plain `Figure` only once pyplot has drawn something."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def _series(rows: Rows, key: str) -> tuple[list[float], list[float]]:
    return [row["step"] for row in rows if key in row], [row[key] for row in rows if key in row]


def _scores(rows: Iterable[Mapping[str, float]]) -> list[str]:
    """Which of a translator's and a language model's scores the rows have."""
    return sorted({key for row in rows for key in row} & {"valid_bleu", "valid_bits"})


def together(runs: Mapping[str, Rows]) -> Figure:
    """A panel for each measure, and in it a line for each run."""
    labels = [printable(label) for label in runs]
    panels = ["loss", "valid_loss", *(_scores(chain(*runs.values())) or ["valid_bleu"])]
    with matplotlib.rc_context(STYLE):
        figure = _Shown(figsize=(7.5, 2.8 + 0.2 * (len(runs) // 3)))
        for ax, key in zip(figure.subplots(1, len(panels), sharex=True), panels, strict=True):
            for i, rows in enumerate(runs.values()):
                dashes = ("-", "--", ":", "-.")[i // len(COLOURS) % 4]
                ax.plot(*_series(rows, key), dashes, marker="" if key == "loss" else ".")
            ax.set(xlabel="step", ylabel=_PANELS[key])
        font = {"family": fonts_for("a" + "".join(labels))[0]}
        legend = figure.legend(
            ax.lines, ["run"] * len(runs), loc="outside upper center", ncols=3, prop=font
        )
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, parse_math=False)  # a legend would drop a label that begins with _
    return figure


def curves(rows: Rows) -> Figure:
    """One run's losses against steps, and its BLEU or its bits once there are any."""
    scores = _scores(rows)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 2.8))
        left, *others = figure.subplots(1, 1 + len(scores), squeeze=False, sharex=True)[0]
        left.plot(*_series(rows, "loss"), label="training")
        left.set(xlabel="step", ylabel="loss per token")
        for right, key in zip(others, scores, strict=True):
            steps, values = _series(rows, key)
            left.plot(*_series(rows, "valid_loss"), "o-", markersize=3, label="validation")
            right.plot(steps, values, "o-", markersize=3, color="C1", clip_on=False)
            right.set(xlabel="step", ylabel=_PANELS[key])
            right.set_ylim((0, 1.1 * max(values) + 1) if key == "valid_bleu" else None)
        left.legend(loc="upper right")
    return figure
