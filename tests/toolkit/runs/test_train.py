"""What `train` learns from, and what it leaves behind."""

import json
import shutil

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer.toolkit.runs import metrics, prepare
from annotated_transformer.training.loop import Average, Plan
from annotated_transformer.training.muon import Muon
from tests.helpers import PAIRS, TINY, same_weights, set_flags, tiny_model, write_tsv


def test_it_learns(lab_run):
    assert at.evaluate(at.Translator.load(lab_run), "lab:test").bleu > 80


def test_a_moved_folder_still_translates(lab_run, tmp_path):
    for name in ("model.json", "weights.safetensors", "subwords.model"):
        shutil.copy(lab_run / name, tmp_path)
    assert at.Translator.load(tmp_path).translate(["The dog sleeps."]) == ["Der Hund schläft."]


def test_held_out_sources_reach_neither_the_tokenizer_nor_the_model(tmp_path, monkeypatch):
    seen, learn = [], prepare.learn_subwords
    monkeypatch.setattr(
        prepare, "learn_subwords", lambda texts, n: seen.extend(texts) or learn(texts, n)
    )
    twice = PAIRS + [
        (source.upper().replace(".", "!"), "Noch " + target) for source, target in PAIRS
    ]
    at.train(twice, tmp_path, steps=1, settings=TINY)
    data = prepare.open_prepared(tmp_path)
    sources = data.pairs.source.padded(torch.arange(len(data.pairs.lengths)).numpy()).tolist()
    trained = [data.subwords.decode(ids) for ids in sources]
    held = {source.lower()[:-1] for source, _ in data.valid}
    assert (len(held), len(trained), len(seen)) == (20, 360, 720)
    assert not held & {text.lower()[:-1] for text in trained + seen}


def test_given_validation_text_is_not_in_the_vocabulary(tmp_path):
    translator = at.train(PAIRS, tmp_path, valid=[("ξξξ", "ψψψ")] * 50, steps=1, settings=TINY)
    pieces = "".join(translator.subwords.pieces(range(len(translator.subwords))))
    assert not set("ξψ") & set(pieces)


def test_training_reports_its_data_vocabulary_device_and_progress(tmp_path, command):
    data = write_tsv(tmp_path / "a.tsv", [*PAIRS[:50], ("lonely", ""), ("long " * 300, "lang")])
    flags = set_flags(TINY | {"vocab_size": 8000})
    status, output, notes = command(
        "train",
        data,
        "--valid",
        write_tsv(tmp_path / "b.tsv", PAIRS[50:55]),
        "--out",
        tmp_path / "run",
        "--steps",
        3,
        "--device",
        "cpu",
        *flags,
    )
    assert (status, output) == (0, "")
    for expected in [
        "not the 8,000 asked for",
        "1 blank on one side",
        "1 are longer than max_length",
        "cpu (1 thread), ",
        "tokens/s",
        " left",
        "validation loss",
    ]:
        assert expected in notes


def test_metrics_go_to_json_lines_and_tensorboard(tmp_path):
    at.train(PAIRS, tmp_path, steps=40, settings=TINY | {"valid_every": 20}, tensorboard=True)
    rows = [json.loads(line) for line in (tmp_path / "metrics.jsonl").read_text().splitlines()]
    valid = {row["step"]: row["valid_loss"] for row in rows if "valid_loss" in row}
    assert list(valid) == [20, 40]
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("valid_loss")
    assert {event.step: event.value for event in events} == pytest.approx(valid)


def test_fine_tuning_keeps_what_was_known_and_learns_the_new(lab_run, tmp_path):
    before = (lab_run / "weights.safetensors").read_bytes()
    renamed = [(a, b.replace("Hund", "Fuchs")) for a, b in at.read_corpus("lab")[:2000]]
    tuned = at.train(
        renamed, tmp_path / "a", init=lab_run, steps=80, settings={"batch_tokens": 512, "lr": 0.003}
    )
    assert tuned.translate(["The dog sleeps.", "The cat sings."]) == [
        "Der Fuchs schläft.",
        "Die Katze singt.",
    ]
    assert (tuned.source_lang, tuned.target_lang) == ("en", "de")
    assert (lab_run / "weights.safetensors").read_bytes() == before
    with pytest.raises(at.InputError, match="d_model is 48 in the model given to --init"):
        at.train(renamed, tmp_path / "b", init=lab_run, settings={"d_model": 64})


