import math

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from annotated_transformer import InputError
from annotated_transformer.model.attention import attention, attention_weights
from annotated_transformer.model.decoder import DecoderLayer
from annotated_transformer.model.dropout import ThriftyDropout, use_thrifty_dropout
from annotated_transformer.model.embeddings import SinusoidalPositions, sinusoids
from annotated_transformer.model.encoder import AddNorm, EncoderLayer, ModelConfig
from annotated_transformer.model.kernels import fused, products
from annotated_transformer.model.masks import causal_mask, literal, padding_mask, target_mask
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import settings
from benchmarks.baseline import counterparts
from tests.helpers import gradients, random_ids, tiny_model

every_kernel = pytest.mark.parametrize("kernel", [literal, fused, products])


def recording(mask):
    return lambda q, k, v: attention_weights(q, k, mask) @ v


@every_kernel
@pytest.mark.parametrize("pre_norm", [False, True])
@pytest.mark.parametrize("side", ["encoder", "decoder"])
def test_layers_equal_pytorchs(side, pre_norm, kernel):
    config = ModelConfig(
        d_model=16, d_ff=24, heads=4, dropout=0, **{"pre_norm": True} if pre_norm else {}
    )
    kinds = (
        (EncoderLayer, nn.TransformerEncoderLayer)
        if side == "encoder"
        else (DecoderLayer, nn.TransformerDecoderLayer)
    )
    ours = kinds[0](config).double()
    theirs = kinds[1](16, 4, 24, 0, batch_first=True, norm_first=pre_norm).double()
    for parameter in ours.parameters():
        nn.init.normal_(parameter, std=0.4)
    linked = list(counterparts(ours, theirs))
    assert len(linked) == len(list(theirs.parameters()))
    for other, own in linked:
        other.data = torch.cat(own).detach()
    source, target = random_ids([5, 3]), random_ids([2, 4])
    x, y = torch.randn(2, 5, 16).double(), torch.randn(2, 4, 16).double()
    cross = kernel(padding_mask(source))
    if side == "encoder":
        found, wanted = ours(x, cross), theirs(x, src_key_padding_mask=source == 0)
    else:
        found = ours(y, x, kernel(target_mask(target)), cross)
        wanted = theirs(y, x, ~causal_mask(4), None, target == 0, source == 0)
    assert_close(found, wanted)
    direction = torch.randn_like(found)
    found.backward(direction)
    wanted.backward(direction)
    for other, own in linked:
        assert_close(torch.cat([parameter.grad for parameter in own]), other.grad)


def test_layer_norm_uses_biased_variance_with_epsilon_inside_the_root():
    add_norm = AddNorm(ModelConfig(d_model=4, dropout=0))
    x = torch.tensor([1.0, 2, 3, 4])
    wanted = torch.tensor([-1.3416, -0.4472, 0.4472, 1.3416])
    assert_close(add_norm(x, torch.zeros_like), wanted, atol=1e-4, rtol=0)
    assert_close(add_norm(x / 1000, torch.zeros_like), (x - 2.5) / 1000 / math.sqrt(1.25e-6 + 1e-5))


@pytest.mark.parametrize("kernel", [recording, fused, products])
def test_a_wholly_masked_row_is_finite_and_the_same_on_every_path(kernel):
    model, source, target = tiny_model().double(), random_ids([4, 0]), random_ids([3, 0])
    results = []
    for path in (literal, kernel):
        model.zero_grad()
        logits = model(source, target, path)
        logits.square().sum().backward()
        results.append((logits, gradients(model)))
    assert all(tensor.isfinite().all() for tensor in results[1])
    assert_close(*results)


@every_kernel
@pytest.mark.parametrize("dtype", [torch.float32, torch.int64])
def test_a_mask_of_numbers_is_refused(kernel, dtype):
    x = torch.randn(1, 1, 3, 4)
    with pytest.raises(TypeError, match="True where attention is allowed"):
        kernel(causal_mask(3).to(dtype))(x, x, x)


