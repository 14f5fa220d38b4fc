"""Timing, for the chapters and the benchmarks alike."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping

import torch

from annotated_transformer.training.loop import Learn, Update


def _wait_for_gpu() -> None:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()


def interleave(
    contestants: Mapping[str, Callable[[], object]], rounds: int, warm_up: bool = True
) -> dict[str, list[float]]:
    """Seconds for each call, taking turns so that a slow spell hits all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for _ in range(rounds + warm_up):
        for name, call in contestants.items():
            _wait_for_gpu()
            began = time.perf_counter()
            call()
            _wait_for_gpu()
            seconds[name].append(time.perf_counter() - began)
    return {name: times[warm_up:] for name, times in seconds.items()}


def milliseconds(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """The median time of each call."""
    seconds = interleave(calls, rounds)
    return {name: round(1000 * statistics.median(times), 3) for name, times in seconds.items()}


def stepping(learn: Learn, updates: Iterable[Update]) -> Callable[[], object]:
    """A call to time: one step of training on each of `updates`."""
    return lambda: [learn(update, 1e-4) for update in updates]
