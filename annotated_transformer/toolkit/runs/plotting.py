"""`plot_curves`: several runs' metrics, side by side."""

import os
from collections.abc import Iterable, Mapping

from matplotlib.figure import Figure

from annotated_transformer.errors import InputError
from ..system.files import user_path
from ..views.curves import together
from .metrics import METRICS, read_metrics

_Folder = str | os.PathLike[str]


def plot_curves(runs: _Folder | Iterable[_Folder] | Mapping[str, _Folder]) -> Figure:
    """Draw runs' training loss, validation loss and validation BLEU against their steps.

    Losses can be compared only between runs with the same data and vocabulary, and training losses
    only with the same label smoothing and R-Drop.

    Args:
        runs: Their folders, or a dictionary from a label to a folder. They may still be training.

    Returns:
        A matplotlib figure. A notebook shows it, and `.savefig("curves.png")` saves it.
    """
    if isinstance(runs, str | os.PathLike) or not isinstance(runs, Iterable):
        runs = [runs]
    named = runs.items() if isinstance(runs, Mapping) else ((run, run) for run in runs)
    rows = {}
    for label, run in named:
        folder = user_path(run, "a run")
        if not (found := read_metrics(folder)):
            raise InputError(
                f"{folder} has no rows in {METRICS}: give the folder of a training run"
            )
        rows[str(label)] = found
    if not rows:
        raise InputError("plot_curves needs at least one run")
    return together(rows)
