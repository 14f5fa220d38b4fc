"""LoRA on SmolLM2, at rank 8 on every matrix of its layers.

`speed` times a step beside `transformers` with peft, each in a process of its own, by turns.
`format` tunes it for three minutes on the book's 25 conversations, and asks it 20 other questions.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import annotated_transformer as at
from annotated_transformer.course import texts
from annotated_transformer.today.gpt2 import LanguageModel
from annotated_transformer.toolkit.runs.language import make_learner
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.settings import Recipe
from annotated_transformer.toolkit.system.device import PRECISIONS, tune_cpu
from annotated_transformer.training.language import next_token_batch
from annotated_transformer.training.loop import Update
from annotated_transformer.training.lora import add_lora
from benchmarks.common import peak_megabytes, speed_up, spread, write_result

NAME, RANK, RATE = "HuggingFaceTB/SmolLM2-135M-Instruct", 8, 1e-3
WINDOWS, LENGTH, STEPS = 4, 256, 3  # as `train` batches plain text. Every token is a label.
Step = Callable[[Tensor], Any]


def ours(dtype: torch.dtype) -> Step:
    model = at.load_pretrained(NAME, device="cpu").network
    assert isinstance(model, LanguageModel)
    add_lora(model.train(), RANK)
    learn = make_learner(model, Recipe(optimizer="adamw", clip=1.0), dtype)
    return lambda ids: learn(Update([next_token_batch(ids)], WINDOWS * LENGTH, 0), RATE)


def theirs(dtype: torch.dtype, stored: torch.dtype) -> Step:
    import peft
    import transformers

    config = peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear")
    base = transformers.AutoModelForCausalLM.from_pretrained(NAME, dtype=stored)
    model = peft.get_peft_model(base, config).train()
    learnt = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(learnt, RATE, (0.9, 0.95), weight_decay=0, fused=True)

    def step(ids: Tensor) -> Any:
        optimiser.zero_grad()
        given = {"labels": ids[:, :-1], "shift_labels": ids[:, 1:].contiguous(), "use_cache": False}
        with torch.autocast("cpu", dtype, enabled=dtype != torch.float32):
            loss = model(ids[:, :-1], **given).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimiser.step()
        return loss.detach()

    return step


SIDES: dict[str, Callable[[torch.dtype], Step]] = {
    "ours": ours,
    "peft": lambda dtype: theirs(dtype, torch.float32),
    "peft, with its frozen weights in bfloat16": lambda dtype: theirs(dtype, torch.bfloat16),
}


def one_side(side: str, precision: str) -> dict[str, float]:
    tune_cpu()
    step, times = SIDES[side](PRECISIONS[precision]), []
    ids = torch.randint(
        100, 9999, (WINDOWS, LENGTH + 1), generator=torch.Generator().manual_seed(0)
    )
    first_loss = float(step(ids))
    for _ in range(STEPS):
        began = time.perf_counter()
        step(ids)
        times.append(time.perf_counter() - began)
    return {"seconds": statistics.median(times), "megabytes": peak_megabytes(), "loss": first_loss}


def speed(rounds: int) -> dict[str, Any]:
    def alone(*words: str) -> Any:
        command = [sys.executable, "-m", "benchmarks.lora", "speed", "--side", *words]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    figures: dict[str, Any] = {}
    for precision, sides in [("float32", list(SIDES)[:2]), ("bfloat16", list(SIDES))]:
        runs = [{side: alone(side, precision) for side in sides} for _ in range(rounds)]
        seconds = {side: [run[side]["seconds"] for run in runs] for side in sides}
        figures[precision] = {
            side: {key: spread([run[side][key] for run in runs]) for key in runs[0][side]}
            | {"our_speed_up": speed_up(seconds["ours"], seconds[side])}
            for side in sides
        }
    return figures


def learn_the_format() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        talks, run = Path(folder, "talks.jsonl"), Path(folder, "run")
        talks.write_text("\n".join(json.dumps({"messages": m}) for m in texts.conversations()))
        tuned = at.train(talks, run, init=NAME, settings={"lora": RANK}, minutes=3)
        figures: dict[str, Any] = {"steps": read_metrics(run)[-1]["step"]}
    for name, model in [("before", at.load_pretrained(NAME)), ("after", tuned)]:
        answers = [model.chat([{"role": "user", "content": q}], 60) for q in texts.UNSEEN]
        figures[f"in_the_format_{name}"] = sum(map(texts.has_the_format, answers))
    return figures | {"answers": dict(zip(texts.UNSEEN, answers, strict=True))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "format"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        print(json.dumps(one_side(*given.side)))
    else:
        found = speed(given.rounds) if given.what == "speed" else learn_the_format()
        write_result(f"lora-{given.what}", found)
