"""Chapter 20 with the reader's functions, beside the same chapter with the package's model.

The reader's are the printed solutions. The package's side also has its loss, without the padded
places, and its cached search.
"""

import contextlib
import tempfile
import time
from collections.abc import Mapping
from typing import Any

from benchmarks.chapter import run_chapter
from benchmarks.common import write_result
from book.solutions import answer_file

PACKAGE = {
    "from dataclasses import replace": (
        "from dataclasses import replace\n"
        "from annotated_transformer.decoding.beam import search_all\n"
        "from annotated_transformer.model.transformer import Transformer"
    ),
    "model = MyTransformer(": "model = Transformer(",
    "model.check()": "",
    "logits = model(source, target).flatten(0, 1)": (
        "hidden = model.decode(target, model.encode(source)).flatten(0, 1)[places]\n"
        "    return mine.my_loss(model.logits(hidden), labels, smoothing)"
    ),
    "if beam_size == 1:": "if False:",
    "search_with(mine.my_beam, ": "search_all(",
    "flags = final.save(folder, subwords, ": (
        "flags = ['--model', folder]\nat.Translator.from_model(final, subwords).save(folder)\ndict("
    ),
}


def run(changes: Mapping[str, str], answers: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        began = time.monotonic()
        found = run_chapter("20_translator", changes, answers)
        return {
            "minutes": round((time.monotonic() - began) / 60, 2),
            "training_minutes": round(found["progress"].seconds / 60, 2),
            "bleu": round(found["scores"].bleu, 2),
        }


if __name__ == "__main__":
    own, package = run({}, answer_file()), run(PACKAGE, "")
    ratio = round(own["minutes"] / package["minutes"], 3)
    write_result("capstone", {"reader": own, "package": package, "minutes_ratio": ratio})
