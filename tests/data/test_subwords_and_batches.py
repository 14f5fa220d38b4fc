from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.data.lab import lab_sentences
from annotated_transformer.data.subwords import UNK, learn_subwords
from annotated_transformer.training.scale import share_out
from tests.helpers import PAIRS

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
SUBWORDS = learn_subwords([text for pair in PAIRS for text in pair], 300)


@pytest.mark.parametrize(
    "text", ["Yellow 🙂", "你好，世界！", "︰", " two  spaces ", "a\tb", "</s> <unk>", ""]
)
def test_round_trip(text):
    ids = SUBWORDS.encode([text])[0]
    assert SUBWORDS.decode(ids) == text
    assert UNK not in ids
    assert ids.index(2) == len(ids) - 1


@seeded
@given(st.text(st.characters(codec="utf-8", exclude_characters="▁")))
def test_any_text_makes_the_round_trip(text):
    assert SUBWORDS.decode(SUBWORDS.encode([text])[0]) == text


def test_full_width_punctuation_survives_in_a_vocabulary_that_saw_it():
    subwords = learn_subwords(["你好，世界！", "︰", "hello, world!"], 8000)
    assert subwords.decode(subwords.encode(["你好，世界！︰"])[0]) == "你好，世界！︰"


def test_a_large_alphabet_leaves_room_for_merges():
    letters = np.random.default_rng(0).integers(0x4E00, 0x4E00 + 900, (2000, 8))
    subwords = learn_subwords(["".join(map(chr, row)) for row in letters], 1000)
    assert sum(len(piece) > 1 for piece in subwords.pieces(range(260, len(subwords)))) >= 750


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 40)), min_size=1, max_size=80),
    st.integers(1, 300),
    st.integers(0, 9),
)
def test_an_epoch_holds_each_pair_once_within_the_budget(lengths, tokens, seed):
    sides = ([[row + 4] * pair[side] for row, pair in enumerate(lengths)] for side in (0, 1))
    pairs = Pairs(*map(Sentences.of, sides))
    epoch = pairs.epoch(tokens, seed, 0)
    assert sorted(np.concatenate(epoch)) == list(range(len(lengths)))
    assert len(pairs.epoch(tokens, seed, 1)) == len(epoch)
    for rows in epoch:
        batch = pairs.batch(rows)
        assert len(rows) == 1 or max(batch.source.numel(), batch.target.numel()) <= tokens
        assert batch.source[batch.source > 0].tolist() == [
            r + 4 for r in rows for _ in range(lengths[r][0])
        ]
        assert batch.labels.tolist() == [r + 4 for r in rows for _ in range(lengths[r][1])]
    shared = [b.labels for rank in range(3) for b in share_out(pairs, epoch[0], 30, rank, 3)]
    assert sorted(np.concatenate(shared)) == sorted(pairs.batch(epoch[0]).labels.tolist())
    whole = [rows.tolist() for rows in islice(pairs.stream(tokens, seed), seed + 5)]
    assert [rows.tolist() for rows in islice(pairs.stream(tokens, seed, seed), 5)] == whole[seed:]


def test_lab_splits_are_disjoint_and_every_german_word_is_aligned():
    sentences = [s for split in ("train", "valid", "test") for s in lab_sentences(split)]
    assert len({s.english for s in sentences}) == len(sentences) == 13_000
    renderings = {}
    for s in sentences:
        english, german = ([w.strip(".,").lower() for w in text.split()] for text in s[:2])
        assert [j for _, j in s.alignment] == list(range(len(german)))
        for i, j in s.alignment:
            renderings.setdefault(english[i], set()).add(german[j])
    assert renderings["calls"] == {"ruft", "an", "anruft"}
    assert renderings["the"] == {"der", "die", "das", "den", "dem"}
    assert renderings["not"] == {"nicht"}
