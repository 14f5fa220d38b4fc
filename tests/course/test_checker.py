"""The checker, on answers that are right in unusual ways or wrong in quiet ones."""

import re

import pytest
from torch import nn

from annotated_transformer.course.exercises import guarding, mark, stand_ins
from annotated_transformer.course.own.parts import Parts
from annotated_transformer.model.attention import attention
from annotated_transformer.toolkit import i18n
from book.solutions import SOLUTIONS
from tests.course.test_exercises import marked

HEAD_BY_HEAD = """
def my_multi_head(x, context, mask, w):
    q, k, v = x @ w.W_Q + w.b_Q, context @ w.W_K + w.b_K, context @ w.W_V + w.b_V
    each = zip(*(t.chunk(w.heads, dim=-1) for t in (q, k, v)))
    return torch.cat([my_masked_attention(*head, mask) for head in each], -1) @ w.W_O + w.b_O
"""
IN_STEPS_OF_TWO = """
def my_sinusoids(length, d_model):
    angle = torch.arange(length)[:, None] / 10000 ** (2 * torch.arange(0, d_model, 2) / d_model)
    return torch.stack([angle.sin(), angle.cos()], dim=-1).flatten(1)
"""
THROUGH_DATA = """
def my_layer_norm(x, w):
    norm = nn.LayerNorm(x.size(-1))
    norm.weight.data, norm.bias.data = w.gamma, w.beta
    return norm(x)
"""
SOFTMAX = "return scores.softmax(dim=-1) @ v"
IN_PLACE = "scores -= scores.amax(-1, True); scores.exp_(); scores /= scores.sum(-1, True)"
CLIPPED = "(found & wanted).total() / found.total()"


def changed(name, old, new):
    assert old in SOLUTIONS[name]
    return name, SOLUTIONS[name].replace(old, new)


