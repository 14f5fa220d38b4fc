"""The time and the memory of a whole `train --task lm` command on a text of 1 GB."""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from annotated_transformer.course.texts import shakespeare
from annotated_transformer.toolkit.runs.metrics import read_metrics
from benchmarks.common import write_result


def write_text(path: Path, size: int) -> None:
    """Shakespeare's lines, shuffled again and again."""
    lines, chance = shakespeare("train").splitlines(True), random.Random(0)
    with path.open("w") as file:
        while file.tell() < size:
            chance.shuffle(lines)
            file.write("".join(lines))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        text, run = Path(folder, "text.txt"), Path(folder, "run")
        write_text(text, parser.parse_args().megabytes * 10**6)
        words = ["train", str(text), "--task=lm", "--minutes=1", "--out", str(run)]
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "annotated_transformer", *words], check=True)
        figures = {
            "text_megabytes": round(text.stat().st_size / 1e6),
            "ids_megabytes": round((run / "prepared/train-ids").stat().st_size / 1e6),
            "seconds": round(time.monotonic() - began),
            "steps": read_metrics(run)[-1]["step"],
            "peak_megabytes": round(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 976.6),
        }
    write_result("large-text", figures)
