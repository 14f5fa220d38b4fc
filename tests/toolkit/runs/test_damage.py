"""Moved or damaged folders, absurd sizes, and what a call leaves behind in the process."""

import json
import os
import shutil

import pytest
import safetensors.torch
import torch

import annotated_transformer as at
from annotated_transformer.toolkit.architecture import building
from annotated_transformer.toolkit.export.formats import export
from annotated_transformer.toolkit.runs import checkpoints
from annotated_transformer.toolkit.system import device
from tests.helpers import PAIRS, TINY, same_weights, set_flags, tiny_model, write_tsv
from tests.toolkit.runs.test_resume import at_step, train


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(folder)
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("save_seconds", [0, 1000])
def test_a_moved_run_stops_and_leaves_its_successor_whole(
    tmp_path, unbroken, monkeypatch, save_seconds
):
    run, moved, theirs = tmp_path / "run", tmp_path / "moved", {}

    def move_and_start_another(_):
        run.rename(moved)
        at.train(PAIRS, run, steps=2, seed=2, settings=TINY)
        theirs.update(contents(run))

    at_step(monkeypatch, 8, move_and_start_another)
    with pytest.raises(at.TrainingError, match="was moved"):
        train(run, save_seconds=save_seconds)
    assert {p: c for p, c in contents(run).items() if p.name != ".lock"} == {
        p: c for p, c in theirs.items() if p.name != ".lock"
    }
    train(moved)
    assert same_weights(moved, unbroken)


@pytest.mark.parametrize(
    ("right", "wrong", "sealed"),
    [
        *((rb"\"step\": 20", rb"\"step\": 10", sealed) for sealed in (True, False)),
        *(
            (b"model/embedding.weight", b"model/embedding.weighu", sealed)
            for sealed in (True, False)
        ),
        (b"/exp_avg_sq", b"/exp_avg_sr", False),
        (b"average/embedding.weight", b"average/embedding.weighu", False),
        (rb"\"averaged\": 5", rb"\"averaged\": 4", True),
    ],
)
def test_damage_to_a_checkpoints_header_is_found(tmp_path, unbroken, capfd, right, wrong, sealed):
    run = shutil.copytree(unbroken, tmp_path / "run")
    path = checkpoints.saved(run)[-1]
    content = path.read_bytes()
    assert right in content
    content = content if sealed else content.replace(b"seal", b"none", 1)  # as format 1 began
    path.write_bytes(content.replace(right, wrong, 1))
    train(run)
    assert "passed over" in capfd.readouterr().err
    assert same_weights(run, unbroken)


@pytest.mark.parametrize("name", ["source", "target", "lengths"])
def test_prepared_data_that_was_zeroed_is_made_again(tmp_path, unbroken, name):
    run = shutil.copytree(unbroken, tmp_path / "run")
    whole = (run / "prepared" / name).read_bytes()
    (run / "prepared" / name).write_bytes(bytes(len(whole)))
    train(run)
    assert (run / "prepared" / name).read_bytes() == whole


def test_a_nan_weight_is_refused(tmp_path, unbroken):
    run = shutil.copytree(unbroken, tmp_path / "run")
    weights = safetensors.torch.load((run / "weights.safetensors").read_bytes())
    weights["embedding.weight"][5, 5] = torch.nan
    safetensors.torch.save_file(weights, run / "weights.safetensors")
    with pytest.raises(at.InputError, match=r"weights\.safetensors is damaged: embedding\.weight"):
        at.Translator.load(run)


@pytest.mark.parametrize(
    "change", [{"d_ff": 10**7}, {"encoder_layers": 10**9}, {"positions": 10**12}]
)
def test_absurd_sizes_in_a_folder_are_refused_before_anything_is_built(
    tmp_path, unbroken, monkeypatch, change
):
    run = shutil.copytree(unbroken, tmp_path / "run")
    description = json.loads((run / "model.json").read_text())
    description["model"] |= change
    (run / "model.json").write_text(json.dumps(description))
    monkeypatch.setattr(building, "build", lambda *_: pytest.fail("it was built"))
    with pytest.raises(at.InputError, match=r"model\.json"):
        at.Translator.load(run)


@pytest.mark.parametrize(
    "changes",
    [{}, {"pre_norm": True, "learned_positions": True, "d_k": 3, "d_v": 5, "decoder_layers": 1}],
)
def test_a_model_is_counted_and_built_as_pytorch_would(changes):
    model = tiny_model(**changes)
    assert building.count_weights(model.config) == sum(p.numel() for p in model.parameters())
    torch.testing.assert_close(
        building.build(model.config, 0).state_dict(), model.state_dict(), rtol=0, atol=0
    )


def test_loading_and_training_leave_the_callers_random_state(tmp_path, unbroken, monkeypatch):
    before = torch.get_rng_state()
    train(tmp_path, 2)
    assert torch.equal(torch.get_rng_state(), before)
    # Putting the state back would not do for loading: another thread may be drawing meanwhile.
    monkeypatch.setattr(torch, "set_rng_state", lambda _: pytest.fail("the state was set"))
    monkeypatch.setattr(device, "tune_cpu", lambda: pytest.fail("the process was retuned"))
    at.Translator.load(unbroken)
    assert torch.equal(torch.get_rng_state(), before)


def test_the_card_travels_with_the_model(tmp_path):
    shipped = at.Translator.load("tatoeba-en-de")
    shipped.save(tmp_path / "saved")
    tuned = at.train(
        PAIRS,
        tmp_path / "tuned",
        init="tatoeba-en-de",
        steps=1,
        valid=PAIRS[:1],
        settings={"batch_tokens": 64},
    )
    tuned.save(tmp_path / "tuned-saved")
    export(tmp_path / "tuned", "ctranslate2", tmp_path / "exported")
    for name in ("saved", "tuned", "tuned-saved", "exported"):
        card = (tmp_path / name / "README.md").read_text("utf-8")
        assert "CC BY 2.0 FR" in card
        assert card.startswith("# A fine-tuned model") == (name != "saved")


def test_a_translator_can_be_fine_tuned_and_is_not_changed(tmp_path, unbroken):
    start = at.Translator.load(unbroken)
    for name, init in [("a", start), ("b", unbroken), ("a", unbroken)]:
        at.train(PAIRS, tmp_path / name, init=init, steps=3, settings={"batch_tokens": 256})
    assert same_weights(tmp_path / "a", tmp_path / "b")
    start.save(tmp_path / "start")
    assert same_weights(tmp_path / "start", unbroken)


def test_names_that_are_not_utf8_and_a_mark_that_sentencepiece_keeps(command, tmp_path):
    odd = tmp_path / os.fsdecode(b"caf\xe9")
    data = write_tsv(odd.with_suffix(".tsv"), [(f"{a} ▅", f"▅ {b}") for a, b in PAIRS])
    words = ["train", data, "--steps", 2, *set_flags(TINY), "--out"]
    assert [command(*words, tmp_path / "run")[0] for _ in range(2)] == [0, 0]
    status, _, error = command(*words, odd)
    assert (status, "not valid UTF-8" in error) == (2, True)
    (tmp_path / "run").rename(odd)
    subwords = at.Translator.load(odd).subwords
    assert subwords.decode(subwords.encode(["a ▅"])[0]) == "a ▅"
