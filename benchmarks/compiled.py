"""A training step of `quick` with its layers under `torch.compile`, beside the step as it is."""

import os
import tempfile
import time
from dataclasses import replace
from itertools import islice

import torch

import annotated_transformer as at
from annotated_transformer.course.timing import interleave, stepping
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import make_updates
from benchmarks.common import speed_up, spread, write_result
from benchmarks.training import QUICK, RECIPE, encoded


def main() -> None:
    tune_cpu()
    _, pairs = encoded(at.read_corpus("multi30k"), QUICK.vocab_size)
    updates = list(islice(make_updates(pairs, RECIPE.batch_tokens, RECIPE.batch_tokens, 1), 20))
    dtype, calls = choose_precision(torch.device("cpu")), {}
    for name in ("as it is", "compiled"):
        model = Transformer(QUICK)
        learner = make_learner(model, replace(RECIPE, optimizer="adam"), dtype)
        calls[name] = stepping(learner, updates)
    for layer in [*model.encoder.layers, *model.decoder.layers]:  # layers of a kind share kernels
        layer.compile(dynamic=True)
    began = time.perf_counter()
    calls["compiled"]()
    first = time.perf_counter() - began
    seconds = interleave(calls, rounds=5)
    figures = {
        "compile_seconds": round(first - min(seconds["compiled"])),
        "milliseconds": {
            name: spread([1000 * t / len(updates) for t in times])
            for name, times in seconds.items()
        },
        "speed_up": speed_up(seconds["compiled"], seconds["as it is"]),
    }
    write_result("compile", figures)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = empty  # as for someone's first run
        main()
