"""Training a language model from random weights, and using it."""

import json
import math
import random
import shutil
import signal
import subprocess
from types import SimpleNamespace

import psutil
import pytest
import torch
import transformers
from torch.nn import functional as F

import annotated_transformer as at
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.llama import Llama
from annotated_transformer.toolkit.runs import checkpoints, sizes, tokens
from annotated_transformer.toolkit.runs.learner import make_optimisers
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.runs.run_folder import read_run
from annotated_transformer.toolkit.settings import Recipe
from annotated_transformer.toolkit.views.dashboard import Dashboard
from tests.helpers import PROGRAM, ROOT, TEXT, TINY_LM, same_weights
from tests.toolkit.runs.test_resume import at_step


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    (path := tmp_path_factory.mktemp("text") / "a.txt").write_text(TEXT)
    return path


def train(text, out, steps=60, **changes):
    return at.train(text, out, task="lm", steps=steps, settings=TINY_LM | changes, device="cpu")


@pytest.fixture(scope="module")
def run(text, tmp_path_factory):
    train(text, folder := tmp_path_factory.mktemp("run"))
    return folder


def test_it_learns_and_its_scores_are_the_plain_ones(run, tmp_path):
    model, sample = at.load_pretrained(run), "The dog sleeps.\n"
    (tmp_path / "b.txt").write_text(sample)
    ids = torch.tensor([0, *model.encode(sample)])
    nats = float(F.cross_entropy(model.network(ids[None, :-1])[0], ids[1:], reduction="sum"))
    found = at.evaluate(model, tmp_path / "b.txt")
    assert found.perplexity == pytest.approx(math.exp(nats / (len(ids) - 1)), rel=1e-4)
    assert found.bits_per_character == pytest.approx(nats / math.log(2) / len(sample), rel=1e-4)
    assert read_metrics(run)[-1]["valid_loss"] < 0.8 * math.log(300)
    assert at.plot_curves(run).axes[2].get_ylabel() == "validation bits per character"


def test_the_validation_text_is_not_learnt_from(tmp_path):
    (text := tmp_path / "a.txt").write_text(TEXT + "qzqzqzqz" * 30 + TEXT)
    model = train(text, tmp_path / "run", steps=1)
    assert len(model.encode("qzqz")) == 4
    train_part, held = (tokens.open_part(tmp_path / "run", part) for part in ("train", "valid"))
    _, before, after = model.decode(train_part.ids).split(tokens.END)
    assert "qz" not in before + after
    assert before + model.decode(held.ids[1:]) + after == text.read_text()


def test_the_tokenizer_loses_nothing(run):
    tokenizer, chance = at.load_pretrained(run).tokenizer, random.Random(0)
    signs = [*"aB \t\n\r\n狗é\u0301🙂\0\u200b▁Ġ'9_.", "    ", "<|endoftext|>", "\ufffd", " n't"]
    texts = ["".join(chance.choices(signs, k=chance.randrange(60))) for _ in range(300)]
    each = tokenizer.encode_all(texts)
    assert [tokenizer.decode(ids) for ids in each] == texts
    streamed = ["".join(tokenizer.pieces([], ids)) for ids in each]
    assert [s.replace("\ufffd", "") for s in streamed] == [t.replace("\ufffd", "") for t in texts]


