"""A reader's own subclass gets all that the paper's model gets."""

import json
import shutil
import sys

import pytest
import torch
from torch import nn
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer.data.batches import Sentences
from annotated_transformer.decoding.beam import length_penalty, n_best
from annotated_transformer.decoding.greedy import greedy_search, next_log_probs
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.architecture.building import build
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.settings import Recipe
from annotated_transformer.training.learning import BOS, EOS, make_batch, smoothed_loss
from tests import variants
from tests.helpers import PAIRS, ROOT, TINY, random_ids, set_flags, tiny_model, write_tsv
from tests.toolkit.test_stored_formats import FIXTURES, SETTINGS
from tests.variants import Gained, Gated, Grouped, Mixture, Odd, QKNorm, Rotary, Spectral

SMALL = TINY | {"d_model": 32, "heads": 4, "lr": 0.01, "precision": "float32"}
SOURCES = [source for source, _ in PAIRS[:6]]
FIXTURE = ROOT / "tests/fixtures/format-2/run"
every_variant = pytest.mark.parametrize(
    "kind", [Rotary, Gated, Grouped, Odd, QKNorm, Gained, Mixture, Spectral]
)
pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")


@every_variant
def test_it_trains_is_saved_reopens_and_searches(tmp_path, kind):
    trained = at.train(PAIRS, tmp_path / "run", steps=70, settings=SMALL, architecture=kind)
    losses = [row["loss"] for row in read_metrics(tmp_path / "run") if "loss" in row]
    assert losses[-1] < losses[0] - 1
    trained.save(tmp_path / "model")
    translator = at.Translator.load(tmp_path / "model", architecture=kind, device="cpu")
    model, subwords = translator.model, translator.subwords
    assert type(model) is kind
    assert translator.translate(SOURCES, 4) == trained.translate(SOURCES, 4)
    assert at.show_attention(translator, SOURCES[0]).weights["decoder"].size(1) == 4

    # The cache, against passes over the whole prefix. A beam of 40 has a kernel of its own.
    source = Sentences.of(subwords.encode(SOURCES)).padded(torch.arange(6).numpy())
    limits = torch.full((6,), 40)
    greedy = [best.ids for (best,) in n_best(model, source, 1, 1, limits=limits)]
    assert greedy == greedy_search(model, source, limits)
    for width in (4, 40):
        for row, found in zip(source, n_best(model, source, 4, width, limits=limits), strict=True):
            for ids, score in found:
                labels = [*ids, EOS][:40]
                with torch.no_grad():
                    target = torch.tensor([[BOS, *labels[:-1]]])
                    log_p = next_log_probs(model, model.decode(target, model.encode(row[None])))
                total = float(log_p[0, range(len(labels)), labels].sum())
                assert score == pytest.approx(total / length_penalty(len(labels), 0.6), abs=1e-3)


@every_variant
def test_it_trains_in_sixteen_bits_and_resumes(tmp_path, kind, capfd):
    settings = TINY | {"precision": "bfloat16", "r_drop": 1}
    for steps in (2, 4):
        model = at.train(
            PAIRS[:40], tmp_path, steps=steps, settings=settings, architecture=kind
        ).model
    assert "Resuming from step 2" in capfd.readouterr().err
    assert kind is not Odd or model.large.item() == 2**40 + 1


@every_variant
@pytest.mark.parametrize("device_type", ["cpu", "cuda"])
def test_the_speed_ups_change_no_loss_and_no_gradient(kind, device_type):
    plain, fast = (build(tiny_model(heads=4).config, 0, kind) for _ in range(2))
    batch = make_batch(random_ids([5, 3]), random_ids([4, 6]))
    logits = plain(batch.source, batch.target).flatten(0, 1)[batch.places]
    (wanted := smoothed_loss(logits, batch.labels, 0.1)).backward()
    found = make_learner(fast, Recipe(), torch.float32, device_type).backward(batch, 1, True)
    ours, theirs = ([p.grad for p in model.parameters()] for model in (fast, plain))
    assert_close((found, ours), (wanted, theirs), rtol=1e-4, atol=1e-4)


def test_a_layer_with_no_bias_can_be_initialised(monkeypatch):
    made = nn.Linear.__init__
    monkeypatch.setattr(nn.Linear, "__init__", lambda self, a, b: made(self, a, b, bias=False))
    assert tiny_model().encoder.layers[0].feed_forward.w_1.bias is None


def test_the_run_of_format_2_opens_and_goes_on(tmp_path):
    """Never regenerate this fixture."""
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    assert json.loads((run / "model.json").read_text())["format"] == 2
    translator = at.Translator.load(run, architecture=Rotary)
    assert translator.translate(["The dog sleeps."]) == ["Der Hund schläft."]
    before = read_metrics(run)
    at.train(FIXTURES / "lab.tsv.gz", run, steps=510, settings=SETTINGS, architecture=Rotary)
    rows = read_metrics(run)
    assert (rows[: len(before)], rows[-1]["step"]) == (before, 510)
    assert rows[-1]["valid_loss"] < before[-1]["valid_loss"] + 0.1