def test_the_seed_decides_the_run(tmp_path):
    for name, seed in [("a", 5), ("b", 5), ("c", 6)]:
        at.train(PAIRS, tmp_path / name, steps=3, seed=seed, settings=TINY)
    assert same_weights(tmp_path / "a", tmp_path / "b")
    assert not same_weights(tmp_path / "a", tmp_path / "c")


@pytest.mark.parametrize(
    "changes",
    [
        {"pre_norm": True, "learned_positions": True, "positions": 80},
        {"d_k": 3, "d_v": 5, "r_drop": 1, "optimizer": "adam"},
    ],
)
def test_other_architectures_train_and_load(tmp_path, changes):
    translator = at.train(PAIRS, tmp_path / "run", steps=30, settings=TINY | changes)
    losses = [row["loss"] for row in metrics.read_metrics(tmp_path / "run") if "loss" in row]
    assert losses[-1] < losses[0] - 0.5
    for key, value in changes.items():
        if key in ("r_drop", "optimizer"):  # these leave no mark but on the weights
            rest = {other: changes[other] for other in changes if other != key}
            at.train(PAIRS, tmp_path / key, steps=30, settings=TINY | rest)
            assert not same_weights(tmp_path / "run", tmp_path / key)
        else:
            assert getattr(translator.model.config, key) == value


def test_epochs_and_minutes_end_a_run(tmp_path):
    at.train(PAIRS, tmp_path / "a", epochs=2, settings=TINY)
    assert metrics.read_metrics(tmp_path / "a")[-1]["epoch"] == 2
    at.train(PAIRS, tmp_path / "b", minutes=0.005, settings=TINY)
    assert metrics.read_metrics(tmp_path / "b")[-1]["seconds"] >= 0.3


def test_the_average_is_the_mean_of_the_planned_checkpoints():
    plan = Plan(1, 1, steps=100_000, average=5, average_gap=0.015)
    due = [plan.checkpoints_due(plan.share(step, 0)) for step in range(93_000, 100_001)]
    steps = [93_000 + due.index(count) for count in range(1, 6)]
    assert steps == pytest.approx([94_000, 95_500, 97_000, 98_500, 100_000], abs=1)
    models, average = [tiny_model() for _ in range(3)], Average()
    for model in models:
        average.add(model)
    assert_close(
        average.weights,
        {name: sum(m.state_dict()[name] for m in models) / 3 for name in average.weights},
    )


def test_muon_agrees_with_pytorchs():
    start = [torch.randn(shape) for shape in [(16, 32), (16, 32), (32, 16), (16, 16)]]
    ours, theirs = ([matrix.clone() for matrix in start] for _ in range(2))
    both = (
        Muon(ours, 0.01, 0.1, torch.float32),
        torch.optim.Muon(theirs, 0.01, 0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        for optimiser in both:
            optimiser.step()
    for a, b, first in zip(ours, theirs, start, strict=True):
        assert (a - b).norm() < 0.05 * (b - first).norm()


def test_a_model_from_ones_own_loop_becomes_a_folder(lab_run, tmp_path):
    trained = at.Translator.load(lab_run)
    model, subwords = trained.model.train(), trained.subwords
    at.Translator.from_model(model, subwords, source_lang="en", target_lang="de").save(
        tmp_path / "a"
    )
    assert model.training
    assert same_weights(tmp_path / "a", lab_run)
    opened = at.Translator.load(tmp_path / "a")
    assert (opened.target_lang, opened.translate(["The dog sleeps."])) == (
        "de",
        ["Der Hund schläft."],
    )
    with pytest.raises(at.InputError, match="but the model has 20"):
        at.Translator.from_model(tiny_model(), subwords)
    with pytest.raises(at.InputError, match="not a Subwords and a Transformer"):
        at.Translator.from_model(subwords, model)
