"""The whole check of a CUDA GPU, in sittings of nine minutes. Run it again until nothing is left.

Each stage writes results/gpu-STAGE.json, and those files alone say what is still to do.
It needs the package's dependencies, pytest, and the corpora in ANNOTATED_TRANSFORMER_DATA.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import torch

import annotated_transformer as at
from benchmarks.common import ROOT, commit, hardware, write_result
from benchmarks.gpu_stages import DATA, STAGES

_TO_STOP = 12  # seconds that a stage gets to save its run, before it is killed
_TO_START = 15  # seconds allowed for this program's own imports


class Report:
    def __init__(self, device: str, folder: Path, at_commit: str) -> None:
        self.device, self.folder = device, folder
        self.prefix = "gpu" if device == "cuda" else "cpu-rehearsal"
        self.about: dict[str, Any] = {"commit": at_commit, "rehearsal": device != "cuda"}
        self.about["hardware"] = hardware() | ({} if device == "cuda" else {"gpu": None})
        self.work = Path("runs", f"{self.prefix}-report-{at_commit}").resolve()

    def earlier(self, stage: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / f"{self.prefix}-{stage}.json").read_bytes()))
        except (FileNotFoundError, ValueError):  # a file that was cut off counts for nothing
            return {"status": "not begun"}

    def to_do(self, seconds: float) -> list[str]:
        """A stage that failed, or outlasted a sitting, must not keep the others from their turn."""

        def waits(stage: str) -> bool:
            return self.earlier(stage)["status"] == "failed" or self.needs(stage) > 0.8 * seconds

        return sorted((s for s in STAGES if self.earlier(s)["status"] != "done"), key=waits)

    def needs(self, stage: str) -> float:
        """The seconds that it is known to need more than. A seed's run may be here to resume."""
        earlier = self.earlier(stage)
        begins_again = earlier["status"] == "unfinished" and not (self.work / stage).exists()
        return float(earlier["seconds"]) if begins_again else 0.0

    def _environment(self) -> dict[str, str]:
        paths = [str(ROOT), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        changes = {"PYTHONPATH": os.pathsep.join(str(Path(p).resolve()) for p in paths if p)}
        if data := os.environ.get("ANNOTATED_TRANSFORMER_DATA"):
            changes["ANNOTATED_TRANSFORMER_DATA"] = str(Path(data).expanduser().resolve())
        return (
            os.environ | changes | ({} if self.device == "cuda" else {"CUDA_VISIBLE_DEVICES": ""})
        )

    def run(self, stage: str, seconds: float) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        found, log = self.work / f"{stage}.json", self.work / f"{stage}.log"
        found.unlink(missing_ok=True)
        command = [sys.executable, "-um", "benchmarks.gpu_stages", stage, self.device, str(found)]
        began, figures = time.monotonic(), dict[str, Any](status="unfinished")
        with log.open("wb") as file:
            process = subprocess.Popen(
                command,
                cwd=self.work,
                env=self._environment(),
                stdout=file,
                stderr=file,
                start_new_session=True,  # a Ctrl-C is passed on below, once
            )
        try:
            ended_well = process.wait(seconds) == 0
            figures = json.loads(found.read_bytes()) if ended_well else {"status": "failed"}
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.terminate()
            try:
                process.wait(_TO_STOP)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            if figures["status"] == "failed":
                lines = log.read_text("utf-8", "replace").strip().splitlines()
                print(*lines[-40:], f"All its output is in {log}", sep="\n")
                figures["error"] = lines[-1][:300] if lines else f"status {process.returncode}"
            figures["seconds"] = round(time.monotonic() - began, 1)
            if figures["status"] != "unfinished" or self.earlier(stage)["status"] != "done":
                write_result(f"{self.prefix}-{stage}", self.about | figures, self.folder)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_report", description=__doc__)
    add = parser.add_argument
    add(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu: a rehearsal, at a tiny size"
    )
    add("--minutes", type=float, default=9, help="the length of this sitting (default: 9)")
    add("--only", nargs="+", choices=STAGES, help="run these stages, even if they are done")
    add("--out", type=Path, help="the files' folder (default: results, or build for a rehearsal)")
    add("--commit", default=commit(), help="to record, where this copy has no .git folder")
    given = parser.parse_args()
    if not 0.5 <= given.minutes <= 100_000:
        parser.error("--minutes is from 0.5 to 100000")
    if given.device == "cuda":
        if not torch.cuda.is_available():
            parser.error("PyTorch finds no CUDA GPU. With --device cpu the report is rehearsed")
        try:
            for name in [*DATA.values(), "multi30k:valid", "multi30k:test"]:
                at.read_corpus(name)
        except at.InputError as error:
            parser.error(str(error))
    return given


def main() -> int:
    began, given = time.monotonic(), _arguments()
    seconds = 60 * given.minutes - _TO_START - _TO_STOP
    folder = given.out or ROOT / ("results" if given.device == "cuda" else "build")
    report, stopped = Report(given.device, folder, given.commit), False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        for turn, stage in enumerate(given.only or report.to_do(seconds)):
            left = seconds - (time.monotonic() - began)
            if turn == 0 or left > max(0.05 * seconds, report.needs(stage)):
                print(f"{stage}: running, with {left / 60:.1f} minutes left", flush=True)
                report.run(stage, left)
    except KeyboardInterrupt:
        stopped = True
    statuses = {stage: report.earlier(stage)["status"] for stage in STAGES}
    for stage, status in statuses.items():
        long = report.needs(stage) > 0.8 * seconds
        print(f"{stage:11}{status}{': it needs a longer sitting (--minutes)' * long}")
    complete = set(statuses.values()) == {"done"}
    print("Nothing is left to do." if complete else "The same command goes on from here.")
    return 130 if stopped else int("failed" in statuses.values())


if __name__ == "__main__":
    sys.exit(main())
