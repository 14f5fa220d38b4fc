"""A model's weights as the exercises take them: plain tensors, named as in the paper."""

from dataclasses import replace
from types import SimpleNamespace as Weights
from typing import Any

import torch
from torch import nn

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer

_SMALL = ModelConfig(20, encoder_layers=2, decoder_layers=2, d_model=12, d_ff=20, heads=3)


def _maps(**maps: nn.Linear) -> Weights:
    """`nn.Linear` computes x @ weight.T + bias, so the paper's W is the transpose of its weight."""
    matrices = {f"W_{name}": linear.weight.T for name, linear in maps.items()}
    biases = {f"b_{name}": linear.bias for name, linear in maps.items()}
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
        setattr(w, f"norm_{i}", Weights(gamma=wrapper.norm.weight, beta=wrapper.norm.bias))
    return w


def weights_of(model: Transformer) -> Weights:
    """The weights of `model`, under the exercises' names. They are its own, and no copies."""
    if model.config.pre_norm or model.config.learned_positions:
        raise ValueError("the exercises build the paper's model: post-norm, with sinusoids")
    return Weights(
        table=model.embedding.weight,
        encoder=[_layer(layer) for layer in model.encoder.layers],
        decoder=[_layer(layer) for layer in model.decoder.layers],
    )


def random_weights(config: ModelConfig = _SMALL, gradients: bool = False) -> Weights:
    """No bias is 0 and no γ is 1, so each one shows."""
    model = Transformer(replace(config, positions=1)).requires_grad_(gradients)
    for parameter in model.parameters():
        parameter.data += 0.7 / config.d_model**0.5 * torch.randn_like(parameter)
    return weights_of(model)


def changed(w: Weights, **changes: Any) -> Weights:
    return Weights(**vars(w) | changes)
