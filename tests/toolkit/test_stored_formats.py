"""What format 1 stored must open in every later release. Never regenerate these fixtures."""

import shutil

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.toolkit.runs import checkpoints
from annotated_transformer.toolkit.runs.metrics import read_metrics
from tests.helpers import ROOT

FIXTURES = ROOT / "tests/fixtures/format-1"
SETTINGS = {"vocab_size": 500, "layers": 1, "d_model": 24, "d_ff": 32, "heads": 2, "warmup": 20}
SETTINGS |= {"batch_tokens": 512, "lr": 0.01, "average": 3, "average_gap": 0.3, "dropout": 0.05}
SETTINGS |= {"precision": "float32", "valid_every": 300}


def test_the_model_translates():
    translator = at.Translator.load(FIXTURES / "model")
    assert (translator.source_lang, translator.target_lang) == ("en", "de")
    assert translator.translate(["The dog sleeps.", "A cat sings."]) == [
        "Der Hund schläft.",
        "Eine Katze singt.",
    ]


def test_the_half_finished_run_goes_on_to_where_it_was_going(tmp_path):
    run = shutil.copytree(FIXTURES / "run", tmp_path / "run")
    before = read_metrics(run)
    translator = at.train(FIXTURES / "lab.tsv.gz", run, steps=600, settings=SETTINGS, device="cpu")
    rows, metadata = read_metrics(run), checkpoints._read(checkpoints.saved(run)[-1])[1]
    assert (before[-1]["step"], rows[: len(before)]) == (300, before)
    assert (metadata["step"], metadata["averaged"]) == (600, 3)
    # The figures of the unbroken run. Processors round differently, so they hold only roughly.
    assert rows[len(before)]["loss"] == pytest.approx(1.3423, abs=0.003)
    assert rows[-1]["valid_loss"] == pytest.approx(0.1067, abs=0.05)
    assert translator.translate(["The dog sleeps."]) == ["Der Hund schläft."]


@pytest.mark.parametrize("prepared", [True, False])
def test_an_augmented_run_goes_on_with_its_own_variants(tmp_path, prepared):
    run = shutil.copytree(FIXTURES / "augmented-run", tmp_path / "run")
    if not prepared:
        shutil.rmtree(run / "prepared")
    settings = {"vocab_size": 400, "layers": 1, "d_model": 16, "d_ff": 16, "heads": 2, "lr": 0.01}
    settings |= {"batch_tokens": 512, "warmup": 10, "augment": 0.25, "average": 1}
    data = FIXTURES / "augmented.tsv.gz"
    translator = at.train(
        data, run, steps=80, settings=settings | {"precision": "float32"}, device="cpu"
    )
    losses = {row["step"]: row["loss"] for row in read_metrics(run) if "loss" in row}
    assert losses[60] == pytest.approx(4.2767, abs=0.003 if prepared else 0.3)  # as if unbroken
    assert not translator.stored.profile.placeholders


def test_saving_keeps_the_weights_and_overwrites_nothing(tmp_path):
    translator = at.Translator.load(FIXTURES / "model")
    translator.save(tmp_path / "a")
    translator.save(tmp_path / "b", float16=True)
    for name, tolerance in [("a", 0), ("b", 1e-3)]:
        found = at.Translator.load(tmp_path / name).model.state_dict()
        torch.testing.assert_close(
            found, translator.model.state_dict(), rtol=tolerance, atol=tolerance
        )
    with pytest.raises(at.InputError, match="not an empty folder"):
        translator.save(tmp_path / "a")
