"""Where a run's figures go: `metrics.jsonl` and TensorBoard."""

import json
from pathlib import Path
from typing import Any

from ..system.files import before_writing, write_bytes

METRICS = "metrics.jsonl"


def read_metrics(run: Path | str) -> list[dict[str, float]]:
    """Every whole line of the file. A killed run may have left half of one."""
    path, rows = Path(run, METRICS), []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            row = json.loads(line)
        except ValueError:
            continue
        if isinstance(row, dict) and "step" in row:
            rows.append(row)
    return rows


class Metrics:
    """Append rows to the log, after dropping those of steps that will be taken again."""

    def __init__(self, run: Path, step: int, tensorboard: bool) -> None:
        self._path = run / METRICS
        self.earlier = [row for row in read_metrics(run) if row["step"] <= step]
        write_bytes(self._path, "".join(json.dumps(row) + "\n" for row in self.earlier).encode())
        self._writer: Any = None
        if tensorboard:
            from torch.utils.tensorboard.writer import SummaryWriter  # `train` has required it

            self._writer = SummaryWriter(run / "tensorboard", purge_step=step + 1)

    def add(self, row: dict[str, float]) -> None:
        before_writing()
        with self._path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        if self._writer:
            for key in row.keys() - {"step"}:
                self._writer.add_scalar(key, row[key], row["step"])

    def close(self) -> None:
        if self._writer:
            self._writer.close()
