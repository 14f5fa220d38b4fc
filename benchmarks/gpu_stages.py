"""The stages of `benchmarks.gpu_report`, which runs each in a process of its own.

python -m benchmarks.gpu_stages STAGE DEVICE FILE
"""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.toolkit.runs.metrics import read_metrics
from benchmarks import gpu
from benchmarks.chapter import run_chapter
from benchmarks.common import ROOT
from book.solutions import answer_file

Figures = dict[str, Any]
DATA = {"base": "wmt14:newstest2013", "gpu": "multi30k:train"}  # whose shapes a preset is timed on
# On a CPU the stages are only rehearsed: on the synthetic corpus, and at this size.
_TINY = {"vocab_size": 600, "layers": 1, "d_model": 16, "d_ff": 16, "heads": 2, "batch_tokens": 512}


def tests(device: str) -> Figures:
    flags = ["-m", "gpu", f"--device={device}", "--junitxml=tests.xml", "-p", "no:cacheprovider"]
    status = pytest.main([str(ROOT / "tests/test_gpu.py"), *flags])
    outcomes: Figures = {"passed": [], "skipped": {}, "failed": {}}
    for case in ElementTree.parse("tests.xml").iter("testcase"):
        name, problem = case.attrib["name"], [*case.iter("failure"), *case.iter("error")]
        if problem:
            outcomes["failed"][name] = problem[0].get("message", "")[:300]
        elif (skipped := case.find("skipped")) is not None:
            outcomes["skipped"][name] = skipped.get("message")
        else:
            outcomes["passed"].append(name)
    return outcomes | {"status": "failed" if status or not outcomes["passed"] else "done"}


def speed(preset: str, steps: int, device: str) -> Figures:
    if device == "cpu":
        return gpu.measure(preset, "lab:valid", torch.device(device), 2, _TINY)
    return gpu.measure(preset, DATA[preset], torch.device(device), steps, {})


def capstone(device: str) -> Figures:
    tiny = {
        '"multi30k"': '"lab"',
        "4000, 3, 2, d_model=128, d_ff=256": "600, 1, 1, d_model=24, d_ff=24",
        "800, 12": "30, 1",
    }
    found = run_chapter("20_translator", tiny if device == "cpu" else {}, answer_file())
    return {
        "device": found["device"].type,
        "steps": found["progress"].step,
        "planned_steps": found["plan"].steps,
        "training_minutes": round(found["progress"].seconds / 60, 2),
        "scores": asdict(found["scores"]),
    }


def quality(seed: int, device: str) -> Figures:
    run, data = Path(f"seed-{seed}"), "lab" if device == "cpu" else "multi30k"
    size: Figures = {"settings": _TINY | {"warmup": 10}, "steps": 40} if device == "cpu" else {}
    translator = at.train(data, run, "gpu", seed=seed, device=device, **size)
    scores, last = at.evaluate(translator, f"{data}:test"), read_metrics(run)[-1]
    shutil.rmtree(run)  # or a later report would take this run for its own
    return {
        "steps": last["step"],
        "training_minutes": round(last["seconds"] / 60, 2),
        "valid_bleu_greedy": last["valid_bleu"],
        "scores": asdict(scores) | {"split": True},
    }


STAGES: dict[str, Callable[[str], Figures]] = {  # what matters most comes first
    "tests": tests,
    "speed-base": partial(speed, "base", 12),
    "speed-gpu": partial(speed, "gpu", 40),
    "capstone": capstone,
    **{f"seed-{seed}": partial(quality, seed) for seed in (1, 2, 3)},
}

if __name__ == "__main__":
    stage, on, file = sys.argv[1:]
    Path(file).write_text(json.dumps({"status": "done"} | STAGES[stage](on)), "utf-8")
