"""`--engine ctranslate2` is the same translator, with another search inside."""

import re
import shutil
import sys
from types import SimpleNamespace

import ctranslate2
import pytest

import annotated_transformer as at
from annotated_transformer.toolkit.search import engine
from tests.helpers import PAIRS, ROOT
from tests.simulated_gpu import simulated_gpu
from tests.variants import Rotary

SOURCES = [source for source, _ in PAIRS[:60]]


@pytest.mark.parametrize("alpha", [0, 1])
def test_its_texts_and_scores_are_ours_but_for_rounding(lab_run, alpha):
    ours, theirs = (
        at.Translator.load(lab_run, engine=name, device="cpu").candidates(
            SOURCES, 1, length_penalty=alpha
        )
        for name in ("torch", "ctranslate2")
    )
    same = [(a.score, b.score) for (a,), (b,) in zip(ours, theirs, strict=True) if a.text == b.text]
    assert len(same) >= 57
    assert sum(b for _, b in same) == pytest.approx(sum(a for a, _ in same), rel=0.02)


def test_it_splits_carries_notes_and_refuses_as_ours_does(command):
    lines = ["I am tired. Where is the station? 🙂", "", "12:30", "Привет", "dog " * 2000]
    ours, theirs = (command("translate", *lines, "--engine", e) for e in ("torch", "ctranslate2"))
    assert (theirs[0], theirs[1].splitlines()[:3]) == (2, ours[1].splitlines()[:3])
    assert "line 4: the model has never seen the script" in theirs[2]
    assert "line 5 is longer than the limit" in theirs[2]


def test_it_converts_once_and_again_when_the_model_changes(lab_run, tmp_path, monkeypatch):
    calls, write = [], engine.write_ctranslate2
    monkeypatch.setattr(engine, "write_ctranslate2", lambda *a, **k: calls.append(write(*a, **k)))
    model = shutil.copytree(lab_run, tmp_path / "model")
    for _ in range(2):
        at.Translator.load(model, engine="ctranslate2")
    assert len(calls) == 1
    shutil.copytree(ROOT / "tests/fixtures/format-1/model", model, dirs_exist_ok=True)
    at.Translator.load(model, engine="ctranslate2")
    assert len(calls) == 2
    for file in (tmp_path / "cache").glob("ctranslate2/*/model.bin"):
        file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(at.InputError, match="delete it"):
        at.Translator.load(model, engine="ctranslate2")


def test_what_it_cannot_do_is_refused(lab_run, monkeypatch):
    with pytest.raises(at.InputError, match="does not sample"):
        at.Translator.load(lab_run, engine="ctranslate2").translate(["a"], temperature=1)
    with pytest.raises(at.InputError, match="its own architecture"):
        at.Translator.load(
            ROOT / "tests/fixtures/format-2/run", architecture=Rotary, engine="ctranslate2"
        )
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(at.InputError, match="pip install ctranslate2"):
        at.Translator.load(lab_run, engine="ctranslate2")


def test_without_cudas_libraries_it_translates_on_the_cpu_and_says_so(monkeypatch, capfd):
    on_cpu = ctranslate2.Translator

    def lacking(*arguments, **options):
        raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def opened(folder, device, **options):
        return on_cpu(folder) if device == "cpu" else SimpleNamespace(translate_batch=lacking)

    monkeypatch.setattr(ctranslate2, "Translator", opened)
    with simulated_gpu():
        translator = at.Translator.load("tatoeba-en-de", engine="ctranslate2")
        assert translator.translate(["Where is the station?"]) == ["Wo ist der Bahnhof?"]
    assert re.search(r"libcublas\.so\.12.*translates on the CPU", capfd.readouterr().err)