SCALED = "scores = q @ k.mT / math.sqrt(k.size(-1))"
RIGHT = [
    (*changed("my_attention", SCALED, "q /= k.size(-1) ** 0.5; scores = q @ k.mT"), "`q` in place"),
    (*changed("my_masked_attention", SCALED, "q /= k.size(-1) ** 0.5; scores = q @ k.mT"), "`q`"),
    (
        *changed(
            "tempered", "return (logits / temperature)", "logits /= temperature; return logits"
        ),
        "`logits` in place",
    ),
    (*changed("my_masked_attention", "-math.inf", "-1e9"), ""),
    (*changed("my_layer_norm", "(centred * centred).mean(", "x.var(correction=0, "), ""),
    (*changed("my_beam", " and len(finished) < beam_size", ""), ""),
    (*changed("my_input", "my_embed(ids, table)", "table[ids] * d_model**0.5"), "call `my_embed`"),
    ("my_multi_head", HEAD_BY_HEAD.replace(", mask) for", ", mask.squeeze(1)) for"), "my_split"),
    ("my_sinusoids", IN_STEPS_OF_TWO.replace("2 * torch", "torch"), ""),
    ("my_encode", "@torch.enable_grad()\n" + SOLUTIONS["my_encode"], ""),
]
WRONG = [
    # Once taken for right.
    (*changed("my_attention", "return weights", "v *= 0; return weights"), "0 times what"),
    (*changed("my_masked_attention", "k.size(-1)", "k.size(-2)"), "not the number of keys"),
    (*changed("my_masked_attention", "k.size(-1)", "16"), "my_masked_attention(tensor("),
    (
        *changed("word_precision", CLIPPED, "min(2, (found & wanted).total()) / found.total()"),
        "for",
    ),
    (
        *changed("word_precision", "(found & wanted).total()", "sum(wanted[w] for w in found)"),
        "for",
    ),
    (*changed("word_precision", "(found & wanted).total()", "(found & wanted).total() % 3"), "for"),
    (*changed("padding_share", "max(batch)", "batch[-1]"), "padding_share(["),
    (*changed("my_encode", "return x", "return x.squeeze(0)"), "an axis is missing"),
    (*changed("my_causal_mask", "arange(length)", "arange(100)[:length]"), "(100, 100)"),
    # Right numbers, which would not train.
    (*changed("my_sinusoids", "return table", "return table.double()"), "torch.float64"),
    (
        *changed(
            "my_encoder_layer",
            "x = my_layer_norm(x + gathered",
            "x += gathered; x = my_layer_norm(x",
        ),
        "backward pass fails",
    ),
    (*changed("my_masked_attention", SOFTMAX, f"{IN_PLACE}; return scores @ v"), "backward pass"),
    (
        *changed(
            "my_masked_attention", SOFTMAX, "e = scores.exp(); return e / e.sum(-1, True) @ v"
        ),
        "not stable",
    ),
    (*changed("my_masked_attention", "~mask", "mask.logical_not_()"), "`mask` in place"),
    (
        *changed("my_feed_forward", "return hidden", "return torch.tensor(hidden.numpy())"),
        "no gradient",
    ),
    ("my_layer_norm", THROUGH_DATA, "some of the gradient is lost"),
    # They never end.
    (*changed("merge", "i += size", "i += 0"), "does not end"),
    (*changed("merge", "i += size", "merged += merged"), "does not end"),
    (*changed("my_beam", "        beam = []\n", "        continue\n"), "does not end"),
    (
        "merge",
        "def merge(p, a, b):\n  while 1:\n    try: a += ''\n    except Exception: 0",
        "not end",
    ),
    ("merge", "def merge(pieces, a, b): return merge(pieces, a, b)", "does not end"),
    # Once a bare number, shape or exception.
    ("my_sinusoids", IN_STEPS_OF_TWO, "the exponent is doubled"),
    (*changed("my_layer_norm", "1e-5", "1e-6"), "ε is about 1e-06"),
    (*changed("my_layer_norm", "1e-5", "1e-3"), "ε is about 1e-03"),
    (*changed("my_layer_norm", "1e-5", "1e-12"), "far too small"),
    (
        *changed("my_transformer", "hidden @ w.table.T", "(hidden @ w.table.T).log_softmax(-1)"),
        "log-prob",
    ),
    (*changed("my_feed_forward", "w.W_1", "w.W1"), "no `W1`; their names are `W_1`"),
    (*changed("my_attention", "k.mT", "k.T"), "`.mT` swaps only"),
    ("my_multi_head", HEAD_BY_HEAD, "the mask has an axis for the heads"),
    (*changed("my_embed", "math.", "maths."), "`maths` is not defined"),
    (*changed("my_embed", "(ids, table)", "(ids)"), "must take 2 arguments"),
    (*changed("my_embed", "size(1)", "size(2)"), "that is not there"),
]
pytestmark = pytest.mark.filterwarnings("ignore:The use of `x.T`")


@pytest.mark.parametrize(("name", "code", "note"), RIGHT)
def test_an_unusual_answer_is_right(name, code, note):
    said = marked(name, code)
    assert said.startswith("Correct.") and note in said
    assert (said == "Correct.") == (note == "")


@pytest.mark.parametrize(("name", "code", "words"), WRONG)
def test_a_quiet_fault_is_named_in_both_languages(name, code, words, monkeypatch):
    monkeypatch.setattr(guarding, "_SECONDS", 0.5)
    said = marked(name, code)
    assert said.startswith("Not yet") and words in said
    monkeypatch.setenv(i18n.VARIABLE, "zh")
    prose = re.sub("`.*?`", "", marked(name, code))
    assert re.search("[一-鿿]{4}", prose) and not re.search("[a-z]+ [a-z]+ [a-z]+", prose)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (nn.LayerNorm(4), "plain functions"),
        (nn.LayerNorm, "plain functions"),
        (lambda ids, table: table[ids], "made with `def`"),
        (None, "made with `def`"),
        (stand_ins.my_embed, "the book's own"),
        (Parts({}).my_embed, "the book's own"),
        (attention, "the book's own"),
        (changed, "no exercise called 'changed'"),
    ],
)
def test_what_is_no_answer_is_told_what_is_wanted(given, words):
    found = mark(given)
    assert not found.right and words in found.words
