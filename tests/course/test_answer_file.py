"""`check` keeps right answers in the reader's file, and loses nothing that is there."""

import sys
from types import SimpleNamespace

import pytest
import torch

from annotated_transformer import InputError
from annotated_transformer.course import answers, check
from annotated_transformer.course.own import file
from book.solutions import SOLUTIONS
from tests.course.test_exercises import answer, typed

EMBED = SOLUTIONS["my_embed"]
WITH_HELPERS = """
import torch.nn.functional as F
from math import sqrt
HALF = 0.5
root = lambda n: sqrt(n) * HALF * 2

class Scale:
    def of(self, table):
        return root(table.size(1))

@torch.enable_grad()
def my_embed(ids, table):
    return F.embedding(ids, table) * Scale().of(table)  # 乘以根号
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my_answers.py"


@pytest.fixture
def checked(capsys):
    def run(code, name="my_embed"):
        capsys.readouterr()
        check(typed("import math, torch\n" + code, {"__name__": "__main__"})[name])
        return capsys.readouterr().out

    return run


def test_every_printed_answer_is_kept_with_what_it_needs(path, capsys):
    for name, code in SOLUTIONS.items():
        check(answer(name, code))
        assert capsys.readouterr().out == f"Correct.\nKept in {path}.\n"
    answers.status()
    assert f"Done: {len(SOLUTIONS)} of {len(SOLUTIONS)}" in capsys.readouterr().out


def test_the_file_is_plain_python_with_the_answers_helpers(path, checked):
    assert "Kept" in checked(WITH_HELPERS)
    exec(path.read_text("utf-8"), names := {})
    assert names["my_embed"](torch.tensor([[0]]), torch.ones(1, 9)).tolist() == [[[3.0] * 9]]
    assert "# 乘以根号" in path.read_text("utf-8")


def test_only_a_right_answer_replaces_a_right_one(path, checked):
    checked("def my_embed(ids, table): raise NotImplementedError")
    assert not path.exists()
    checked(EMBED)
    first = path.read_bytes()
    assert checked(EMBED.replace(" * ", " / ")).startswith("Not yet")
    assert path.read_bytes() == first
    checked(WITH_HELPERS)
    assert path.read_text("utf-8").count("def my_embed") == 1 and "F.embedding" in path.read_text()


@pytest.mark.parametrize("edit", ["math.sqrt(d_model)  # why", "7"])
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig"])
def test_an_edit_stays(path, checked, edit, saved_as):
    checked(EMBED)
    text = path.read_text().replace("math.sqrt(d_model)", edit) + "\n# A note of mine\n"
    path.write_text(text, saved_as, newline="\r\n")
    assert "Not kept: you have edited `my_embed`" in checked(EMBED)
    assert "Kept" in checked(SOLUTIONS["my_causal_mask"], "my_causal_mask")
    assert text.split("def ")[1] in path.read_text(saved_as)


def test_a_helper_is_not_replaced_under_another_answer(path, checked):
    checked(
        "def f(n): return n**0.5\ndef my_embed(ids, table): return table[ids] * f(len(table.T))"
    )
    before = path.read_bytes()
    other = "def f(n): return torch.ones(n, n)\ndef my_causal_mask(n): return f(n).tril() > 0"
    assert "`my_embed` would be wrong" in checked(other, "my_causal_mask")
    assert path.read_bytes() == before


def test_what_only_the_notebook_has_is_named(path, checked):
    said = checked("one = torch.ones(())\n" + EMBED.replace("return ", "return one * "))
    assert said.startswith("Correct.\nNot kept: it uses `one`, a Tensor")
    assert not path.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [(b"x = 1\ndef (", "line 2 is not valid"), (b"x = y", "`y` is not"), (b"# \xff\xfe", "UTF-8")],
)
def test_a_broken_file_is_reported_and_left_alone(path, checked, text, words):
    path.write_bytes(text)
    assert words in checked(EMBED)
    assert path.read_bytes() == text
    with pytest.raises(InputError, match=words):
        answers.parts()


def test_a_file_may_check_its_own_answers(path, checked):
    checked(EMBED)
    path.write_text(
        path.read_text() + "from annotated_transformer.course import *\ncheck(my_embed)"
    )
    assert checked(EMBED) == f"Correct.\nKept in {path}.\n"


def test_later_chapters_say_whose_code_runs(path, checked, capsys):
    checked(EMBED)
    checked(SOLUTIONS["my_causal_mask"], "my_causal_mask")
    path.write_text(path.read_text().replace("math.sqrt(d_model)", "7"))
    assert answers.get("my_embed")(torch.tensor([[0]]), torch.ones(1, 2)).tolist() == [[[7, 7]]]
    assert answers.get("my_input")(torch.tensor([[0]]), torch.ones(1, 2)).tolist() == [[[7, 8]]]
    assert answers.parts().changed == ["my_embed"]
    answers.status()
    said = " ".join(capsys.readouterr().out.split())
    for words in (
        f"my_embed: yours, from {path} my_input: the book's stand-in",
        "my_embed yours, changed from the paper's",
        "my_causal_mask yours my_masked_attention stand-in",
        "· make_vocabulary ~ my_embed*",
        "✓ my_causal_mask*",
        "Done: 1 of",
    ):
        assert words in said


@pytest.mark.parametrize("allowed", [True, False])
def test_in_colab_the_file_is_on_drive(tmp_path, monkeypatch, checked, allowed):
    def mount(place):
        if not allowed:
            raise RuntimeError("refused")
        drive.mkdir(parents=True)

    monkeypatch.delenv(file.VARIABLE)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(file, "_DRIVE", drive := tmp_path / "drive/MyDrive")
    colab = SimpleNamespace(drive=SimpleNamespace(mount=mount))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    file._ask_for_drive.cache_clear()
    assert ("will be lost" in checked(EMBED)) != allowed
    assert ((drive if allowed else tmp_path / "home") / "my-transformer/my_answers.py").is_file()
