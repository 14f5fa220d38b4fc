"""The benchmarks' parts that could be wrong without anyone noticing. Nothing here is timed."""

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from annotated_transformer.training.learning import make_batch
from annotated_transformer.training.scale import Objective
from benchmarks import gpu, time_to_bleu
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


def test_the_gpu_benchmarks_code_runs_on_a_cpu():
    sizes = {"layers": 1, "d_model": 16, "d_ff": 16, "vocab_size": 50, "batch_tokens": 64}
    figures = gpu.measure("gpu", 6, torch.device("cpu"), 2, **sizes)
    assert figures["passes_per_second_by_kernel"].keys() == {"literal", "fused", "products"}
    assert figures["beside_nn_transformer"]["speed_up"].keys() == {"ours, adam", "ours, muon"}


def test_the_race_reports_a_time_only_for_a_goal_that_was_reached():
    schedules = {"ours": [(0.02, 10, 0.6, 1)], "nn.Transformer": [(0.0, 10, 0.6, 1)]}
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "d_model": 24, "d_ff": 24}
    (ours,), (frozen,) = time_to_bleu.race("lab", 0.5, schedules, **sizes).values()
    assert ours["curve"][-1][1] >= 0.5
    assert (ours["seconds"], frozen["seconds"]) == (ours["curve"][-1][0], None)
