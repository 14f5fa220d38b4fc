"""`pytest -m gpu`. It needs only the package's own dependencies and pytest."""

import copy
import signal
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer._run.session import make_learner
from annotated_transformer._settings import Recipe
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import literal
from annotated_transformer.training.scale import Learner, make_updates, prefetch
from tests.helpers import ROOT, gradients, random_ids, random_pairs, set_flags, tiny_model

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]
SETTINGS = {"layers": 2, "d_model": 64, "batch_tokens": 1024, "warmup": 20, "lr": 0.008}


@pytest.fixture(params=["float32", "float16", "bfloat16"])
def precision(request):
    if request.param == "bfloat16" and torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this card has no bfloat16")
    return request.param


@pytest.mark.parametrize("kernel", [literal, fused, products])
def test_every_kernel_equals_the_cpu_even_on_an_empty_row(kernel, precision):
    model, source, target = tiny_model(), random_ids([7, 3, 0]), random_ids([5, 19, 0])
    wanted = model(source, target)
    with torch.autocast("cuda", getattr(torch, precision), enabled=precision != "float32"):
        found = model.cuda()(source.cuda(), target.cuda(), kernel)
    found.float().square().mean().backward()
    assert_close(found.float().cpu(), wanted, rtol=0, atol=1e-3 if precision == "float32" else 0.15)
    assert gradients(model).isfinite().all()


def test_a_step_has_the_cpus_gradient(precision):
    model, update = tiny_model(), next(make_updates(random_pairs(40), 9999, 100, 0))
    moved = copy.deepcopy(model).cuda()
    make_learner(model, Recipe(), torch.float32)(update, 0)
    learner = make_learner(moved, Recipe(), getattr(torch, precision))
    for _ in range(8):  # the loss scale may have to come down first
        learner(update, 0)
    assert (gradients(moved).cpu() - gradients(model)).norm() < 0.1 * gradients(model).norm()


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_step_does_not_wait_for_the_device(precision, optimizer):
    if (precision, optimizer) == ("float16", "muon"):
        pytest.skip("the loss scaler must ask whether to step, once an update")
    learner = make_learner(
        tiny_model(dropout=0.1).cuda(),
        Recipe(optimizer=optimizer, r_drop=1),
        getattr(torch, precision),
    )
    updates = prefetch(make_updates(random_pairs(99), 200, 100, 0), pin=True)
    learner(next(updates), 1e-3)
    update = next(updates)
    assert all(tensor.is_pinned() for tensor in update.batches[0])
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = learner(update, 1e-3)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


def test_a_stopped_run_resumes_learns_and_translates_on_the_cpu(tmp_path, monkeypatch, precision):
    learn, calls = Learner.__call__, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 100:
            signal.raise_signal(signal.SIGINT)
        return learn(*arguments)

    monkeypatch.setattr(Learner, "__call__", interrupted)
    run = {"steps": 600, "device": "cuda", "settings": SETTINGS | {"precision": precision}}
    with pytest.raises(KeyboardInterrupt):
        at.train("lab", tmp_path, **run)
    bleu = at.evaluate(at.train("lab", tmp_path, **run), "lab:test").bleu
    assert len(calls) == 600
    assert bleu > 80
    assert at.evaluate(
        at.Translator.load(tmp_path, device="cpu"), "lab:test"
    ).bleu == pytest.approx(bleu, abs=0.5)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus(tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "-m"]
    arguments = ["train", "lab", "--out", tmp_path, "--steps", "600", *set_flags(SETTINGS)]
    subprocess.run([*launcher, "annotated_transformer", *arguments], cwd=ROOT, check=True)
    assert at.evaluate(at.Translator.load(tmp_path), "lab:test").bleu > 80
