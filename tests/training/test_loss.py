import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from annotated_transformer.training.chunked_loss import chunked_loss, smoothed_criterion
from annotated_transformer.training.learning import make_batch, smoothed_loss
from annotated_transformer.training.r_drop import r_drop_criterion
from annotated_transformer.training.scale import Objective
from tests.helpers import gradients, random_ids, tiny_model


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("lengths", [[4, 4], [4, 3], [0, 0]])
def test_both_losses_equal_cross_entropy_with_no_one_and_only_padding(lengths, smoothing):
    model, source = tiny_model().double(), random_ids([3, 5])
    labels = random_ids([*lengths, 4])[:2]
    batch = make_batch(source, labels)

    def pytorchs():
        logits = model(source, batch.target).transpose(1, 2)
        return F.cross_entropy(
            logits, labels, ignore_index=0, reduction="sum", label_smoothing=smoothing
        )

    results = []
    for loss in (
        pytorchs,
        lambda: smoothed_loss(model(source, batch.target), labels, smoothing),
        lambda: Objective(model, smoothing)(batch),
    ):
        model.zero_grad()
        value = loss()
        value.backward()
        results.append((value, gradients(model)))
    assert results[0][0].isfinite()
    assert_close(results[1], results[0])
    assert_close(results[2], results[0])


@pytest.mark.parametrize("rows", [1, 3, 100])
def test_chunked_r_drop_equals_autograd(rows):
    hidden = torch.randn(2, 10, 8, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(30, 8, dtype=torch.float64, requires_grad=True)
    labels = torch.randint(30, (10,))
    first, second = (hidden @ weight.T).log_softmax(-1)
    wanted = sum(
        F.cross_entropy(a, labels, reduction="sum", label_smoothing=0.1)
        + 0.7 * F.kl_div(a, b, reduction="sum", log_target=True)
        for a, b in [(first, second), (second, first)]
    )
    found = chunked_loss(hidden, weight, labels, r_drop_criterion(0.1, 0.7), rows)
    assert_close(found, wanted)
    assert_close(*(torch.autograd.grad(3 * loss, [hidden, weight]) for loss in (found, wanted)))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_chunked_loss_in_16_bits_is_close_to_float32(dtype):
    hidden = torch.randn(64, 32, requires_grad=True)
    weight = (torch.randn(2000, 32) / 2).requires_grad_()
    labels = torch.randint(2000, (64,))
    wanted = F.cross_entropy(hidden @ weight.T, labels, reduction="sum", label_smoothing=0.1)
    with torch.autocast("cpu", dtype):
        found = chunked_loss(hidden, weight, labels, smoothed_criterion(0.1), 16)
    assert_close(found, wanted, rtol=2e-3, atol=0)
    for a, b in zip(
        *(torch.autograd.grad(x, [hidden, weight]) for x in (found, wanted)), strict=True
    ):
        assert (a - b).norm() < 0.02 * b.norm()


def test_the_target_is_shifted_right():
    batch = make_batch(torch.tensor([[9, 2], [8, 2]]), torch.tensor([[5, 6, 2], [7, 2, 0]]))
    assert batch.target.tolist() == [[1, 5, 6], [1, 7, 0]]
    assert batch.places.tolist() == [0, 1, 2, 3, 4]
    assert batch.labels.tolist() == [5, 6, 2, 7, 2]
