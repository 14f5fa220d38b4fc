"""The processes that torchrun started, or the one process there is without it."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed


@dataclass(frozen=True)
class Team:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """The first process prepares the data, validates, and writes every file."""
        return self.rank == 0

    def largest(self, *values: float) -> list[float]:
        """The largest of each value over all processes. It goes by the CPU, so no GPU waits."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.tolist()

    def wait(self) -> None:
        self.largest(0)


@contextmanager
def join(device: torch.device) -> Iterator[Team]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team()
        return
    ours = not distributed.is_initialized()
    if ours:  # the others wait while the first downloads and prepares the data
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=6))
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size())
    finally:
        if ours:
            distributed.destroy_process_group()


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect Ctrl-C and SIGTERM instead of dying of them. A second Ctrl-C interrupts at once."""
    caught: list[int] = []

    def collect(number: int, frame: object) -> None:
        # torchrun passes on a Ctrl-C that the terminal has already sent to every process.
        if number == signal.SIGINT and caught and "TORCHELASTIC_RUN_ID" not in os.environ:
            raise KeyboardInterrupt
        caught.append(number)

    numbers = (
        (signal.SIGINT, signal.SIGTERM)
        if threading.current_thread() is threading.main_thread()
        else ()
    )
    before = {number: signal.signal(number, collect) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
