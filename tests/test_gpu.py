"""`pytest -m gpu`. It needs only the package's own dependencies and pytest."""

import copy
import signal
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer.course.operators import counting
from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import literal
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.runs.learner import choose_micro_tokens, make_learner
from annotated_transformer.toolkit.settings import Recipe, resolve
from annotated_transformer.training.precision import choose_precision
from annotated_transformer.training.scale import Learner, make_updates, prefetch
from tests import variants
from tests.helpers import (
    PAIRS,
    ROOT,
    TEXT,
    TINY,
    TINY_LM,
    gradients,
    random_ids,
    random_pairs,
    set_flags,
    tiny_model,
)

pytestmark = pytest.mark.gpu
SETTINGS = {"layers": 2, "d_model": 64, "batch_tokens": 1024, "warmup": 20, "lr": 0.008}


@pytest.fixture(autouse=True)
def device(request):
    name = request.config.getoption("--device")
    if name == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")
    return name


@pytest.fixture
def cuda(device):
    if device != "cuda":
        pytest.skip("cannot be rehearsed on a CPU")


@pytest.fixture(params=["float32", "float16", "bfloat16"])
def precision(request, device):
    if request.param != "float32" and device == "cpu":
        pytest.skip("is rehearsed in float32 alone")
    if request.param == "bfloat16" and torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this card has no bfloat16")
    return request.param


@pytest.mark.parametrize("kernel", [literal, fused, products])
def test_every_kernel_equals_the_cpu_even_on_an_empty_row(kernel, precision, device):
    model, source, target = tiny_model(), random_ids([7, 3, 0]), random_ids([5, 19, 0])
    wanted = model(source, target)
    with torch.autocast(device, getattr(torch, precision), enabled=precision != "float32"):
        found = model.to(device)(source.to(device), target.to(device), kernel)
    found.float().square().mean().backward()
    assert_close(found.float().cpu(), wanted, rtol=0, atol=1e-3 if precision == "float32" else 0.15)
    assert gradients(model).isfinite().all()


def test_a_step_has_the_cpus_gradient(precision, device):
    model, update = tiny_model(), next(make_updates(random_pairs(40), 9999, 100, 0))
    moved = copy.deepcopy(model).to(device)
    make_learner(model, Recipe(), torch.float32)(update, 0)
    learner = make_learner(moved, Recipe(), getattr(torch, precision), "cuda")
    for _ in range(8):  # the loss scale may have to come down first
        learner(update, 0)
    assert (gradients(moved).cpu() - gradients(model)).norm() < 0.1 * gradients(model).norm()


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_step_does_not_wait_for_the_device(cuda, precision, optimizer):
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


def test_the_fused_kernel_is_not_cudnns(precision, device):
    model, ids = tiny_model(d_model=128).to(device), random_ids([7, 3]).to(device)
    mixed = torch.autocast(device, getattr(torch, precision), enabled=precision != "float32")
    with counting() as counts, mixed:
        model(ids, ids, fused)
    (name,) = (name for name in counts if "scaled_dot_product" in name)
    assert "cudnn" not in name


def test_a_pass_of_the_chosen_size_fits_in_memory(cuda):
    config, recipe = resolve("base", {"batch_tokens": 1_000_000})
    model, dtype = Transformer(config).cuda(), choose_precision(torch.device("cuda"))
    tokens = choose_micro_tokens(model, recipe, dtype)
    side = Sentences.of([[4] * 40] * (tokens // 40))
    update = next(make_updates(Pairs(side, side), tokens, tokens, 0))
    learner = make_learner(model, recipe, dtype)
    torch.cuda.reset_peak_memory_stats()
    assert all(learner(update, 1e-4).isfinite() for _ in range(2))
    assert (
        torch.cuda.max_memory_allocated() > 0.25 * torch.cuda.mem_get_info()[1]
    )  # nor is it timid


def test_a_stopped_run_resumes_learns_and_translates_on_the_cpu(
    tmp_path, monkeypatch, precision, device
):
    learn, calls = Learner.__call__, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 100:
            signal.raise_signal(signal.SIGINT)
        return learn(*arguments)

    monkeypatch.setattr(Learner, "__call__", interrupted)
    run = {"steps": 600, "device": device, "settings": SETTINGS | {"precision": precision}}
    with pytest.raises(KeyboardInterrupt):
        at.train("lab", tmp_path, **run)
    bleu = at.evaluate(at.train("lab", tmp_path, **run), "lab:test").bleu
    assert len(calls) == 600
    assert bleu > 80
    assert at.evaluate(
        at.Translator.load(tmp_path, device="cpu"), "lab:test"
    ).bleu == pytest.approx(bleu, abs=0.5)


@pytest.mark.parametrize("name", ["Rotary", "QKNorm", "Gained", "Mixture", "Spectral"])
def test_an_own_architecture_trains_and_reopens_on_the_cpu(tmp_path, device, name):
    kind, texts = getattr(variants, name), list(zip(*PAIRS[:9], strict=True))
    trained = at.train(PAIRS, tmp_path, steps=20, settings=TINY, device=device, architecture=kind)
    reopened = at.Translator.load(tmp_path, device="cpu", architecture=kind)
    for ours, theirs in zip(trained.log_probs(*texts), reopened.log_probs(*texts), strict=True):
        assert ours.log_probs == pytest.approx(theirs.log_probs, abs=1e-3)


def test_the_engine_translates_whichever_cuda_it_was_built_for(device):
    pytest.importorskip("ctranslate2")
    translator = at.Translator.load("tatoeba-en-de", device=device, engine="ctranslate2")
    assert translator.translate(["Where is the station?"]) == ["Wo ist der Bahnhof?"]


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_two_gpus(cuda, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "-m"]
    arguments = ["train", "lab", "--out", tmp_path, "--steps", "600", *set_flags(SETTINGS)]
    subprocess.run([*launcher, "annotated_transformer", *arguments], cwd=ROOT, check=True)
    assert at.evaluate(at.Translator.load(tmp_path), "lab:test").bleu > 80


def test_a_language_model_learns_is_adapted_and_opens_on_the_cpu(tmp_path, precision, device):
    (text := tmp_path / "a.txt").write_text(TEXT)
    run = {"task": "lm", "steps": 60, "device": device}
    first = at.train(text, tmp_path / "a", settings=TINY_LM | {"precision": precision}, **run)
    settings = {"precision": precision, "lora": 2, "lr": 0.003}
    tuned = at.train(text, tmp_path / "b", init=tmp_path / "a", settings=settings, **run)
    on_cpu = at.load_pretrained(tmp_path / "b", device="cpu")
    before, after, same = (at.evaluate(model, text).loss for model in (first, tuned, on_cpu))
    assert after < before < 4.5  # a blind guess has 5.7
    assert same == pytest.approx(after, abs=0.01)
    assert tuned.generate("The", 40, seed=1)