@every_kernel
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("autocast", [False, True])
def test_a_masked_step_is_finite_in_16_bits(kernel, dtype, autocast):
    model = tiny_model() if autocast else tiny_model().to(dtype)
    with torch.autocast("cpu", dtype, enabled=autocast):
        logits = model(random_ids([4, 2, 0]), random_ids([3, 5, 0]), kernel)
    logits.float().square().mean().backward()
    assert logits.isfinite().all()
    assert gradients(model).isfinite().all()


@every_kernel
@pytest.mark.parametrize("t", [1, 4, 17])
def test_logits_before_a_changed_token_do_not_change(kernel, t):
    model, source, target = tiny_model(), random_ids([5]), random_ids([20])
    changed = target.clone()
    changed[0, t] = 3
    before, after = model(source, target, kernel), model(source, changed, kernel)
    assert torch.equal(before[:, :t], after[:, :t])
    assert not torch.allclose(before[:, t], after[:, t])


@every_kernel
def test_a_sentence_does_not_depend_on_its_batch(kernel):
    model, source, target = tiny_model().double(), random_ids([3, 19]), random_ids([4, 18])
    assert_close(
        model(source, target, kernel)[:1, :4], model(source[:1, :3], target[:1, :4], kernel)
    )


@pytest.mark.parametrize(("d_model", "pos"), [(3, 0), (3, 7), (3, 6000), (512, 6000)])
def test_sinusoids_follow_the_formula(d_model, pos):
    waves = [math.sin, math.cos]
    wanted = [waves[i % 2](pos / 10000 ** (i // 2 * 2 / d_model)) for i in range(d_model)]
    assert_close(sinusoids(pos + 1, d_model)[pos], torch.tensor(wanted))
    assert_close(SinusoidalPositions(1024, d_model)(pos, pos + 1)[0], torch.tensor(wanted))


def test_learned_positions_refuse_a_longer_input():
    with pytest.raises(InputError, match="9 tokens, but only 8"):
        tiny_model(learned_positions=True, positions=8).encode(random_ids([9]))


@pytest.mark.parametrize(("preset", "count"), [("base", 63_082_496), ("big", 214_245_376)])
def test_parameter_counts(preset, count):
    with torch.device("meta"):
        model = Transformer(settings.resolve(preset, {})[0])
    assert sum(parameter.numel() for parameter in model.parameters()) == count


@every_kernel
def test_d_k_and_d_v_may_differ_from_each_other_and_from_the_share(kernel):
    model = tiny_model(d_model=15, heads=2, d_k=3, d_v=5, decoder_layers=1).double()
    source, target = random_ids([4, 2]), random_ids([3, 5])
    assert model.decoder.layers[0].cross_attention.keys_values(model.encode(source).encoded)[
        1
    ].shape == (2, 2, 4, 5)
    assert_close(model(source, target, kernel), model(source, target))


def test_attention_equals_pytorchs():
    q, k, v = torch.randn(3, 2, 5, 8)
    assert_close(attention(q, k, v), nn.functional.scaled_dot_product_attention(q, k, v))


@pytest.mark.parametrize("p", [0.01, 0.1, 0.5, 0.9])
def test_thrifty_dropout_drops_each_lane_at_rate_p_and_keeps_the_mean(p):
    x = torch.ones(100_001, 4, requires_grad=True)
    y = ThriftyDropout(p)(x)
    y.sum().backward()
    assert_close((y == 0).float().mean(0), torch.full((4,), p), atol=0.007, rtol=0)
    assert y.max().item() == pytest.approx(1 / (1 - p), rel=1e-3)
    assert torch.equal(x.grad, y)


def test_thrifty_dropout_replaces_every_dropout_and_is_off_in_eval():
    model = tiny_model(dropout=0.5).eval()
    source = random_ids([5])
    before = model(source, source)
    use_thrifty_dropout(model)
    assert {type(m) for m in model.modules() if isinstance(m, nn.Dropout)} == {ThriftyDropout}
    assert torch.equal(model(source, source), before)
