"""All that can be shown about GPUs without one."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import DataDependentOutputException, FakeTensorMode
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close

from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.model import kernels
from annotated_transformer.model.kernels import fused
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.runs.learner import (
    bytes_per_token,
    choose_micro_tokens,
    make_learner,
    tokens_that_fit,
)
from annotated_transformer.toolkit.settings import Recipe, resolve
from annotated_transformer.training import scale
from annotated_transformer.training.learning import Batch, paper_adam
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, Objective, make_updates, prefetch
from tests.helpers import gradients, random_pairs, tiny_model


def one_update(pairs, micro_tokens=10_000):
    return next(make_updates(pairs, 10_000, micro_tokens, seed=0))


@pytest.mark.parametrize("r_drop", [0, 1])
def test_uneven_micro_batches_give_the_gradient_of_one_batch(r_drop):
    model, pairs, results = tiny_model().double(), random_pairs(40), []
    learner = Learner(Objective(model, 0.1, r_drop), [], torch.float32)
    for micro_tokens in (10_000, 50):
        update = one_update(pairs, micro_tokens)
        results.append((learner(update, 0), gradients(model)))
    assert len({len(batch.labels) for batch in update.batches}) > 3
    assert_close(*results)


@pytest.mark.parametrize(
    ("capability", "dtype"),
    [
        ((6, 0), torch.float16),
        ((7, 0), torch.float16),
        ((7, 5), torch.float16),
        ((8, 0), torch.bfloat16),
        ((8, 9), torch.bfloat16),
        ((12, 0), torch.bfloat16),
    ],
)
def test_precision_of_each_card(monkeypatch, capability, dtype):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda *_: True)  # as a T4 answers
    assert choose_precision(torch.device("cuda")) == dtype


def test_precision_without_16_bit_hardware(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_f": True})
    assert (
        choose_precision(torch.device("cpu"))
        == choose_precision(torch.device("mps"))
        == torch.float32
    )


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_float16_skips_an_overflow_and_then_learns(optimizer):
    model, update = tiny_model(), one_update(random_pairs(8))
    exact = copy.deepcopy(model)
    learner = make_learner(model, Recipe(optimizer=optimizer), torch.float16)
    learner.scaler.load_state_dict(learner.scaler.state_dict() | {"scale": 2.0**40})
    first = learner(update, 0.01)
    assert_close(model.state_dict(), exact.state_dict(), rtol=0, atol=0)
    assert learner.scaler.get_scale() == 2.0**39
    learner.scaler.update(1024.0)
    learner(update, 0.01)
    make_learner(exact, Recipe(), torch.float32)(update, 0)
    assert (gradients(model) - gradients(exact)).norm() < 0.05 * gradients(exact).norm()
    assert [learner(update, 0.01) for _ in range(10)][-1] < first - 0.3


@pytest.mark.parametrize(
    ("recipe", "dtype"),
    [
        (Recipe(), torch.bfloat16),
        (Recipe(), torch.float16),
        (Recipe(optimizer="muon", r_drop=1), torch.bfloat16),
    ],
)
def test_a_step_never_reads_a_value(monkeypatch, recipe, dtype):
    monkeypatch.setattr(scale, "training_kernel", lambda device: fused)
    update = one_update(random_pairs(12), 60)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        batches = [Batch(*map(mode.from_tensor, batch)) for batch in update.batches]
        learner = make_learner(tiny_model(dropout=0.1), recipe, dtype)
        for _ in range(2):
            loss = learner(update._replace(batches=batches), 0.01)
        with pytest.raises(DataDependentOutputException):  # the trap is armed
            loss.item()


@pytest.mark.parametrize("changes", [{}, {"learned_positions": True}, {"positions": 2}])
def test_a_step_leaves_no_tensor_on_another_device(changes):
    model = tiny_model(dropout=0.1, **changes).to("meta")
    learner = Learner(Objective(model, 0.1, 1.0), [paper_adam(model.parameters())], torch.float32)
    assert learner(one_update(random_pairs(12), 60), 0.01).is_meta
    assert all(parameter.grad.is_meta for parameter in model.parameters())


def test_prefetching_keeps_the_order():
    pairs = random_pairs(30)
    plain, ahead = make_updates(pairs, 60, 30, 0), prefetch(make_updates(pairs, 60, 30, 0), False)
    for _ in range(9):
        assert_close(next(plain), next(ahead))


@pytest.mark.parametrize("was_on", [True, False])
def test_cudnn_is_left_out_for_the_call_alone(monkeypatch, was_on):
    seen, cuda = [], torch.backends.cuda

    def failing(*arguments):
        seen.append(cuda.cudnn_sdp_enabled())
        raise MemoryError

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", failing)
    backends = [SDPBackend.MATH] + [SDPBackend.CUDNN_ATTENTION] * was_on
    with sdpa_kernel(backends):
        with pytest.raises(MemoryError):
            fused(torch.ones(1, 1, 1, 3, dtype=torch.bool))(*torch.randn(3, 1, 1, 3, 4))
        assert (seen, cuda.cudnn_sdp_enabled(), cuda.flash_sdp_enabled()) == (
            [False],
            was_on,
            False,
        )


def test_mps_gets_plain_products(monkeypatch):
    monkeypatch.setattr(kernels, "products", lambda mask: "plain")
    assert fused(SimpleNamespace(device=torch.device("mps"))) == "plain"
    assert kernels.training_kernel(torch.device("mps")) is kernels.products
    assert kernels.training_kernel(torch.device("cuda")) is fused


@pytest.mark.parametrize(("processes", "passes"), [(1, 4), (4, 1), (8, 1)])
def test_the_papers_updates_leave_no_remainder(processes, passes):
    lengths = np.random.default_rng(0).integers(3, 120, 20_000)
    side = Sentences(np.full(lengths.sum(), 4), lengths)
    pairs = Pairs(side, side)
    for rows in pairs.epoch(25_000, 0, 0):
        shares = [scale.share_out(pairs, rows, 6250, rank, processes) for rank in range(processes)]
        sizes = [len(batch.source) for batches in shares for batch in batches]
        assert max(map(len, shares)) <= passes
        assert (sum(sizes), max(sizes) - min(sizes) <= 1) == (len(rows), True)
        assert all(b.source.numel() <= 1.05 * 6250 for batches in shares for b in batches)


def test_a_pass_is_as_large_as_the_card_allows():
    config, recipe = resolve("base", {})
    model = Transformer(config)
    small, t4, h100 = (tokens_that_fit(model, recipe, torch.bfloat16, n * 1e9) for n in (2, 15, 79))
    assert 512 == small < 10_000 < t4 < 25_000 < h100
    assert choose_micro_tokens(model, Recipe(micro_tokens=99), torch.float32) == 99


def test_the_memory_of_a_token_is_what_its_layers_keep():
    narrow, wide = (bytes_per_token(tiny_model(d_ff=n), Recipe(), torch.float32) for n in (32, 132))
    assert wide - narrow == 4 * 100 * 4  # four layers keep their ReLU's output, in four bytes


@pytest.mark.parametrize("changes", [{}, {"d_k": 6, "d_v": 10}, {"pre_norm": True}])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_the_step_made_for_cuda_has_the_plain_gradient_and_the_same_weights(changes, dtype):
    plain, update = tiny_model(**changes), one_update(random_pairs(12), 60)
    fast = copy.deepcopy(plain)
    losses = []
    for learner in (
        Learner(Objective(plain, 0.1), [paper_adam(plain.parameters())], dtype),
        make_learner(fast, Recipe(), dtype, "cuda"),
    ):
        learner.scaler = torch.amp.GradScaler("cpu", 256, enabled=dtype == torch.float16)
        losses.append(learner(update, 0))
    error = 1e-5 if dtype == torch.float32 else 0.03
    assert_close(*losses, rtol=error, atol=0)
    assert (gradients(fast) - gradients(plain)).norm() < error * gradients(plain).norm()
    assert_close(fast.state_dict(), plain.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("device_type", ["cpu", "cuda"])
@pytest.mark.parametrize(
    "name", ["self_attention", "self_attention.w_q", "self_attention.w_k", "around_self.dropout"]
)
@pytest.mark.parametrize("how", ["hook", "pre-hook", "backward hook", "forward"])
def test_no_speed_up_passes_over_what_is_attached_to_a_module(device_type, name, how):
    model, calls = tiny_model(), []
    module = model.encoder.layers[0].get_submodule(name)
    forward = module.forward
    {
        "hook": module.register_forward_hook,
        "pre-hook": module.register_forward_pre_hook,
        "backward hook": module.register_full_backward_hook,
        "forward": lambda note: setattr(module, "forward", lambda *x: note() or forward(*x)),
    }[how](lambda *_: calls.append(None))
    make_learner(model, Recipe(), torch.bfloat16, device_type)(one_update(random_pairs(4)), 0)
    assert len(calls) == 1
