"""Timing, for the chapters and the benchmarks alike."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping

import torch

from annotated_transformer.course.operators import counting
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


def show(calls: Mapping[str, Callable[[], object]], rounds: int = 7) -> dict[str, float]:
    """Print the time of each call, with its spread. Return the medians, in seconds."""
    seconds, width = interleave(calls, rounds), max(map(len, calls))
    for name, times in seconds.items():
        middle, least, most = (1000 * f(times) for f in (statistics.median, min, max))
        digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
        print(f"{name:{width}}  {middle:6.{digits}f} ms ({least:.{digits}f} to {most:.{digits}f})")
    return {name: statistics.median(times) for name, times in seconds.items()}


def shares(call: Callable[[], object], kinds: Mapping[str, str]) -> dict[str, float]:
    """The per cent of a call's time in each kind of operator. `kinds` has a part of their names."""
    call()
    with counting(time.perf_counter) as seconds:
        for _ in range(10):
            call()
    found = {
        kind: 100 * sum(t for name, t in seconds.items() if part in name) / seconds.total()
        for kind, part in kinds.items()
    }
    return found | {"everything else": 100 - sum(found.values())}


def stepping(learn: Learn, updates: Iterable[Update]) -> Callable[[], object]:
    """A call to time: one step of training on each of `updates`."""
    return lambda: [learn(update, 1e-4) for update in updates]
