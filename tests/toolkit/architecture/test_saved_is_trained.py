"""A class that could not be reopened as it was trained is refused, as early as that can be seen."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from torch import nn

import annotated_transformer as at
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import model_folder
from annotated_transformer.toolkit.architecture import identity
from annotated_transformer.toolkit.runs import checkpoints
from tests import variants
from tests.helpers import PAIRS, ROOT, TINY, tiny_model

pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")
SETTINGS = TINY | {"precision": "float32"}


def edited(kind, **changes):
    return type(kind.__name__, (kind,), changes)


def train(folder, kind, steps=2, pairs=PAIRS[:60], **settings):
    return at.train(pairs, folder, steps=steps, settings=SETTINGS | settings, architecture=kind)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (variants.Keeps, r"neither trained nor saved: extra\[0\].weight.*nn.ModuleList"),
        (
            variants.keeping(lambda d: {"a": nn.LayerNorm(d)}, lambda extra, x: extra["a"](x)),
            r"extra\['a'\].weight",
        ),
        (
            variants.keeping(lambda d: [nn.Dropout(0.5)], lambda extra, x: extra[0](x)),
            r"eval\(\) does not reach extra\[0\]",
        ),
        (
            variants.keeping(lambda d: torch.randn(d, d), lambda extra, x: x @ extra.to(x)),
            "extra would not be saved",
        ),
        (variants.Counts, "passes would not be saved"),
        (variants.WindowInDecode, "step by step.*a window.*sentences of 256 tokens"),
        (edited(variants.WindowInDecode, window=200), "step by step"),
        (edited(variants.Tabled, rows=32), "IndexError while reading a pair of 64 tokens.*table"),
    ],
)
def test_it_is_refused_before_anything_is_written(tmp_path, kind, message):
    with pytest.raises(at.InputError, match=message):
        train(tmp_path / "run", kind)
    assert not (tmp_path / "run").exists()


def test_harmless_things_in_plain_attributes_are_allowed(tmp_path):
    kind = variants.keeping(
        lambda d: [nn.Tanh(), torch.arange(d) / d], lambda extra, x: extra[0](x) + extra[1].to(x)
    )
    assert type(train(tmp_path, kind).model) is kind


@pytest.mark.parametrize("experts", [4, 64])
def test_idle_experts_pass_the_check(experts):
    at.check_model(edited(variants.Mixture, experts=experts)(tiny_model().config))


def test_a_table_of_positions_must_hold_what_the_run_needs(tmp_path):
    translator = train(tmp_path / "short", variants.Tabled)
    with pytest.raises(at.InputError, match="Tabled raised IndexError while translating"):
        translator.translate(["dog " * 200], split=False)
    long = [(f"{n} {'dog ' * 70}", "Hund") for n in range(40)]
    with pytest.raises(at.InputError, match=r"writing 1\d\d, as this run may need"):
        train(tmp_path / "long", variants.Tabled, pairs=long, vocab_size=400)
    assert not checkpoints.saved(tmp_path / "long")


def test_what_only_the_whole_run_shows_fails_it_and_keeps_the_weights(command, tmp_path):
    kind = edited(variants.Counts, after=8)
    with pytest.raises(at.TrainingError, match=r"passes would not be saved.*weights are kept"):
        train(tmp_path, kind, steps=10, average=1)
    trained = load_file(checkpoints.saved(tmp_path)[-1])
    for name, weight in load_file(tmp_path / "weights.safetensors").items():
        assert weight.equal(trained[f"model/{name}"])
    with pytest.raises(at.InputError, match="not the model that was trained"):
        at.Translator.load(tmp_path, architecture=kind)
    with pytest.raises(at.TrainingError, match="not the model that was trained"):
        train(tmp_path, kind, steps=10, average=1)
    (tmp_path / "mismatch.txt").unlink()
    assert at.Translator.load(tmp_path, architecture=kind).model.passes == 0


def test_the_papers_model_is_reopened_too(tmp_path, monkeypatch):
    serialised = model_folder.serialised
    monkeypatch.setattr(
        model_folder, "serialised", lambda model, dtype: serialised(Transformer(model.config))
    )
    with pytest.raises(at.TrainingError, match="opens as another model than was trained"):
        train(tmp_path, None)


def test_an_edit_between_sittings_is_refused(tmp_path):
    train(tmp_path, variants.EncoderWindow)
    wider = edited(variants.EncoderWindow, window=17)
    noisier = edited(variants.EncoderWindow, dropout=0.15)
    for kind, trial in [(wider, "64 tokens"), (noisier, "training")]:
        with pytest.raises(at.InputError, match=f"cannot resume.*that shows it: {trial}"):
            train(tmp_path, kind, steps=4)
    with pytest.raises(at.InputError, match="does not compute what"):
        at.Translator.load(tmp_path, architecture=wider)
    at.Translator.load(tmp_path, architecture=noisier)  # translation has no dropout
    train(tmp_path, variants.EncoderWindow, steps=4)
    assert checkpoints.step_of(checkpoints.saved(tmp_path)[-1]) == 4


def test_the_stored_trials_of_format_2_still_match(tmp_path):
    """Never regenerate this fixture."""
    folder = ROOT / "tests/fixtures/format-2"
    run = shutil.copytree(folder / "run", tmp_path / "run")
    description = json.loads((run / "model.json").read_text())
    description["trials"] = json.loads((folder / "trials.json").read_text())
    (run / "model.json").write_text(json.dumps(description))
    config = at.Translator.load(run, architecture=variants.Rotary).model.config
    assert description["trials"].keys() < identity.identify(variants.Rotary, config).trials.keys()


def test_a_class_that_fails_in_sixteen_bits_is_trained_in_32(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(
        "annotated_transformer.toolkit.system.device.choose_precision",
        lambda device: torch.bfloat16,
    )
    kind = variants.keeping(lambda d: torch.eye(d), lambda extra, x: x @ extra)
    train(tmp_path, kind, precision="auto")
    assert "Training in float32, since Keeps raised" in capfd.readouterr().err


def test_a_copy_is_independent_of_hooks_on_the_original():
    subwords = at.Translator.load(ROOT / "tests/fixtures/format-1/model").subwords
    model = variants.QKNorm(tiny_model(vocab_size=len(subwords)).config)
    translator = at.Translator.from_model(model, subwords)
    before = translator.log_probs(["The dog."], ["Der Hund."])
    for norm in model.norms:
        norm.weight.data.zero_()
    assert translator.log_probs(["The dog."], ["Der Hund."]) == before
