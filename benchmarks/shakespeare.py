"""Tiny Shakespeare: our language model, beside nanoGPT's recipe for a CPU (Karpathy, 2023).

Both learn from the first nine tenths, and are scored on the last, in nats a character, in windows
that lie end to end. A time runs from the text to the model, and leaves out Python's imports.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import annotated_transformer as at
from annotated_transformer.course.texts import shakespeare
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.runs.run_folder import read_run
from annotated_transformer.toolkit.system.console import quiet
from benchmarks.common import speed_up, spread, write_result

WIDTH, LAYERS, HEADS, CONTEXT, BATCH, STEPS = 128, 4, 4, 64, 12, 2000
# Chosen on the last tenth of the training text.
_SMALL = {"d_model": 64, "d_ff": 128, "heads": 2, "max_length": 32, "dropout": 0, "lr": 0.012}
_SMALL |= {"weight_decay": 0.1}
SPRINT: dict[str, Any] = {
    "steps": 350,
    "settings": _SMALL | {"vocab_size": 2048, "layers": 1, "batch_tokens": 512},
}
CHARACTERS: dict[str, Any] = {
    "steps": 900,
    "settings": _SMALL | {"vocab_size": 257, "layers": 2, "batch_tokens": 1024},
}
Score = Callable[[], float]


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        linear = partial(nn.Linear, bias=False)
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH, bias=False) for _ in range(2))
        self.qkv, self.mix = linear(WIDTH, 3 * WIDTH), linear(WIDTH, WIDTH)
        self.up, self.down = linear(WIDTH, 4 * WIDTH), linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Any:
        q, k, v = self.qkv(self.norms[0](x)).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heads = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(heads.transpose(1, 2).flatten(2))
        return x + self.down(F.gelu(self.up(self.norms[1](x))))


class Baseline(nn.Module):
    """A GPT-2 without biases or dropout, in plain PyTorch."""

    def __init__(self, alphabet: int) -> None:
        super().__init__()
        self.tokens, self.places = nn.Embedding(alphabet, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.stack = nn.Sequential(
            *(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH, bias=False)
        )
        for name, weight in self.named_parameters():
            if weight.dim() > 1:
                adds = name.endswith(("mix.weight", "down.weight"))
                nn.init.normal_(weight, std=0.02 / math.sqrt(2 * LAYERS if adds else 1))

    def forward(self, windows: Tensor) -> Tensor:
        hidden = self.stack(self.tokens(windows[:, :-1]) + self.places.weight)
        return F.cross_entropy((hidden @ self.tokens.weight.T).mT, windows[:, 1:])


def baseline(seed: int, folder: str, steps: int = STEPS) -> Score:
    """Characters, float32, and AdamW from 1e-3 down a cosine to 1e-4, after 100 steps of warmup."""
    torch.manual_seed(seed)
    text = shakespeare("train")
    alphabet = {character: i for i, character in enumerate(sorted(set(text)))}
    windows = torch.tensor([alphabet[c] for c in text]).unfold(0, CONTEXT + 1, 1)
    model = Baseline(len(alphabet))
    groups = [
        {"params": [w for w in model.parameters() if w.dim() == axes], "weight_decay": decay}
        for axes, decay in [(2, 0.1), (1, 0.0)]
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        fall = (1 + math.cos(math.pi * (step - 100) / (STEPS - 100))) / 2
        for group in optimiser.param_groups:
            group["lr"] = 1e-3 * (step + 1) / 101 if step < 100 else 1e-4 + 9e-4 * fall
        optimiser.zero_grad()
        model(windows[torch.randint(len(windows), (BATCH,))]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()

    @torch.no_grad()
    def score() -> float:
        test = torch.tensor([alphabet[c] for c in shakespeare("test")]).unfold(
            0, CONTEXT + 1, CONTEXT
        )
        return sum(float(model(part)) * len(part) for part in test.split(64)) / len(test)

    return score


def ours(seed: int, folder: str, **options: Any) -> Score:
    with quiet():
        model = at.train("shakespeare", folder, seed=seed, device="cpu", **options)
    return lambda: float(at.evaluate(model, "shakespeare").bits_per_character * math.log(2))


def measure(train: Callable[[int, str], Score], seed: int) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        began, clock = time.process_time(), time.monotonic()
        score = train(seed, folder)
        figures = {"cpu_seconds": time.process_time() - began, "seconds": time.monotonic() - clock}
        figures = {key: round(value, 2) for key, value in figures.items()}
        found: dict[str, Any] = figures | {"nats_per_character": round(score(), 4)}
        if run := read_run(Path(folder)):
            keys = run["preset_values"]["settings"].keys() & run["settings"].keys()
            found["settings"] = {
                key: run["settings"][key] for key in sorted(keys | {"encoder_layers"})
            }
            found["steps"] = read_metrics(folder)[-1]["step"]
    print(found, flush=True)
    return found


def race(seeds: int) -> dict[str, Any]:
    """On one thread each, where no CPU time goes on waiting for another."""
    torch.set_num_threads(1)
    for warm_up in (partial(baseline, steps=2), partial(ours, steps=2)):  # PyTorch imports lazily
        measure(warm_up, 0)
    sides: dict[str, Callable[[int, str], Score]] = {
        "nanogpt": baseline,
        "ours": partial(ours, **SPRINT),
    }
    sides["ours_on_characters"] = partial(ours, **CHARACTERS)
    rounds = [
        {name: measure(side, seed + 1) for name, side in sides.items()} for seed in range(seeds)
    ]
    figures: dict[str, Any] = {}
    for name in sides:
        runs = [each[name] for each in rounds]
        times = [[each[side]["cpu_seconds"] for each in rounds] for side in (name, "nanogpt")]
        figures[name] = {key: runs[0][key] for key in runs[0].keys() & {"settings", "steps"}}
        figures[name] |= {
            key: spread([run[key] for run in runs]) for key in ("cpu_seconds", "nats_per_character")
        }
        figures[name]["times_less_cpu"] = speed_up(*times)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, help="run `train --minutes`, in place of the race")
    parser.add_argument("--seeds", type=int, default=3, help="of the race")
    given = parser.parse_args()
    if given.minutes:
        found = measure(partial(ours, minutes=given.minutes), 1)
        write_result(f"shakespeare-{given.minutes}-minutes", found)
    else:
        write_result("shakespeare-race", race(given.seeds))
