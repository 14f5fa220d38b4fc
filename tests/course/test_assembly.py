"""The printed solutions make a whole Transformer, and a reader can put their own together."""

import math
import re

import matplotlib.pyplot as plt
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from annotated_transformer import Translator
from annotated_transformer.course.exercises import verdict
from annotated_transformer.course.exercises.assembly import PARTS, assemble, gather
from annotated_transformer.course.exercises.linking import STAND_INS
from annotated_transformer.course.exercises.weights import random_weights, weights_of
from annotated_transformer.decoding.greedy import greedy_search
from tests.course.printed import CHAPTERS, NOTEBOOKS, SOLUTIONS
from tests.helpers import ROOT, random_ids, tiny_model

BOS, EOS = 1, 2
ENGLISH = ["The dog sleeps.", "We were tired because we had worked all day.", "Where is my key?"]
WITH_A_HELPER = """
def add_and_norm(x, change, w, *, share=1):
    return my_layer_norm(x + share * change, w)

def my_encoder_layer(x, mask, w):
    x = add_and_norm(x, my_multi_head(x, x, mask, w.self_attention), w.norm_1)
    return add_and_norm(x, my_feed_forward(x, w.feed_forward), w.norm_2)
"""


def typed(*codes):
    """A notebook's variables after `codes`. It has nothing of the package, and cannot import."""
    builtins = {name: value for name, value in __builtins__.items() if name != "__import__"}
    names = {"__builtins__": builtins, "math": math, "torch": torch, "BOS": BOS, "EOS": EOS}
    for code in codes:
        exec(code, names)
    return names


@pytest.fixture(scope="module")
def translator():
    return Translator.load("tatoeba-en-de", device="cpu")


@torch.no_grad()
def test_the_solutions_alone_give_the_shipped_models_logits_and_translations(translator):
    model, names = translator.model, typed(*(SOLUTIONS[name] for name in PARTS))
    w = weights_of(model)

    def own(source, target):
        return names["my_transformer"](source, target, w)

    rows = [torch.tensor(ids) for ids in translator.subwords.encode(ENGLISH)]
    source = pad_sequence(rows, batch_first=True)
    written = greedy_search(model, source)
    target = pad_sequence([torch.tensor([BOS, *ids]) for ids in written], batch_first=True)
    assert (source == 0).any() and (target == 0).any()
    torch.testing.assert_close(own(source, target), model(source, target), atol=1e-4, rtol=0)
    assert [names["my_greedy"](own, row[None], 50) for row in rows] == written


def test_the_chapter_runs_with_every_answer_pasted_in(capsys, tmp_path):
    names = {}
    for i, cell in enumerate(NOTEBOOKS["19_your_own"]):
        code = "".join(cell["source"])
        if code == "# Your functions go here.":
            code = "\n".join(SOLUTIONS[name] for name in reversed(PARTS))
        if cell["cell_type"] == "code":
            (path := tmp_path / f"{i}.py").write_text(
                code, "utf-8"
            )  # the chapter prints its source
            exec(compile(code, path, "exec"), names)
    plt.close("all")
    assert f"Yours: {len(PARTS)} of {len(PARTS)} parts." in capsys.readouterr().out
    assert min(names["differences"].values()) > 0.001 > names["largest_difference"](names["own"])


def test_a_check_does_not_trust_the_readers_other_functions():
    names = typed(WITH_A_HELPER, "def my_layer_norm(x, w): return x")
    wrong = names["my_layer_norm"]
    assert verdict(names["my_encoder_layer"]) == "Correct."
    assert names["my_layer_norm"] is wrong
    assert "my_multi_head" not in names


def test_only_an_answer_that_passes_becomes_a_part(capsys):
    names = typed(WITH_A_HELPER, "def my_layer_norm(x, w): return x")
    parts = gather(names | {"my_embed": STAND_INS["my_embed"]})
    assert [name for name in PARTS if parts[name] is not STAND_INS[name]] == ["my_encoder_layer"]
    said = " ".join(capsys.readouterr().out.split())
    assert "my_embed stand-in, which you imported" in said
    assert "my_layer_norm stand-in, in the place of yours. Not yet" in said


@pytest.mark.parametrize("name", [name for name in PARTS if name != "my_greedy"])
def test_a_part_is_called_by_the_stand_ins_around_it(name):
    def stop(*_):
        raise InterruptedError

    ids = random_ids([4, 2])
    with pytest.raises(InterruptedError):
        assemble({name: stop}).my_transformer(ids, ids, random_weights())


def test_a_misspelt_part_is_refused():
    with pytest.raises(ValueError, match="no part called 'my_norm'"):
        assemble({"my_norm": torch.relu})


@pytest.mark.parametrize("setting", ["pre_norm", "learned_positions"])
def test_weights_of_another_architecture_are_refused(setting):
    with pytest.raises(ValueError, match="post-norm, with sinusoids"):
        weights_of(tiny_model(**{setting: True}))


def test_the_course_lists_its_chapters_exercises_with_the_parts_in_bold():
    course = (ROOT / "docs/course.md").read_text("utf-8")
    for chapter, line in re.findall(r"^- \[.*?\]\(../nbs/(\w+).ipynb\)(.*)", course, re.MULTILINE):
        checked = re.findall(r"^check\((\w+)\)", CHAPTERS[chapter], re.MULTILINE)
        assert sorted(re.findall(r"`(\w+)`", line)) == sorted(checked)
    assert sorted(re.findall(r"\*\*`(\w+)`\*\*", course)) == sorted(PARTS)
