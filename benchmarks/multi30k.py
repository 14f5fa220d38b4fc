"""One run of a study on Multi30k, English to German. The ladder's first rung is every base."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import torch

import annotated_transformer as at
from annotated_transformer.decoding.scores import score
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.runs.validation import Validator
from annotated_transformer.toolkit.system.console import quiet

STEPS = 6500  # 28 epochs
PAPER = {
    "vocab_size": 4000, "encoder_layers": 4, "decoder_layers": 2, "d_model": 128, "d_ff": 256,
    "heads": 4, "dropout": 0.2, "batch_tokens": 2048, "warmup": 800, "average_gap": 0.03,
    "length_penalty": 1.0,
}  # fmt: skip


def bleu(translator: at.Translator, data: str) -> float:
    sources, references = zip(*at.read_corpus(data), strict=True)
    with warnings.catch_warnings(action="ignore", category=at.TranslationWarning):
        return round(score(translator.translate(sources, raw=True), references, "de").bleu, 2)


def train(
    settings: dict[str, Any],
    steps: int,
    rate: float,
    seed: int,
    architecture: type[Transformer] | None = None,
    data: str = "multi30k",
    test: str = "test2016",
) -> dict[str, Any]:
    """Its score is the validation BLEU of the averaged model, with a beam of 4."""
    settings = settings | {"lr": rate, "valid_every": steps // 10}
    with tempfile.TemporaryDirectory() as folder, quiet():
        translator = at.train(
            data, folder, "base", steps=steps, seed=seed, settings=settings,
            architecture=architecture, device="cpu",
        )  # fmt: skip
        rows = {row["step"]: row for row in read_metrics(Path(folder)) if "valid_loss" in row}
    valid = list(at.read_corpus(f"{data}:valid"))
    return {
        "score": bleu(translator, f"{data}:valid"),
        "test_bleu": bleu(translator, f"{data}:{test}"),
        "valid_loss": Validator(translator.stored, valid, torch.float32, 2048)()["valid_loss"],
        "steps": steps,
        "parameters": sum(weight.numel() for weight in translator.model.parameters()),
        "curve": {
            key: [row.get(key) for row in rows.values()]
            for key in ("step", "valid_loss", "valid_bleu")
        },
    }
