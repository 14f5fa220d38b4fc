"""Several translations, their probabilities, and sampling."""

import math
from collections import Counter
from itertools import product

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.cli import streaming
from annotated_transformer.data.subwords import learn_subwords
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS
from tests.helpers import tiny_model

WORDS, LIMIT = ["cat", "dog", "fox"], 4
pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")


@pytest.fixture
def three_words():
    """A translator that knows three words, and every text that it can write, with its log P."""
    subwords = learn_subwords([" ".join(WORDS)] * 20, 400)
    words = [token for token, _ in subwords.encode(WORDS)]

    class ThreeWords(Transformer):
        def logits(self, hidden):
            ruled_out = torch.full((len(subwords),), -math.inf)
            ruled_out[[*words, EOS]] = 0
            return 0.5 * super().logits(hidden) + ruled_out

    config = tiny_model(vocab_size=len(subwords), learned_positions=True, positions=LIMIT).config
    model, source = ThreeWords(config).eval(), torch.tensor(subwords.encode(["dog cat"]))
    every = {}
    for length in range(LIMIT + 1):
        for ids in product(words, repeat=length):
            labels = [*ids, EOS][:LIMIT]
            log_p = model(source, torch.tensor([[BOS, *labels[:-1]]]))[0].detach().log_softmax(-1)
            every[subwords.decode(ids)] = (
                float(log_p[range(len(labels)), labels].sum()),
                len(labels),
            )
    return at.Translator.from_model(model, subwords), every


@pytest.fixture(scope="module")
def german():
    return at.Translator.load("tatoeba-en-de", device="cpu")


@pytest.mark.parametrize("alpha", [0, 0.6, 2])
@pytest.mark.parametrize("n", [5, 30, 200])
def test_a_wide_beam_is_brute_force_and_agrees_with_log_probs(three_words, n, alpha):
    translator, every = three_words
    scores = {text: p / ((5 + size) / 6) ** alpha for text, (p, size) in every.items()}
    (found,) = translator.candidates(["dog cat"], n, beam_size=256, length_penalty=alpha)
    assert [text for text, _ in found] == sorted(scores, key=scores.get, reverse=True)[:n]
    assert [score for _, score in found] == pytest.approx([scores[t] for t, _ in found], abs=1e-4)

    ended = [one for one in found if len(one.text.split()) < LIMIT]  # the rest have no EOS
    scored = translator.log_probs(["dog cat"] * len(ended), [text for text, _ in ended])
    assert ended
    for (text, score), (tokens, log_probs) in zip(ended, scored, strict=True):
        assert tokens == [*(f"▁{word}" for word in text.split()), "</s>"]
        assert sum(log_probs) / ((5 + len(tokens)) / 6) ** alpha == pytest.approx(score, abs=1e-4)


def test_samples_come_as_often_as_they_are_likely(three_words):
    translator, every = three_words
    counts = Counter(translator.translate(["dog cat"] * 4000, temperature=1, seed=1))
    assert counts.keys() <= every.keys()
    for text, (log_p, _) in every.items():
        expected = 4000 * math.exp(log_p)
        assert abs(counts[text] - expected) < 4 * math.sqrt(expected) + 2


def test_a_seed_repeats_and_the_extremes_are_greedy(german):
    lines = ["I like to read in the garden."] * 8
    drawn = german.translate(lines, temperature=1, seed=1)
    assert len(set(drawn)) > 1
    assert german.translate(lines[:3], temperature=1, seed=1) == drawn[:3]
    assert german.translate(lines, temperature=1, seed=2) != drawn
    assert german.translate(lines, temperature=2) != german.translate(lines, temperature=2)
    for options in ({"temperature": 0}, {"temperature": 1e-4}, {"top_p": 1e-9}):
        assert german.translate(lines, **options) == german.translate(lines, 1)
    assert "\ufffd" not in "".join(german.translate(lines[:2], temperature=100, seed=1))


def test_the_command_samples_as_python_does_however_its_lines_arrive(german, command, monkeypatch):
    monkeypatch.setattr(streaming, "_FIRST", 2)
    lines = ["I like to read. So do you."] * 5
    out = command("translate", *lines, "--temperature", 0.9, "--top-p", 0.95, "--seed", 7)[1]
    assert out.splitlines() == german.translate(lines, temperature=0.9, top_p=0.95, seed=7)


def test_a_line_has_the_best_of_its_sentences_together(german, command):
    first, second = "Where do you live?", "Write to tom@example.com."
    a, b, both, blank = german.candidates([first, second, f"{first} {second}", ""], n=3)
    joined = sorted(((x.score + y.score, f"{x.text} {y.text}") for x in a for y in b), reverse=True)
    assert [text for text, _ in both] == [text for _, text in joined[:3]]
    assert [score for _, score in both] == pytest.approx(
        [score for score, _ in joined[:3]], abs=1e-4
    )
    assert all("tom@example.com" in text for text, _ in both)
    assert (len({text for text, _ in a}), blank) == (3, [("", 0)])

    rows = [
        row.split("\t") for row in command("translate", "", first, "--n-best", 3)[1].splitlines()
    ]
    assert [(n, text) for n, _, text in rows] == [("1", ""), *(("2", text) for text, _ in a)]
    assert [float(row[1]) for row in rows[1:]] == pytest.approx([s for _, s in a], abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--n-best 0", "from 1 to 256"),
        ("--n-best 257", "from 1 to 256"),
        ("--temperature -1", "from 0 to 100"),
        ("--temperature nan", "must be a number"),
        ("--top-p 0", "above 0"),
        ("--top-p 90", "at most 1"),
        ("--seed 1", "a seed is for sampling"),
        ("--top-p 0.9 --seed -1", "seed must be"),
        ("--temperature 1 --beam 4", "one kind of option"),
        ("--temperature 1 --n-best 2", "one kind of option"),
    ],
)
def test_options_that_make_no_sense_are_refused(command, flags, message):
    status, out, error = command("translate", "A dog.", *flags.split())
    assert (status, out, message in error) == (2, "", True)


@pytest.mark.parametrize(
    ("texts", "translations", "message"),
    [
        ("A dog.", "Ein Hund.", "takes a list"),
        (["A dog."], [], "not 0 for 1"),
        (["A dog."], [None], "translation 1 is not a string"),
        (["A dog."], ["Hund " * 2000], "translation 1 is longer"),
    ],
)
def test_log_probs_names_what_is_wrong(german, texts, translations, message):
    with pytest.raises(at.InputError, match=message):
        german.log_probs(texts, translations)
