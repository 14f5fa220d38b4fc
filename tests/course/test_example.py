"""The running example is what the chapters say it is."""

import torch

from annotated_transformer.course import example


def test_it_translates_its_sentence():
    logits = example.model()(example.ids("the dog sleeps"), example.ids("BOS der Hund schläft"))
    assert example.words(logits.argmax(-1)) == ["der", "Hund", "schläft", "EOS"]


def test_the_numbers_worked_by_hand_are_the_models():
    model = example.model()
    x = model.embedding(example.ids("the dog sleeps"))[0]
    assert x.tolist() == example.X.tolist() == [[2, 1, 0, 1], [1, 3, 0, 1], [1, 0, 2, 1]]
    attention = model.encoder.layers[0].self_attention
    for projection, named, printed in [
        (attention.w_q, example.Q, [[1, 0], [0, 2], [2, -1]]),
        (attention.w_k, example.K, [[1, 0], [3, 0], [0, 2]]),
        (attention.w_v, example.V, [[2, 1], [1, 3], [-1, 2]]),
    ]:
        assert projection(x)[:, :2].tolist() == named.tolist() == printed


def test_making_it_draws_no_random_numbers():
    before = torch.get_rng_state()
    example.model()
    assert torch.equal(torch.get_rng_state(), before)
