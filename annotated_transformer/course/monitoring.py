"""The toolkit's monitor, for a training loop that a chapter writes out."""

import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager

from annotated_transformer.toolkit.runs.monitor import RunMonitor
from annotated_transformer.toolkit.runs.process_group import deferred_signals
from annotated_transformer.toolkit.system.console import in_notebook
from annotated_transformer.toolkit.views.dashboard import Dashboard, interruption
from annotated_transformer.training.loop import Plan, Progress

__all__ = ["Dashboard", "monitoring"]


@contextmanager
def monitoring(plan: Plan, progress: Progress, dashboard: Dashboard) -> Iterator[RunMonitor]:
    """A monitor for `fit` that draws on `dashboard`, saves nothing, and stops between two steps."""
    shown = dashboard if in_notebook() else None
    with deferred_signals() as signals, closing(dashboard):
        monitor = RunMonitor(plan, progress, plan.valid_every, signals, shown)
        with closing(monitor):
            yield monitor
    if signal.SIGTERM in signals:
        signal.raise_signal(signal.SIGTERM)
    if signals:
        raise interruption(
            f"Stopped at step {progress.step:,}. Run this cell again to go on, or the next cells "
            "to try the model so far."
        )
