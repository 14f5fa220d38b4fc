"""Where a run's figures go: `metrics.jsonl`, TensorBoard, and a live plot in a notebook."""

import json
import time
from pathlib import Path
from typing import Any

from annotated_transformer._console import in_notebook
from annotated_transformer._extras import require
from annotated_transformer._files import write_bytes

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
    """Appends rows, after forgetting those of steps that are about to be taken again."""

    def __init__(self, run: Path, step: int, tensorboard: bool) -> None:
        self._path = run / METRICS
        self._rows = [row for row in read_metrics(run) if row["step"] <= step]
        write_bytes(self._path, "".join(json.dumps(row) + "\n" for row in self._rows).encode())
        self._board: Any = None
        self._plot: Any = None
        self._drawn = 0.0
        if tensorboard:
            writer = require(
                "torch.utils.tensorboard", "tensorboard", "--tensorboard"
            ).SummaryWriter
            self._board = writer(run / "tensorboard", purge_step=step + 1)

    def add(self, row: dict[str, float]) -> None:
        self._rows.append(row)
        with self._path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        if self._board:
            for key in row.keys() - {"step"}:
                self._board.add_scalar(key, row[key], row["step"])
        if in_notebook() and (time.monotonic() - self._drawn > 10 or "valid_loss" in row):
            self._draw()

    def _draw(self) -> None:
        from IPython import display

        from annotated_transformer.views._curves import curves_image

        image = curves_image(self._rows)
        if self._plot is None:
            self._plot = display.display(image, display_id=True)  # type: ignore[no-untyped-call]
        else:
            self._plot.update(image)
        self._drawn = time.monotonic()

    def close(self) -> None:
        if self._board:
            self._board.close()
