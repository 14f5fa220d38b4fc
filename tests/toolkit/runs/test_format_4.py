"""What format 4 stored must open in every later release. Never regenerate these fixtures."""

import json
import shutil

import pytest

import annotated_transformer as at
from annotated_transformer.toolkit.runs.metrics import read_metrics
from tests.helpers import ROOT

FIXTURES = ROOT / "tests/fixtures/format-4"
RUNS = json.loads((FIXTURES / "runs.json").read_text())  # each was stopped at step 20 of 40


def resume(name, out):
    run = RUNS[name]
    init = run["init"] and FIXTURES / run["init"]
    options = {"task": run["task"], "init": init, "settings": run["settings"], "device": "cpu"}
    return at.train(FIXTURES / run["data"], out, steps=40, **options)


@pytest.mark.parametrize("name", RUNS)
def test_a_stopped_run_goes_on_to_where_it_was_going(name, tmp_path):
    run = shutil.copytree(FIXTURES / name, tmp_path / "run")
    before = read_metrics(run)
    resume(name, run)
    rows = read_metrics(run)
    assert (before[-1]["step"], rows[: len(before)]) == (20, before)
    assert rows[-2]["loss"] == pytest.approx(RUNS[name]["unbroken_loss"], abs=0.003)


def test_a_stored_language_model_scores_as_it_did():
    found = at.evaluate(at.load_pretrained(FIXTURES / "lora"), FIXTURES / "text.txt.gz")
    assert found.loss == pytest.approx(RUNS["lora"]["stored_loss"], abs=1e-4)
