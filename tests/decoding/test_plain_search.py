"""The plain searches of the chapters, against the whole decoder and the fast searches."""

import pytest
import torch
from torch.testing import assert_close

from annotated_transformer.course.exercises import CHECKS
from annotated_transformer.decoding.beam import ask_model, n_best, plain_beam_search
from annotated_transformer.decoding.cache import PlainCache, decode_one
from annotated_transformer.training.learning import EOS
from tests.decoding.test_search import lively_model
from tests.helpers import random_ids


@pytest.mark.parametrize("changes", [{}, {"pre_norm": True}, {"learned_positions": True, "d_k": 3}])
@torch.no_grad()
def test_plain_cached_steps_equal_the_whole_decoder(changes):
    model, source, target = lively_model(**changes), random_ids([6, 3]), random_ids([9, 9])
    memory, caches = model.encode(source), [PlainCache() for _ in model.decoder.layers]
    steps = [decode_one(model, target[:, [t]], t, memory, caches) for t in range(9)]
    assert_close(torch.cat(steps, dim=1), model.decode(target, memory))


@pytest.mark.parametrize(("beam_size", "alpha"), [(1, 0.6), (2, 0.0), (4, 0.6), (6, 2.0)])
@pytest.mark.parametrize("seed", range(4))
def test_the_fast_beam_finds_what_the_plain_one_does(seed, beam_size, alpha):
    """Four tokens can be written, so some hypotheses end and others run into their limit."""
    torch.manual_seed(seed)
    model, limits = lively_model(vocab_size=7), [8, 3, 6]
    source = torch.randint(4, 7, (3, 5))
    found = n_best(model, source, 1, beam_size, alpha, torch.tensor(limits))
    for row, limit, (fast,) in zip(source, limits, found, strict=True):
        next_probs = ask_model(model, row[None], beam_size)
        score, tokens = plain_beam_search(next_probs, EOS, beam_size, alpha, limit)[0]
        assert fast.ids == [token for token in tokens if token != EOS]
        assert fast.score == pytest.approx(score, abs=1e-5)


def test_the_exercise_accepts_the_chapters_rule_for_stopping():
    def my_beam(table, beam_size, alpha):
        _, words = plain_beam_search(table.__getitem__, "EOS", beam_size, alpha, 10)[0]
        return words[:-1]

    CHECKS["my_beam"](my_beam)
