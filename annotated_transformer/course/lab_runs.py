"""Short runs of `train` on the synthetic `lab` corpus, for chapters that need a trained model."""

import tempfile
from collections.abc import Mapping
from typing import Any

import annotated_transformer as at
from annotated_transformer.toolkit.corpus.read import Data
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.system.console import quiet


def _train_on_lab(
    steps: int, changes: Mapping[str, Any], corpus: Data = "lab", seed: int = 1
) -> tuple["at.Translator", list[dict[str, float]]]:
    settings = {"vocab_size": 600, "layers": 2, "d_model": 48, "d_ff": 96, "dropout": 0}
    settings |= {"batch_tokens": 512, "warmup": 20, "valid_every": steps}
    valid = at.read_corpus("lab:valid")[:100]
    with tempfile.TemporaryDirectory() as folder, quiet():
        chosen = {**settings, "lr": 0.01, **changes}
        translator = at.train(
            corpus, folder, valid=valid, steps=steps, seed=seed, device="cpu", settings=chosen
        )
        return translator, read_metrics(folder)


def lab_translator(steps: int = 400, pairs: Data = "lab", seed: int = 1) -> "at.Translator":
    """Train a small model on the synthetic `lab` corpus, or on pairs like it, in seconds."""
    return _train_on_lab(steps, {}, pairs, seed)[0]


def lab_curve(steps: int = 200, **settings: Any) -> dict[int, float]:
    """The validation loss every 50 steps, as that small model trains with other settings."""
    _, rows = _train_on_lab(steps, {"valid_every": 50} | settings)
    return {int(row["step"]): row["valid_loss"] for row in rows if "valid_loss" in row}
