from itertools import product

import pytest
import torch
from torch.testing import assert_close

from annotated_transformer.decoding.beam import beam_search, search_all, top_k
from annotated_transformer.decoding.cache import Stepper
from annotated_transformer.decoding.greedy import greedy_search, length_limits
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import literal
from tests.helpers import random_ids, random_sentences, tiny_model


def lively_model(**changes):
    """Random weights that do more than echo the last token, as fresh ones do."""
    model = tiny_model(**changes).double().eval()
    for name, parameter in model.named_parameters():
        if parameter.dim() == 2 and "embedding" not in name:
            parameter.data *= 4
    return model


@pytest.mark.parametrize("kernel", [literal, fused, products])
@pytest.mark.parametrize("changes", [{}, {"pre_norm": True}, {"learned_positions": True, "d_k": 3}])
def test_cached_steps_equal_the_whole_decoder(kernel, changes):
    model, source, target = lively_model(**changes), random_ids([6, 3]), random_ids([40, 40])
    with torch.no_grad():
        step = Stepper(model, source, kernel)
        steps = [step(target[:, [t]], torch.ones(2, 1, t + 1, dtype=torch.bool)) for t in range(40)]
        assert_close(torch.cat(steps, dim=1), model.decode(target, model.encode(source)))


@pytest.mark.parametrize("seed", range(4))
def test_a_beam_of_one_with_the_cache_equals_greedy_without(seed):
    torch.manual_seed(seed)
    model, source = lively_model(), random_ids([7, 2, 5, 9, 3, 4])
    assert beam_search(model, source, 1) == greedy_search(model, source)


def exhaustive(model, source, limit, alpha):
    def merit(tokens):
        logits = model(source[None], torch.tensor([[1, *tokens[:-1]]]))[0]
        logits[:, [0, 1, 3]] = -torch.inf
        log_p = logits.log_softmax(-1)[range(len(tokens)), list(tokens)].sum()
        return log_p / ((5 + len(tokens)) / 6) ** alpha

    words = range(4, model.config.vocab_size)
    ended = [(*start, 2) for n in range(limit) for start in product(words, repeat=n)]
    return [
        token for token in max([*ended, *product(words, repeat=limit)], key=merit) if token != 2
    ]


@pytest.mark.parametrize("alpha", [0.0, 0.6, 3.0])
@torch.no_grad()
def test_a_wide_beam_equals_exhaustive_search(alpha):
    beats_greedy = 0
    for seed in range(5):
        torch.manual_seed(seed)
        model, source = lively_model(vocab_size=7, encoder_layers=1), random_ids([5, 3, 4], 7)
        limits = torch.tensor([4, 2, 3])
        wanted = [
            exhaustive(model, row, int(n), alpha) for row, n in zip(source, limits, strict=True)
        ]
        assert beam_search(model, source, 4**4, alpha, limits) == wanted
        beats_greedy += wanted != greedy_search(model, source, limits)
    assert beats_greedy


def test_batches_of_1_and_of_30_give_the_same_in_order():
    model, sources = lively_model(), random_sentences(torch.randint(2, 9, (30,)).tolist())
    alone = [beam_search(model, torch.tensor([source]), 3, 2.0)[0] for source in sources]
    assert len({len(found) for found in alone}) > 2
    assert search_all(model, sources, 3, 2.0) == alone


@pytest.mark.parametrize("columns", [5, 4000, 4099])
@pytest.mark.parametrize("k", [1, 4])
def test_top_k_in_two_stages_equals_topk(columns, k):
    x = torch.randn(40, columns, dtype=torch.float64)
    x[0, -1] = x[1, 0] = 9
    x[2, :5] += 9  # the best all lie in one group
    assert_close(top_k(x, k), tuple(x.topk(k)))


def test_length_limits():
    assert length_limits(tiny_model(), random_ids([3, 80])).tolist() == [53, 160]
    learned = tiny_model(learned_positions=True, positions=60)
    assert length_limits(learned, random_ids([3, 40])).tolist() == [53, 60]
