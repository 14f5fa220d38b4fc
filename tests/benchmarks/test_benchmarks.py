"""The benchmarks' parts that could be wrong without anyone noticing. Nothing here is timed."""

import math
import shutil

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from annotated_transformer.course.recurrent import Recurrent
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.training.learning import make_batch
from annotated_transformer.training.loop import Plan
from annotated_transformer.training.scale import Objective
from benchmarks import capstone, distance, operators, table3, time_to_bleu
from benchmarks.baseline import Baseline
from benchmarks.record import moses_bleu
from benchmarks.training import model_flops
from tests.helpers import random_ids, tiny_model


@pytest.mark.parametrize("math_kernel", [False, True])
def test_the_peer_computes_our_loss(math_kernel):
    ours = tiny_model().double()
    peer = Baseline(ours.config, math_kernel).double()
    peer.copy_to(ours)
    batch = make_batch(random_ids([5, 3]), random_ids([2, 6]))
    torch.testing.assert_close(peer(batch), Objective(ours, 0.1)(batch))


def test_model_flops_equal_pytorchs_count():
    model, batch = tiny_model(decoder_layers=3), make_batch(random_ids([5, 5]), random_ids([7, 7]))
    with FlopCounterMode(display=False) as counter:
        model(batch.source, batch.target).sum().backward()
    assert model_flops(model.config, batch) == counter.get_total_flops()


def test_moses_bleu_ignores_case_and_the_shape_of_quotation_marks():
    assert moses_bleu(
        ['ein Mann ruft "Halt" und geht.'], ["Ein Mann ruft „Halt“ und geht ."], "de"
    ) == pytest.approx(100)


@pytest.mark.parametrize(("preset", "most"), [("gpu", 700), ("base", 2000)])
def test_an_update_on_a_large_card_has_few_operators(preset, most):
    found = operators.count(preset)
    assert found["passes"] == 1
    assert found["commonest"]["mm"] > 50  # the backward pass was counted too
    assert found["operators"] <= most


def test_the_race_counts_updates_only_for_a_goal_that_was_reached():
    race = time_to_bleu.Race("lab", ModelConfig(600, 1, 1, d_model=24, d_ff=24, heads=2), 0.5)
    trials = {
        who: race.trial(time_to_bleu.Schedule(who, peak, 10, 0.6, 1))
        for who, peak in [("ours", 0.02), ("nn.Transformer", 0.0)]
    }
    assert trials["ours"]["curve"][-1][1] >= 0.5
    assert time_to_bleu.fewest(trials, "ours") == race.epoch
    assert time_to_bleu.fewest(trials, "nn.Transformer") == math.inf


def test_a_run_of_table_3_is_trained_once_and_then_read(tmp_path, monkeypatch):
    settings = table3.BASE | {"vocab_size": 600, "layers": 1, "d_model": 16, "warmup": 20}
    scores = table3.run("lab", settings, 1, 1, tmp_path)
    assert 1 < scores["perplexity"] < 100  # guessing would give 600
    shutil.rmtree(next(path for path in tmp_path.iterdir() if path.is_dir()))
    monkeypatch.setattr("annotated_transformer.train", None)
    assert table3.run("lab", settings, 1, 1, tmp_path) == scores
    with pytest.raises(TypeError, match="not callable"):  # other settings are trained afresh
        table3.run("lab", settings, 2, 1, tmp_path)


@pytest.mark.parametrize("attends", [True, False])
def test_the_recurrent_rival_sees_neither_padding_nor_the_future(attends):
    model = Recurrent(20, 8, 0.0, attends)
    source, target = random_ids([6, 3]), random_ids([5, 5])
    whole = model.decode(target, model.encode(source))
    alone = model.decode(target[1:, :2], model.encode(source[1:, :3]))
    torch.testing.assert_close(alone, whole[1:, :2])


def test_the_task_at_a_distance_is_learnt_at_a_short_one():
    assert distance.run("recurrent", 2, 1, steps=1)["right"] < 40
    assert distance.run("recurrent", 2, 1, steps=60)["right"] > 90


def test_no_warmup_changes_only_the_climb():
    plan = Plan(peak=0.01, warmup=400)
    assert [table3.held(plan, step, 0) for step in (1, 399)] == [0.01, 0.01]
    assert all(table3.held(plan, step, 0) == plan.rate(step, 0) for step in (400, 401, 2000))


def test_the_capstones_peer_is_that_chapter_with_the_packages_model():
    tiny = {'"multi30k"': '"lab"', "3, 2, d_model=128, d_ff=256": "1, 1, d_model=16, d_ff=16"}
    tiny |= {"800, 12": "30, 1", "valid[:100]": "valid[:2]", "(test, final": "(test[:9], final"}
    found = capstone.run(capstone.PACKAGE | tiny, "")
    assert 0 < found["training_minutes"] <= found["minutes"]