def test_another_class_is_refused_with_the_line_to_type(command, tmp_path):
    line = "--architecture tests.variants:Rotary"
    status, out, error = command("translate", "--model", FIXTURE, "The dog sleeps.")
    assert (status, out, line in error) == (2, "", True)
    assert command("translate", "--model", FIXTURE, "The dog sleeps.", *line.split())[:2] == (
        0,
        "Der Hund schläft.\n",
    )
    with pytest.raises(at.InputError, match=f"as Rotary, not as Grouped. Add {line}"):
        at.Translator.load(FIXTURE, architecture=Grouped)
    with pytest.raises(at.InputError, match="standard Transformer, not as Rotary"):
        at.Translator.load("tatoeba-en-de", architecture=Rotary)

    at.train(PAIRS, tmp_path, steps=1, settings=TINY, architecture=Rotary)
    before = (tmp_path / "run.json").read_bytes()
    for kind in (None, Grouped):
        with pytest.raises(at.InputError, match=f"cannot resume.*{line}"):
            at.train(PAIRS, tmp_path, steps=2, settings=TINY, architecture=kind)
    assert (tmp_path / "run.json").read_bytes() == before


def test_a_class_that_was_edited_is_refused_and_one_that_was_moved_is_not(tmp_path):
    at.Translator.load(FIXTURE, architecture=type("Rotary", (Rotary,), {"__module__": "moved"}))
    edited = type("Rotary", (Rotary,), {"base": 500})
    with pytest.raises(at.InputError, match="does not compute what"):
        at.Translator.load(FIXTURE, architecture=edited)
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    description = json.loads((run / "model.json").read_text())
    del description["architecture"]["fingerprint"]
    (run / "model.json").write_text(json.dumps(description))
    assert at.Translator.load(run, architecture=edited).model.base == 500


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"module": "planted"}, "--architecture planted:Rotary"),
        ({"module": "__main__"}, "define the class and pass architecture=Rotary"),
        ({"module": "a; echo b"}, "is damaged"),
        ({"name": 3}, "is damaged"),
        ({"fingerprint": ["a"]}, "is damaged"),
        ({"fingerprint": [1.0]}, "is damaged"),
    ],
)
def test_opening_a_folder_imports_nothing(tmp_path, monkeypatch, change, message):
    run = shutil.copytree(FIXTURE, tmp_path / "run")
    (run / "planted.py").write_text("")
    monkeypatch.syspath_prepend(run)
    description = json.loads((run / "model.json").read_text())
    description["architecture"] |= change
    (run / "model.json").write_text(json.dumps(description))
    with pytest.raises(at.InputError, match=message):
        at.Translator.load(run)
    assert "planted" not in sys.modules


@pytest.mark.parametrize("to", ["ctranslate2", "marian", "onnx"])
def test_exporters_refuse_it(command, tmp_path, to):
    status, _, error = command("export", "--model", FIXTURE, "--to", to, "--out", tmp_path / "a")
    assert (status, "its own architecture, Rotary" in error) == (2, True)
    assert not (tmp_path / "a").exists()


def test_every_command_takes_a_class_from_a_file(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(variants.__file__, "my_models.py")
    data, own = write_tsv(tmp_path / "a.tsv", PAIRS[:30]), ["--architecture", "my_models:Grouped"]
    train = ["train", data, "--steps", 1, *own]
    assert command(*train, "--out", "run", *set_flags(TINY))[0] == 0
    assert command(*train, "--out", "tuned", "--init", "run")[0] == 0
    by_file = ["--architecture", "my_models.py:Grouped"]
    assert command("attention", "A dog.", "--model", "run", "--out", "a.html", *by_file)[0] == 0
    other = ["--against", FIXTURE, "--architecture", "my_models:Rotary", "--beam", 1]
    assert " against " in command("evaluate", data, "--model", "tuned", *own, *other)[1]
    for given, message in [
        ("Grouped", "takes MODULE:CLASS"),
        ("absent:Grouped", "No module named 'absent'"),
        ("absent.py:Grouped", "no file absent.py"),
        ("my_models:Absent", "no attribute 'Absent'"),
        ("my_models:NoPositions", "a subclass of Transformer"),
    ]:
        status, _, error = command("translate", "a", "--model", "run", "--architecture", given)
        assert (status, message in error) == (2, True)


def test_a_model_that_could_not_be_reopened_is_not_saved(tmp_path):
    subwords = at.Translator.load(FIXTURE, architecture=Rotary).subwords
    patched = tiny_model(vocab_size=len(subwords))
    own = at.Translator.from_model(Rotary(patched.config), subwords)
    own.save(tmp_path / "own")
    assert type(at.Translator.load(tmp_path / "own", architecture=Rotary).model) is Rotary
    assert type(at.train(PAIRS[:30], tmp_path / "tuned", steps=1, init=own).model) is Rotary
    patched.embedding.positions = variants.NoPositions()
    with pytest.raises(at.InputError, match="does not build this model again"):
        at.Translator.from_model(patched, subwords).save(tmp_path / "patched")
    assert not (tmp_path / "patched").exists()


def test_the_papers_model_stays_in_format_1(tmp_path):
    at.train(PAIRS, tmp_path, steps=1, settings=TINY, architecture=Transformer)
    for name in ("model.json", "run.json"):
        assert json.loads((tmp_path / name).read_text())["format"] == 1
