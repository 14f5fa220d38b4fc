"""The printed solutions make a whole Transformer, and a reader can put their own together."""

import math
import re

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from annotated_transformer import Translator
from annotated_transformer.course import Parts
from annotated_transformer.course.exercises import mark
from annotated_transformer.course.exercises.linking import LAYERS, PARTS, STAND_INS
from annotated_transformer.course.exercises.weights import random_weights, weights_of
from annotated_transformer.course.own.search import search_with
from annotated_transformer.decoding.beam import search_all
from annotated_transformer.decoding.greedy import greedy_search
from book.solutions import CHAPTERS, SOLUTIONS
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


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_readers_beam_search_finds_what_the_packages_does(translator, beam_size):
    sources, model = translator.subwords.encode(ENGLISH), translator.model
    for my_beam in (typed(SOLUTIONS["my_beam"])["my_beam"], STAND_INS["my_beam"]):
        found = search_with(my_beam, model, sources, beam_size, 0.6)
        assert found == search_all(model, sources, beam_size)


def test_a_search_that_the_model_never_ends_stops_at_the_limit():
    model = tiny_model()
    model.logits = lambda hidden: torch.arange(9.0).expand(*hidden.shape[:-1], 9).clone()
    assert search_with(STAND_INS["my_beam"], model, [[4, EOS]], 2, 0.6) == [[8] * 52]


def test_a_check_does_not_trust_the_readers_other_functions():
    names = typed(WITH_A_HELPER, "def my_layer_norm(x, w): return x")
    wrong = names["my_layer_norm"]
    assert mark(names["my_encoder_layer"]) == (True, "Correct.")
    assert names["my_layer_norm"] is wrong
    assert "my_multi_head" not in names


@pytest.mark.parametrize("name", sorted(LAYERS))
def test_a_part_is_called_by_the_stand_ins_around_it(name):
    def stop(*_):
        raise InterruptedError

    ids = random_ids([4, 2])
    with pytest.raises(InterruptedError):
        Parts({name: stop}).my_transformer(ids, ids, random_weights())


def test_a_misspelt_part_is_refused():
    with pytest.raises(AttributeError, match="no part called 'my_norm'"):
        Parts({}).replace(my_norm=torch.relu)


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
