"""A reader goes from an empty home folder to a translator of their own."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
import torch
from nbclient import NotebookClient

import annotated_transformer as at
from annotated_transformer.cli.architectures import one_class
from annotated_transformer.course import OwnTransformer, Parts, weights_of
from annotated_transformer.course.exercises.linking import PARTS
from annotated_transformer.course.own.answers import CHAPTERS
from annotated_transformer.data.subwords import learn_subwords
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from benchmarks.chapter import shrunk
from book.solutions import CELLS, SOLUTIONS
from tests.helpers import ROOT

TINY = {
    '"multi30k"': '"lab"',
    "4000, 3, 2, d_model=128, d_ff=256": "600, 1, 1, d_model=32, d_ff=64",
    "1024, 800, 12": "256, 150, 1",
    "valid[:100]": "valid[:5]",
    "scores_on(test,": "scores_on(test[:40],",
}
SENTENCE, IDS = "The dog sleeps.", "PAD, BOS, EOS = 0, 1, 2"
FIXTURE = ROOT / "tests/fixtures/format-2/reader"


def run_notebook(cells, folder):
    """All that the cells print, in a kernel of their own."""
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return "".join(output.get("text", "") for cell in notebook.cells for output in cell.outputs)


def run(*words, folder):
    command = [sys.executable, "-m", "annotated_transformer", *map(str, words)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_answers_are_kept_trained_saved_and_edited(tmp_path, monkeypatch):
    monkeypatch.delenv("ANNOTATED_TRANSFORMER_ANSWERS")
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    home.mkdir()
    said = ""
    for chapter, names in CHAPTERS.items():
        cells = ["import math, torch\nfrom annotated_transformer.course import check\n" + IDS]
        for name in (name for name in names if name in PARTS and name != "my_split_heads"):
            cells += [CELLS[name], f"{SOLUTIONS[name]}\ncheck({name})"]
        if len(cells) > 1:
            (folder := tmp_path / chapter).mkdir()
            said += run_notebook(cells, folder)
    path = "~/my-transformer/my_answers.py".replace("/", os.sep)
    assert said.count(f"Correct.\nKept in {path}") == len(PARTS) - 1
    assert f"my_multi_head: yours, from {path}" in said and "stand-in" not in said

    def capstone(name):
        (folder := tmp_path / name).mkdir()
        cells = [code for code, _ in shrunk("20_translator", TINY)]
        ask = f"print('it says', translate(final, [{SENTENCE!r}])[0], '/', scores.bleu > 15)"
        said = run_notebook([*cells, ask], folder)
        (model,) = folder.glob("runs/*")
        return " ".join(said.split()), model

    said, model = capstone("plain")
    assert "my_split_heads stand-in" in said and f"Yours: {len(PARTS) - 1} of" in said
    assert json.loads((model / "model.json").read_bytes())["format"] == 1
    translation = run("translate", "--model", model, "--raw", SENTENCE, folder=home).stdout.strip()
    assert f"it says {translation} / True" in said
    assert (
        run("export", "--model", model, "--to", "marian", "--out", "m", folder=home).returncode == 0
    )

    file = home / "my-transformer/my_answers.py"
    plain = file.read_text()
    file.write_text(
        plain.replace("(x @ w.W_1 + w.b_1).relu()", "torch.nn.functional.gelu(x @ w.W_1 + w.b_1)")
    )
    said, model = capstone("gelu")
    assert "my_feed_forward yours, changed" in said
    file.write_text(plain)  # the folder no longer depends on it
    flags = ["--model", model, "--architecture", f"{model / 'architecture.py'}:MyTransformer"]
    assert f"--architecture {flags[3]}" in run("translate", *flags[:2], "x", folder=home).stderr
    translation = run("translate", *flags, "--raw", SENTENCE, folder=home).stdout.strip()
    assert f"it says {translation} / True" in said
    (home / "test.tsv").write_text(f"{SENTENCE}\t{translation}\n", "utf-8")
    assert "chrF 100" in run("evaluate", "test.tsv", *flags, "--raw", folder=home).stdout

    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "architecture", raising=False)
    saved = at.Translator.load(model, device="cpu", architecture=one_class(flags[3:])).model
    paper, ids = Transformer(saved.config).eval(), torch.tensor([[5, 300, 400, 2]])
    paper.load_state_dict(saved.state_dict())
    assert not saved(ids, ids).allclose(paper(ids, ids), atol=0.01)
    for layer in [*paper.encoder.layers, *paper.decoder.layers]:
        net = layer.feed_forward
        net.forward = lambda x, net=net: net.w_2(torch.nn.functional.gelu(net.w_1(x)))
    torch.testing.assert_close(saved(ids, ids), paper(ids, ids), atol=1e-4, rtol=0)


def test_a_readers_folder_of_an_earlier_release_opens(command, monkeypatch):
    """Never regenerate it: its code uses the names that `course` has made public."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "architecture", raising=False)
    flags = ["--model", FIXTURE, "--architecture", f"{FIXTURE / 'architecture.py'}:MyTransformer"]
    assert command("translate", *flags, SENTENCE)[:2] == (0, "Der Hund schläft.\n")


class Mine(OwnTransformer):
    parts = Parts({})

    def forward(self, source, target):
        return self.parts.my_transformer(source, target, weights_of(self))


def test_a_change_that_would_not_be_saved_is_refused(tmp_path):
    subwords = learn_subwords(["a b c"], 1)
    model = Mine(ModelConfig(len(subwords), 1, 1, d_model=8, d_ff=8, heads=2))
    model.parts = Mine.parts.replace(my_feed_forward=lambda x, w: x)
    with pytest.raises(at.InputError):
        model.save(tmp_path / "model", subwords)
    assert not (tmp_path / "model").exists()


def test_an_edit_that_sees_the_future_is_refused_before_training():
    model = Mine(ModelConfig(20, 1, 1, d_model=8, d_ff=8, heads=2))
    model.check()
    model.parts = Mine.parts.replace(my_causal_mask=lambda n: torch.ones(n, n, dtype=torch.bool))
    with pytest.raises(at.InputError, match="see later ones"):
        model.check()
