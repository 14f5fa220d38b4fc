import torch

from annotated_transformer.today.experts import MixtureOfExperts


def test_the_sparse_layer_has_the_dense_sums_output_and_gradients():
    layer, x = MixtureOfExperts(6, 5, experts=7, k=3).double(), torch.randn(2, 4, 6).double()
    scores = layer.router(x)
    gates = scores.where(scores.argsort().argsort() >= 4, -torch.inf).softmax(-1)
    dense = sum(gates[..., [i]] * expert(x) for i, expert in enumerate(layer.experts))
    found, wanted = (
        (y, torch.autograd.grad(y.square().sum(), [*layer.parameters()])) for y in (layer(x), dense)
    )
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(layer.load, (gates > 0).sum((0, 1)) / 24)


def test_the_imbalance_is_the_number_of_experts_over_those_in_use():
    layer = MixtureOfExperts(4, 5, experts=4, k=2)
    layer.router.load_state_dict({"weight": 50 * torch.eye(4), "bias": torch.zeros(4)})
    for rows, wanted in [([[1.0, 1, 0, 0], [0, 0, 1, 1]], 1.0), ([[1.0, 1, 0, 0]] * 2, 2.0)]:
        layer(torch.tensor(rows))
        torch.testing.assert_close(layer.imbalance, torch.tensor(wanted))
