"""A short run of `train` on the synthetic `lab` corpus, for a chapter that needs a model."""

import tempfile

import annotated_transformer as at
from annotated_transformer.toolkit.corpus.read import Data
from annotated_transformer.toolkit.system.console import quiet


def lab_translator(steps: int = 400, pairs: Data = "lab", seed: int = 1) -> "at.Translator":
    """Train a small model on the synthetic `lab` corpus, or on pairs like it, in seconds."""
    settings = {"vocab_size": 600, "layers": 2, "d_model": 48, "d_ff": 96, "dropout": 0.0}
    settings |= {"batch_tokens": 512, "warmup": 20, "valid_every": steps, "lr": 0.01}
    valid = at.read_corpus("lab:valid")[:100]
    with tempfile.TemporaryDirectory() as folder, quiet():
        translator: at.Translator = at.train(
            pairs, folder, valid=valid, steps=steps, seed=seed, device="cpu", settings=settings
        )
    return translator
