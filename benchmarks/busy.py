"""The `train` command or `make book` beside a busy process for each core, and alone.

python -m benchmarks.busy train|book
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from annotated_transformer.course.timing import interleave
from benchmarks.common import ROOT, speed_up, spread, write_result

_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OMP_WAIT_POLICY", "GOMP_SPINCOUNT")
CORES = os.cpu_count() or 1
# What OpenMP does when it is told nothing: a thread for each core, which spins this many times.
OPENMP = {"OMP_NUM_THREADS": str(CORES), "GOMP_SPINCOUNT": "300000"}


@contextmanager
def _other_work() -> Iterator[None]:
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(CORES)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def _run(what: str, settings: dict[str, str], busy: bool) -> None:
    environment = {key: value for key, value in os.environ.items() if key not in _SETTINGS}
    with tempfile.TemporaryDirectory() as out, _other_work() if busy else nullcontext():
        train = ["annotated_transformer", "train", "multi30k", "--steps", "200", "--out", out]
        command = ["make", "book"] if what == "book" else [sys.executable, "-m", *train]
        done = subprocess.run(command, cwd=ROOT, env=environment | settings, capture_output=True)
    if done.returncode:
        sys.exit((done.stdout + done.stderr).decode(errors="replace"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["train", "book"])
    what = parser.parse_args().what
    ways = {
        "alone, OpenMP's defaults": partial(_run, what, OPENMP, busy=False),
        "alone": partial(_run, what, {}, busy=False),
        "busy": partial(_run, what, {}, busy=True),
    }
    seconds = interleave(ways, rounds=3 if what == "train" else 1, warm_up=False)
    figures = {
        "seconds": {name: spread(times) for name, times in seconds.items()},
        "busy_over_alone": speed_up(seconds["alone"], seconds["busy"]),
        "alone_over_defaults": speed_up(seconds["alone, OpenMP's defaults"], seconds["alone"]),
    }
    write_result(f"busy-{what}", figures)


if __name__ == "__main__":
    main()
