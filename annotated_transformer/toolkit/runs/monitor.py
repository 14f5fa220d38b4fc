"""The training loop's monitor: the clock, the display, and when to save or stop."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from annotated_transformer.training.loop import Plan, Progress, Update
from ..system.console import note, progress_bar
from ..views.dashboard import Dashboard, validation_line
from .metrics import Metrics
from .process_group import ProcessGroup

_LOG_EVERY = 20  # steps. Reading the loss makes the CPU wait for a GPU, so it is done this seldom.


@dataclass
class RunMonitor:
    """Times, logs and shows the steps of `fit`, saves now and then, and stops it on a signal."""

    plan: Plan
    progress: Progress
    steps_per_epoch: int
    signals: list[int]
    dashboard: Dashboard | None
    group: ProcessGroup = field(default_factory=ProcessGroup)
    metrics: Metrics | None = None
    save: Callable[[], None] = lambda: None
    save_seconds: float = math.inf

    def __post_init__(self) -> None:
        step, seconds = self.progress.step, self.progress.seconds
        self.stopped_by = 0  # the number of a signal that any process got
        self._logged = self._stepped = time.monotonic()
        self._began = self._logged - seconds
        self._save_at = self._logged + self.save_seconds
        self._recent: list[tuple[Tensor, int, float]] = []
        self._bar = progress_bar(
            "Training",
            1.0,
            "",
            initial=(share := self.plan.share(step, seconds)),
            smoothing=0,
            delay=0,
            bar_format="{desc} {percentage:3.0f}%|{bar:12}| {remaining} left{postfix}",
            disable=bool(self.dashboard),
        )
        if self.dashboard:
            self.dashboard.begin(step, share, self.metrics.earlier if self.metrics else ())

    def stepped(self, update: Update, loss: Tensor, rate: float) -> float:
        self._recent.append((loss, update.tokens, rate))
        now = self._stepped = time.monotonic()
        seconds, stopped_by = self.group.all_max(now - self._began, max(self.signals, default=0))
        self.stopped_by = int(stopped_by)
        if self.dashboard:
            self.dashboard.advance(self.progress.step, self.plan.share(self.progress.step, seconds))
        if (
            self.progress.step % _LOG_EVERY == 0
            or self.progress.step == 1
            or now - self._logged > 30
        ):
            self._log()
        return seconds

    def validated(self, scores: dict[str, float]) -> None:
        # The speed is that of training alone.
        self._logged += time.monotonic() - max(self._stepped, self._logged)
        self._log()
        if not all(map(math.isfinite, scores.values())):
            raise FloatingPointError("the validation loss is not finite")
        if self.group.is_main:
            row = self._place() | scores
            self._add(row)
            if not self.dashboard:
                place = f"step {row['step']:,}, epoch {row['epoch']:.1f}, {row['seconds']:.0f} s"
                note(f"{place}: {validation_line(row)}")

    def may_continue(self) -> bool:
        if time.monotonic() >= self._save_at and self.progress.step and not self.stopped_by:
            self._log()
            began = time.monotonic()
            self.save()
            took = time.monotonic() - began  # a large model on a slow disk is saved less often
            self._save_at = time.monotonic() + (
                self.save_seconds and max(self.save_seconds, 20 * took)
            )
        return not self.stopped_by

    def _place(self) -> dict[str, float]:
        step = self.progress.step
        return {
            "step": step,
            "epoch": round(step / self.steps_per_epoch, 3),
            "seconds": round(time.monotonic() - self._began, 2),
        }

    def _log(self) -> None:
        if not self._recent:
            return
        losses, tokens, rates = zip(*self._recent, strict=True)
        self._recent = []
        loss = sum(x * n for x, n in zip(torch.stack(losses).tolist(), tokens, strict=True)) / sum(
            tokens
        )
        if not math.isfinite(loss):
            raise FloatingPointError(f"the loss is {loss}")
        now = time.monotonic()
        speed, self._logged = sum(tokens) / max(now - self._logged, 1e-9), now
        row = self._place() | {
            "loss": round(loss, 4),
            "lr": rates[-1],
            "tokens_per_second": round(speed),
        }
        self._add(row)
        self._bar.set_postfix_str(
            f"step {row['step']:,}, loss {loss:.2f}, {speed:,.0f} tokens/s",
            refresh=row["step"] == 1,
        )
        self._bar.update(self.plan.share(self.progress.step, row["seconds"]) - self._bar.n)

    def _add(self, row: dict[str, float]) -> None:
        if self.metrics:
            self.metrics.add(row)
        if self.dashboard:
            self.dashboard.add(row)

    def close(self) -> None:
        self._bar.close()
        if self.dashboard:
            self.dashboard.end(self.progress.seconds)
        if self.metrics:
            self.metrics.close()
