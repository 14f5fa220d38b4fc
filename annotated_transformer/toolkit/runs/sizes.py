"""The size and the schedule of a new language model, from its time and its text."""

import os
from typing import Any

import numpy as np
import torch

from annotated_transformer.training.precision import choose_precision
from ..settings import Preset

DEFAULT_MINUTES = 5.0
_CORES_IN_A_GPU = 100  # a guess, and a low one: a small model cannot keep a GPU busy
_KEYS = "vocab_size", "layers", "d_model", "heads", "max_length", "batch_tokens", "lr"
# The least work and the fewest characters that each size is for, and its settings.
_LADDER = [
    (0, 0, (1024, 1, 64, 2, 32, 512, 0.012)),
    (0.6, 100_000, (1024, 2, 96, 3, 64, 2048, 0.008)),
    (8, 500_000, (1024, 4, 128, 4, 128, 2048, 0.006)),
    (100, 5_000_000, (4096, 6, 256, 4, 256, 8192, 0.004)),
    (1000, 50_000_000, (8192, 8, 384, 6, 512, 32_768, 0.003)),
    (10_000, 500_000_000, (16_384, 12, 768, 12, 1024, 65_536, 0.002)),
]
_MOST_EPOCHS = 60  # after so many, a model only learns the text by heart
_FLOPS = 3.5e12  # that a unit of work gets through, at these sizes


def work_in(minutes: float | None, device: torch.device) -> float:
    """In minutes of one core without bfloat16. It is not measured, so that a command repeats."""
    if minutes is None:  # the length is in steps or epochs, and then no device changes the size
        return 2 * DEFAULT_MINUTES
    processes = int(os.environ.get("WORLD_SIZE", 1))
    if device.type == "cpu":
        narrow = 2 if choose_precision(device) == torch.bfloat16 else 1
        return minutes * processes * narrow * min(torch.get_num_threads(), 8)
    return minutes * processes * (_CORES_IN_A_GPU if device.type == "cuda" else 8)


def preset_for(work: float, characters: int) -> Preset:
    """The largest size that has work and text enough, regularised as it will reread the text."""
    row = [row for least, fewest, row in _LADDER if work >= least and characters >= fewest][-1]
    values: dict[str, Any] = dict(zip(_KEYS, row, strict=True))
    d_model = values["d_model"]
    weights = values["layers"] * 10 * d_model**2 + values["vocab_size"] * d_model
    epochs = work * _FLOPS / (6 * weights) / (characters / 3)  # three characters to a token
    values |= {
        "d_ff": 2 * d_model,
        "weight_decay": round(float(np.interp(epochs, [1, 12], [0.1, 0.6])), 2),
        "dropout": round(float(np.interp(epochs, [10, 20, _MOST_EPOCHS], [0, 0.06, 0.13])), 2),
        "optimizer": "muon",
    }
    values |= {"warmup": 20, "decay": 0.9, "average": 1}
    return Preset(values, steps=0, most_epochs=_MOST_EPOCHS)
