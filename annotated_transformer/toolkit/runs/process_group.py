"""The processes that torchrun started, or the one process there is without it."""

import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import torch
from torch import distributed

from annotated_transformer.errors import TrainingError

_WAIT_FOR_DATA = timedelta(hours=6)  # while the first process downloads and encodes it
_WAIT = timedelta(minutes=20)  # at any other time. The longest pause is to validate and save.
_LOST = re.compile(
    r"(gloo|nccl).*(connection|timed out|timeout|remote ?(process|error)|aborted|broken pipe)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1
    cpu_group: Any = None  # these two go by the CPU, so that no GPU waits
    data_group: Any = None

    @property
    def is_main(self) -> bool:
        """The first process prepares the data, validates, and writes every file."""
        return self.rank == 0

    def all_max(self, *values: float) -> list[float]:
        """The largest of each value over all processes."""
        if self.size == 1:
            return list(values)
        shared = torch.tensor(values, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX, self.cpu_group)
        return shared.tolist()

    def barrier(self) -> None:
        self.all_max(0)

    def wait_for_data(self) -> None:
        replace(self, cpu_group=self.data_group).barrier()

    def explain_failure(self, error: BaseException) -> str | None:
        """What to tell the user, if `error` is how gloo or NCCL report a missing process."""
        if self.size > 1 and _LOST.search(str(error)):
            minutes = _WAIT.total_seconds() / 60
            return f"another process of the run has ended, or has hung for {minutes:.0f} minutes"
        return None


@contextmanager
def join(device: torch.device) -> Iterator[ProcessGroup]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ProcessGroup()
        return
    ours = not distributed.is_initialized()
    if ours:  # NCCL kills a process whose time is up, so let the CPU's group notice first
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        distributed.init_process_group(backend, timeout=1.25 * _WAIT)
    groups = [distributed.new_group(backend="gloo", timeout=t) for t in (_WAIT, _WAIT_FOR_DATA)]
    processes, broken = (
        ProcessGroup(distributed.get_rank(), distributed.get_world_size(), *groups),
        False,
    )
    try:
        yield processes
    except RuntimeError as error:
        broken = bool(processes.explain_failure(error.__cause__ or error))
        if not isinstance(error, TrainingError) and (cause := processes.explain_failure(error)):
            raise TrainingError(f"{cause}. The same command resumes the run") from error
        raise
    finally:
        if not broken:  # else closing would wait for exchanges that can never finish
            for cpu_group in [None] if ours else groups:
                distributed.destroy_process_group(cpu_group)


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
