"""Every comparison with a peer, one after another. Run it on an idle machine."""

import subprocess
import sys

from benchmarks.common import ROOT

QUICK = ["multi30k", "--source-lang", "en", "--target-lang", "de", "--preset", "quick"]
STEPS = [
    ["benchmarks.record", "quick-en-de", "--test", "multi30k:test2016", "--", *QUICK],
    ["benchmarks.training"],
    ["benchmarks.decoding"],  # with the model that the first step trains
    ["benchmarks.loss_memory"],
    ["benchmarks.time_to_bleu"],
]

if __name__ == "__main__":
    for step in STEPS:
        subprocess.run([sys.executable, "-m", *step], cwd=ROOT, check=True)
