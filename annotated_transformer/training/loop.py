import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from annotated_transformer.training.learning import Batch


class Update(NamedTuple):
    """The data behind one step of the optimiser."""

    batches: list[Batch]  # one, unless that would not fit in memory
    tokens: int  # target tokens in the whole update
    seed: int  # for this step's dropout


Learn = Callable[[Update, float], Tensor]  # (update, learning rate) -> loss per token


@dataclass(frozen=True)
class Plan:
    """How long to train, at what rate, and when to look at the model."""

    peak: float  # the learning rate at the end of warmup
    warmup: int
    steps: float = math.inf
    seconds: float = math.inf
    decay: float = (
        0.0  # 0: Equation 3. Else the last share of the run, over which the rate falls to 0
    )
    average: int = 1  # checkpoints to average ...
    average_gap: float = 0.015  # ... and the share of the run between two of them
    valid_every: int = 1000

    def share(self, step: int, seconds: float) -> float:
        """How much of the run is done, from 0 to 1."""
        return min(1.0, max(step / self.steps, seconds / self.seconds))

    def rate(self, step: int, share: float) -> float:
        fall = (1 - share) / self.decay if self.decay else math.sqrt(self.warmup / step)
        return self.peak * min(step / self.warmup, 1.0, fall)

    def checkpoints_due(self, share: float) -> int:
        """How many of the checkpoints to be averaged lie at or before `share`."""
        return sum(share >= 1 - back * self.average_gap for back in range(self.average))


@dataclass
class Average:
    """The running mean of a model's weights at several moments."""

    count: int = 0
    weights: dict[str, Tensor] = field(default_factory=dict)

    def add(self, model: nn.Module) -> None:
        self.count += 1
        for name, weight in model.state_dict().items():
            mean = self.weights.setdefault(name, torch.zeros_like(weight))
            mean.lerp_(weight, 1 / self.count)


@dataclass
class Progress:
    """Where a run stands. With the weights and the optimiser's state, it is all a run needs."""

    step: int = 0
    seconds: float = 0.0
    average: Average = field(default_factory=Average)


class Monitor(Protocol):
    """The loop's link to the world: a clock, a display, a disk."""

    def stepped(self, update: Update, loss: Tensor, rate: float) -> float:
        """Note a finished step, and return the seconds that the run has taken so far."""

    def validated(self, scores: dict[str, float]) -> None:
        """Note the scores of the model as it is now."""

    def may_continue(self) -> bool:
        """Called between steps, where it is safe to save the run. False stops it."""


def fit(
    model: nn.Module,
    updates: Iterable[Update],
    learn: Learn,
    validate: Callable[[], dict[str, float]],
    plan: Plan,
    progress: Progress,
    monitor: Monitor,
) -> None:
    """Train from `progress` onward, until the plan is done or the monitor says stop."""
    model.train()
    share = plan.share(progress.step, progress.seconds)
    for update in updates:
        if share == 1 or not monitor.may_continue():
            break
        rate = plan.rate(progress.step + 1, share)
        loss = learn(update, rate)
        progress.step += 1
        progress.seconds = monitor.stepped(update, loss, rate)

        before, share = share, plan.share(progress.step, progress.seconds)
        if plan.checkpoints_due(share) > plan.checkpoints_due(before):
            progress.average.add(model)
        if progress.step % plan.valid_every == 0 or share == 1:
            model.eval()
            monitor.validated(validate())
            model.train()
