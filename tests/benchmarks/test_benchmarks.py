"""The benchmarks' parts that could be wrong without anyone noticing. Nothing here is timed."""

import math
from functools import partial

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import annotated_transformer as at
from annotated_transformer.course.recurrent import Recurrent
from annotated_transformer.course.studies import Results
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.training.learning import make_batch
from annotated_transformer.training.loop import Plan
from annotated_transformer.training.scale import Objective
from benchmarks import capstone, distance, multi30k, operators, study, table3, time_to_bleu
from benchmarks.baseline import Baseline
from benchmarks.common import write_result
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
    race = time_to_bleu.Race("lab", ModelConfig(600, 1, 1, d_model=24, d_ff=24, heads=2), 0.3)
    trials = {
        who: race.trial(time_to_bleu.Schedule(who, peak, 10, 0.6, 1))
        for who, peak in [("ours", 0.02), ("nn.Transformer", 0.0)]
    }
    assert trials["ours"]["curve"][-1][1] >= 0.3
    assert time_to_bleu.fewest(trials, "ours") == trials["ours"]["curve"][-1][0]
    assert time_to_bleu.fewest(trials, "nn.Transformer") == math.inf


@pytest.mark.parametrize("start", [0.25, 4.0, 64.0])
def test_a_study_tunes_to_the_inside_of_its_grid_and_repeats_no_run(tmp_path, monkeypatch, start):
    monkeypatch.setattr(study, "ROOT", tmp_path)
    monkeypatch.setattr(study, "write_result", partial(write_result, folder=tmp_path / "results"))
    monkeypatch.setattr(torch, "set_num_threads", lambda count: None)
    made = []

    def train(rate, seed):
        made.append((rate, seed))
        return {"score": -abs(math.log2(rate) - 2) + 10 * seed}

    for _ in range(2):
        assert study.Study("a", "a").tune("one", train, start) == 4
    assert {(2, 1), (4, 1), (8, 1), (4, 2), (4, 3)} <= set(made)
    assert len(made) == len(set(made))


@pytest.mark.parametrize(
    "name", ["scale", "positions", "mask", "distance", "experts", "ladder", "table3", "race"]
)
def test_every_recorded_condition_has_three_seeds_at_a_rate_inside_its_grid(name):
    found = Results(name)
    for condition, runs in found.runs.items():
        assert sorted(run["seed"] for run in runs) == [1, 2, 3]
        scores = {run["rate"]: run["score"] for run in found.tried[condition]}
        rate = runs[0]["rate"]
        assert scores[rate] == max(scores.values()) and min(scores) < rate < max(scores)


@pytest.mark.parametrize("architecture", [None, Recurrent])
def test_a_run_of_a_study_learns(architecture):
    settings = multi30k.PAPER | {"vocab_size": 600, "d_model": 16, "d_ff": 16, "warmup": 10}
    settings |= {"encoder_layers": 1, "decoder_layers": 1, "batch_tokens": 256, "beam_size": 1}
    found = multi30k.train(settings, 60, 0.02, 1, architecture, "lab", "test")
    assert found["valid_loss"] < found["curve"]["valid_loss"][0] - 1


def test_the_recurrent_rival_sees_neither_padding_nor_the_future():
    at.check_model(Recurrent(ModelConfig(20, 1, 1, d_model=8, d_ff=8, heads=2)))


def test_the_task_at_a_distance_is_learnt_at_a_short_one():
    assert distance.train("GRU, path 5", 0.0, 1, steps=60)["solved_at"] is None
    assert distance.train("GRU, path 5", 0.06, 1, steps=60)["right"][-1] == 100


@pytest.mark.parametrize(("window", "path"), [(40, 1), (24, 2), (12, 4)])
def test_a_window_gives_the_path_that_it_is_said_to(window, path):
    signals = []
    for layers in (path - 1, path):
        model = distance.Windowed(window).double()
        del model.stack.layers[layers:]
        signals.append(distance.signal(model, 40))
    assert signals[0] == 0 < signals[1]


def test_no_warmup_changes_only_the_climb():
    plan = Plan(peak=0.01, warmup=400)
    assert [table3.held(plan, step, 0) for step in (1, 399)] == [0.01, 0.01]
    assert all(table3.held(plan, step, 0) == plan.rate(step, 0) for step in (400, 401, 2000))


def test_the_capstones_peer_is_that_chapter_with_the_packages_model():
    tiny = {'"multi30k"': '"lab"', "3, 2, d_model=128, d_ff=256": "1, 1, d_model=16, d_ff=16"}
    tiny |= {"800, 12": "30, 1", "valid[:100]": "valid[:2]", "(test, final": "(test[:9], final"}
    found = capstone.run(capstone.PACKAGE | tiny, "")
    assert 0 < found["training_minutes"] <= found["minutes"]
