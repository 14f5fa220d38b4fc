"""A model's weights as the exercises take them: plain tensors, named as in the paper."""

from types import SimpleNamespace as Weights
from typing import Any

import torch
from torch import nn

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer


def _maps(**maps: nn.Linear) -> Weights:
    """`nn.Linear` computes x @ weight.T + bias, so the paper's W is the transpose of its weight."""
    matrices = {f"W_{name}": linear.weight.detach().T.clone() for name, linear in maps.items()}
    biases = {f"b_{name}": linear.bias.detach().clone() for name, linear in maps.items()}
    return Weights(**matrices, **biases)


def _attention(module: Any) -> Weights:
    w = _maps(Q=module.w_q, K=module.w_k, V=module.w_v, O=module.w_o)
    w.heads = module.heads
    return w


def _layer(layer: Any) -> Weights:
    w = Weights(self_attention=_attention(layer.self_attention))
    wrappers = [layer.around_self, layer.around_feed]
    if hasattr(layer, "cross_attention"):
        w.cross_attention = _attention(layer.cross_attention)
        wrappers.insert(1, layer.around_cross)
    w.feed_forward = _maps(**{"1": layer.feed_forward.w_1, "2": layer.feed_forward.w_2})
    for i, wrapper in enumerate(wrappers, start=1):
        gamma, beta = (p.detach().clone() for p in (wrapper.norm.weight, wrapper.norm.bias))
        setattr(w, f"norm_{i}", Weights(gamma=gamma, beta=beta))
    return w


def weights_of(model: Transformer) -> Weights:
    """Copies of all the weights of `model`, which must be built as the paper describes."""
    if model.config.pre_norm or model.config.learned_positions:
        raise ValueError("the exercises build the paper's model: post-norm, with sinusoids")
    return Weights(
        table=model.embedding.weight.detach().clone(),
        encoder=[_layer(layer) for layer in model.encoder.layers],
        decoder=[_layer(layer) for layer in model.decoder.layers],
    )


def random_weights() -> Weights:
    """Two layers a side, 12 wide with 3 heads. No bias is 0 and no γ is 1, so each one shows."""
    config = ModelConfig(20, encoder_layers=2, decoder_layers=2, d_model=12, d_ff=20, heads=3)
    model = Transformer(config).requires_grad_(False)
    for parameter in model.parameters():
        parameter.add_(0.2 * torch.randn_like(parameter))
    return weights_of(model)


def changed(w: Weights, **changes: Any) -> Weights:
    return Weights(**vars(w) | changes)
