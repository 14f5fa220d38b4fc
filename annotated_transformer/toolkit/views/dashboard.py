"""A run as a notebook shows it: one display, replaced in place."""

import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from html import escape
from statistics import median
from typing import Any

from babel.dates import format_timedelta

_TEXT_SECONDS, _PICTURE_SECONDS = 1, 10  # between redrawings. The curves take 0.1 s to draw.
_WRAPPED = "white-space:pre-wrap;overflow-wrap:anywhere"
_SMALL = f"font-size:0.85em;{_WRAPPED}"
_duration = partial(format_timedelta, threshold=1.5, format="short", locale="en")


def interruption(advice: str) -> KeyboardInterrupt:
    """An interrupt that IPython shows as `advice`, in place of a traceback."""
    error = KeyboardInterrupt(advice)
    error._render_traceback_ = lambda: [advice]  # type: ignore[attr-defined]
    return error


def validation_line(row: dict[str, float]) -> str:
    loss = f"validation loss {row['valid_loss']:.3f}"
    if "valid_bits" in row:
        return f"{loss}, {row['valid_bits']:.3f} bits per character"
    return f"{loss}, greedy BLEU {row['valid_bleu']:.1f}"


class Dashboard:
    """Progress, time left, curves, a sample of the model's work, and the notes of the run."""

    def __init__(self) -> None:
        self.rows: list[dict[str, float]] = []
        self._notes: list[str] = []
        self._headline = "Preparing"
        self._share: float | None = None
        self._source, self._picture, self._shape = "", "", 1.0
        self._translate: Callable[[str], str] | None = None
        self._samples: list[tuple[int, str]] = []
        self._step, self._start = 0, (0.0, 0.0)
        self._shown = self._drawn = -math.inf
        self._display: Any = None

    def note(self, message: str) -> None:
        self._notes.append(message)
        self._show()

    def status(self, message: str) -> None:
        """What is being done before training begins."""
        self._headline = message or "Preparing"
        self._show()

    def follow(
        self, source: str, translate: Callable[[str], str], label: str = "Source", limit: int = 0
    ) -> None:
        """Show what `translate` makes of `source`, each time that the curves are drawn."""
        self._source, self._translate, self._label = source, translate, label
        self._limit = limit or 20 + len(source) * 6 // 5  # an untrained model goes on and on

    def begin(self, step: int, share: float, rows: Iterable[dict[str, float]] = ()) -> None:
        self.rows += rows
        self._step, self._share, self._start = step, share, (time.monotonic(), share)
        self._headline = f"Training: {math.floor(100 * share)}%, step {step:,}"
        self._draw()

    def add(self, row: dict[str, float]) -> None:
        self.rows.append(row)
        first_line = len(self.rows) <= 2
        if "valid_loss" in row or first_line or time.monotonic() - self._drawn > _PICTURE_SECONDS:
            self._draw()

    def advance(self, step: int, share: float) -> None:
        self._step, self._share, now = step, share, time.monotonic()
        self._headline = f"Training: {math.floor(100 * share)}%, step {step:,}"
        began, at_first = self._start
        if share > at_first and now - began > 3:  # the first steps are slow
            left = (now - began) * (1 - share) / (share - at_first)
            self._headline += f", about {_duration(round(left))} left"
        if now - self._shown > _TEXT_SECONDS:
            self._show()

    def end(self, seconds: float) -> None:
        word = "Finished" if self._share == 1 else "Stopped"
        self._headline = f"{word} at step {self._step:,}, after {_duration(round(seconds))}"
        self._draw(sample=False)  # the run may have ended because the model cannot be used

    def close(self) -> None:
        """Say no more that work is going on. What follows goes to a new display."""
        if self._share is None and self._display:
            self.status("Training did not begin")
        self._display = None

    def _draw(self, sample: bool = True) -> None:
        from . import vector
        from .curves import curves

        if len(self.rows) > 1:
            figure = curves(self.rows)
            self._shape = figure.get_figwidth() / figure.get_figheight()
            self._picture = vector.address(vector.svg(figure, crop=False))
        if sample and self._translate and self._step:
            samples = self._samples  # the newest, and a few older ones at growing distances
            if samples and samples[-1][0] == self._step:
                samples.pop()
            if len(samples) > 1 and samples[-1][0] < 2.5 * samples[-2][0]:
                samples.pop()
            self._samples = [*samples[-5:], (self._step, self._translate(self._source))]
        self._drawn = time.monotonic()
        self._show()

    def _figures(self) -> list[str]:
        training = [row for row in self.rows[-9:] if "loss" in row]
        valid = next((row for row in reversed(self.rows) if "valid_loss" in row), None)
        # One row's few steps may have shared their time with a save.
        speed = median([row["tokens_per_second"] for row in training] or [0])
        lines = [
            f"Training loss {row['loss']:.2f}, {speed:,.0f} tokens a second"
            for row in training[-1:]
        ]
        return lines + ([f"At step {valid['step']:,}: {validation_line(valid)}"] if valid else [])

    def _html(self) -> str:
        value = "" if self._share is None else f' value="{self._share:.4f}"'
        parts = [
            f"<div><b>{escape(self._headline)}</b></div>",
            f'<progress aria-label="Share of the run done" style="width:100%"{value}></progress>',
            *(f"<div>{line}</div>" for line in self._figures()),
        ]
        if self._picture:  # its size is given, so that the page does not jump as it is replaced
            parts.append(
                f'<img alt="The curves of the run against its steps. {". ".join(self._figures())}" '
                f'style="width:100%;margin:0.5em 0;aspect-ratio:{self._shape:.3f}" '
                f'src="{self._picture}">'
            )
        if self._samples:
            lines = [(self._label, self._source), *((f"Step {n:,}", t) for n, t in self._samples)]
            limit = self._limit
            cells = "".join(
                f'<span style="opacity:0.7">{label}</span><span style="{_WRAPPED}">'
                f"{escape(text[:limit])}{'…' * (len(text) > limit)}</span>"
                for label, text in lines
            )
            grid = "display:grid;grid-template-columns:max-content 1fr;gap:0.1em 1em"
            parts.append(f'<div style="{grid};margin-bottom:0.5em">{cells}</div>')
        parts += [
            f'<div style="{_SMALL}"><samp>{escape(text)}</samp></div>' for text in self._notes
        ]
        plain = "tex2jax_ignore mathjax_ignore"  # a $ in a sentence is not mathematics
        return f'<div class="training-run {plain}" style="max-width:50em">{"".join(parts)}</div>'

    def _show(self) -> None:
        from IPython import display

        text = "\n".join([self._headline, *self._figures(), *self._notes])
        shown = {"text/html": self._html(), "text/plain": text}
        if self._display is None:
            self._display = display.display(shown, raw=True, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._display.update(shown, raw=True)
        self._shown = time.monotonic()
