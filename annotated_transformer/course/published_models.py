"""For the chapters on published models: a drawing of what changed, and the library to check by."""

import importlib.util
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from annotated_transformer.course.canvas import INK, arrow, box, canvas
from annotated_transformer.toolkit.corpus.download import is_offline
from annotated_transformer.toolkit.hub.repository import library

_LOOKS = {"kept": "C5", "replaced": "C6", "new": "C4", "left out": None}
_START, _NORM = ["embedding", "+ sinusoids"], "add, then norm"
_FEED = ["feed-forward, ReLU", _NORM]
_ENCODER = [*_START, "self-attention", _NORM, *_FEED]
_DECODER = [*_START, "masked self-attention", _NORM, "cross-attention", _NORM, *_FEED, "logits"]


def _step(ax: Axes, x: float, y: float, label: str, look: str, half: float = 1.4) -> None:
    weight = "bold" if look == "new" else "normal"
    box(ax, x, y, (2 * half, 0.72), label, _LOOKS[look], size=9, weight=weight)


def _column(ax: Axes, x: float, name: str, boxes: Sequence[tuple[str, str]], half: float) -> None:
    ax.plot([x, x], [0, len(boxes) - 1], color="#999999", lw=1, zorder=0)
    ax.text(x, -0.85, name, ha="center", va="center", weight="bold")
    for y, (label, look) in enumerate(boxes):
        _step(ax, x, y, label, look, half)
        if label == "cross-attention" and name not in ("encoder", "decoder"):
            arrow(ax, (x - half - 0.25, y), (x - half, y), colour="#999999", width=0.9)
        if label.startswith("add"):  # the residual path goes round the sub-layer, and its norm
            first = [below for below in range(y) if boxes[below][0].endswith("first")]
            start, edge = (first[-1] if first else y - 1) - 0.5, x + half + 0.2
            colour = "#BBBBBB" if look == "left out" else INK
            arrow(ax, (x, start), (edge, start), (edge, y), (x + half, y), colour=colour, width=0.9)


def beside_figure_1(
    name: str, steps: Sequence[str], encoder: bool = True, decoder: bool = True
) -> None:
    """Figure 1, and `steps` from the bottom up. A step that begins with `*` is new."""
    top = max(len(_DECODER), len(steps))
    ax = canvas(6.2, 4.3, (0, 10.3), (-2.3, top + 0.3))
    gone = range(4, 6) if not encoder else range(0)  # with no encoder, no cross-attention
    for x, side, labels, used in [
        (1.45, "encoder", _ENCODER, encoder),
        (4.5, "decoder", _DECODER, decoder),
    ]:
        looks = ["kept" if label in steps else "replaced" for label in labels]
        looks = [look if used and y not in gone else "left out" for y, look in enumerate(looks)]
        _column(ax, x, side, list(zip(labels, looks, strict=True)), 1.25)
    ax.plot([1.45, 1.45, 3.08, 3.08, 3.25], [5, 5.8, 5.8, 4, 4], color="#999999", lw=1, zorder=0)
    ax.axvline(6.1, 0.1, color="#BBBBBB", lw=0.8)
    ax.text(3, top - 0.1, "Figure 1, from the bottom up", ha="center", va="center")
    boxes = [(step.lstrip("*"), "new" if step[0] == "*" else "kept") for step in steps]
    _column(ax, 8.1, name, boxes, 1.75)
    for x, look in zip((2, 4, 6, 8), _LOOKS, strict=True):
        _step(ax, x, -1.9, look, look, 0.8)


def install() -> None:
    """Install `transformers` if it is missing. It brings the libraries that fetch the models."""
    if importlib.util.find_spec("transformers") is None:
        command = [sys.executable, "-m", "pip", "install", "transformers"]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise RuntimeError(f"pip could not install transformers:\n{done.stderr}")
        importlib.invalidate_caches()


def reference(kind: str, name: str) -> Any:
    """A model as `transformers` runs it. `kind` names one of its classes."""
    transformers = library("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = getattr(transformers, kind).from_pretrained(name, local_files_only=is_offline())
    return model.float().eval().requires_grad_(False)