def test_a_stopped_run_ends_as_an_unbroken_one(text, run, tmp_path, monkeypatch):
    at_step(monkeypatch, 25, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(text, tmp_path)
    assert at.load_pretrained(tmp_path).generate("The", 3)
    shutil.rmtree(tmp_path / "prepared")
    train(text, tmp_path)
    assert same_weights(tmp_path, run)
    (other := tmp_path / "b.txt").write_text(TEXT[1:])
    with pytest.raises(at.InputError, match=r"another run: the training data was .* characters"):
        train(other, tmp_path)
    with pytest.raises(at.InputError, match="holds another run"):
        at.train("lab", tmp_path, steps=1)
    assert same_weights(tmp_path, run)


def test_minutes_pick_a_size_which_a_longer_run_keeps(text, tmp_path, monkeypatch):
    widths = [sizes.preset_for(work, 10**9).settings["d_model"] for work in (0.1, 3, 40, 10**5)]
    assert widths == sorted(set(widths))
    assert sizes.preset_for(10**5, 5000).settings["d_model"] == widths[0]
    assert sizes.preset_for(40, 10**6).settings["dropout"] > 0
    assert sizes.preset_for(40, 10**9).settings["dropout"] == 0
    at.train(text, tmp_path, task="lm", minutes=0.002)
    before, step = read_run(tmp_path), checkpoints.step_of(checkpoints.saved(tmp_path)[-1])
    monkeypatch.setattr(sizes, "_LADDER", [(0, 0, sizes._LADDER[2][2])])
    at.train(text, tmp_path, task="lm", steps=step + 1)
    assert read_run(tmp_path)["settings"] == before["settings"]


def test_the_rows_of_tokens_that_the_text_lacks_do_not_run_off():
    model = Llama(ModelConfig(20, 1, d_model=8, d_ff=8, heads=2), groups=2)
    optimiser = make_optimisers(model, Recipe(optimizer="muon"), torch.float32, "cpu")[-1]
    before = model.tokens.weight.detach().clone()
    model.tokens.weight.grad = torch.full_like(before, 1e-7)  # about what such a token gets
    optimiser.step()
    assert 0 < (model.tokens.weight - before).abs().max() < 0.02 * optimiser.defaults["lr"]


def test_a_short_text_is_not_read_for_all_the_minutes(text, tmp_path):
    at.train(text, tmp_path, task="lm", minutes=999, settings=TINY_LM | {"batch_tokens": 9999})
    assert read_metrics(tmp_path)[-1]["epoch"] == 60


def test_it_writes_past_its_context_from_the_latter_half(run):
    model = at.load_pretrained(run)
    ids = model.encode("The dog")
    whole = list(ids)
    for _ in range(60):
        ids = ids[-8:] if len(ids) == 16 else ids
        ids = [*ids, int(model.network(torch.tensor([ids]))[0, -1].argmax())]
        whole.append(ids[-1])
    assert "The dog" + model.generate("The dog", 60) == model.decode(whole)
    assert model.generate("", 9, seed=1) == model.generate("", 9, seed=1, temperature=1) != ""


def test_the_commands(run, text, command, tmp_path):
    model = at.load_pretrained(run)
    status, out, _ = command("generate", "--model", run, "--max-tokens=30", "--seed=2", "A cat")
    assert (status, out[:8]) == (0, f"A cat{model.generate('A cat', 30, seed=2)}"[:8])
    scores = json.loads(command("evaluate", text, "--model", run, "--json")[1])
    assert (scores["characters"], scores["loss"]) == (len(TEXT), at.evaluate(model, text).loss)
    assert command("attention", "A cat", "--model", run, "--out", tmp_path / "a.html")[0] == 0
    assert command("export", "--model", run, "--to=transformers", "--out", tmp_path / "hf")[0] == 0
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "hf")
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "hf")
    ids = tokenizer(sample := " A cat .\n\t狗", return_tensors="pt").input_ids
    assert (ids[0].tolist(), tokenizer.decode(ids[0])) == (model.encode(sample), sample)
    assert (theirs(ids).logits[0] - model.logits(sample)).abs().max() < 1e-3
    for words, message in [
        (["translate", "a", "--model", run], "use generate or chat"),
        (["chat", "--model", run], "no chat template"),
        (["evaluate", text, "--model", run, "--beam=2"], "--beam is for a translator"),
        (["export", "--model", run, "--to=onnx", "--out", tmp_path / "x"], "--to transformers"),
        (["generate", "--model", ROOT / "tests/fixtures/format-1/model"], "a translator's"),
        (["train", text, "--out", tmp_path / "x"], "--task lm"),
    ]:
        status, _, error = command(*words)
        assert (status, message in error) == (2, True), error


def test_generate_streams_and_stops_at_ctrl_c(run):
    words = [
        *PROGRAM,
        "generate",
        "The",
        "--model",
        run,
        "--max-tokens=999999999",
        "--temperature=0",
    ]
    with subprocess.Popen(words, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert len(child.stdout.read(50)) == 50
        child.send_signal(signal.SIGINT)
        assert (child.communicate(timeout=60)[1], child.returncode) == (b"", 130)


def test_the_display_shows_samples_and_changes_nothing(text, run, tmp_path, monkeypatch):
    shown = []
    monkeypatch.setattr("annotated_transformer.toolkit.runs.train.in_notebook", lambda: True)
    monkeypatch.setattr(Dashboard, "_show", lambda self: shown.append(self._html()))
    at.train(text, tmp_path, task="lm", steps=60, settings=TINY_LM, sample="<b>", device="cpu")
    assert all(words in shown[-1] for words in ("&lt;b&gt;", "Step 60", "bits per character"))
    assert same_weights(tmp_path, run)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"r_drop": 1}}, "r_drop is a setting of translators"),
        ({"settings": {"lora": 8}}, "name one with --init"),
        ({"settings": {"d_model": 18, "heads": 2}}, "make it even"),
        ({"settings": {"vocab_size": 99}}, "at least 257"),
        ({"settings": {"d_model": 2**20}}, "not fit in memory"),
        ({"preset": "base"}, "the preset base is for a translator"),
        ({"task": "chat"}, "task is translate or lm"),
    ],
)
def test_a_bad_run_is_refused_and_leaves_nothing(text, tmp_path, options, message):
    with pytest.raises(at.InputError, match=message):
        at.train(text, tmp_path / "run", **{"task": "lm", "steps": 1} | options)
    assert not (tmp_path / "run").exists()


def test_too_little_text_or_memory_is_refused(text, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text(TEXT[:1999])
    with pytest.raises(at.InputError, match="1,999 characters, is too little to learn from"):
        train(tmp_path / "a.txt", tmp_path / "run")
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2e6))
    with pytest.raises(at.InputError, match=r"room for \d+ tokens at once, and an example has 999"):
        train(text, tmp_path / "run", max_length=999)
    assert not checkpoints.saved(tmp_path / "run")
