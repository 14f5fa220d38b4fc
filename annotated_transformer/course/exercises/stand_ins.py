"""The book's versions of the functions that the reader builds, with the same signatures.

They stand in for an answer that is not written yet. Each calls the
earlier ones by name, so `linking.wired` can put a reader's function in the place of any of them.
"""

import math
import sys
from collections.abc import Callable, Mapping
from types import SimpleNamespace as Weights

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.decoding.beam import Tokens, plain_beam_search
from annotated_transformer.model.attention import attention
from annotated_transformer.model.embeddings import sinusoids
from annotated_transformer.model.masks import causal_mask, padding_mask
from annotated_transformer.model.multihead import join_heads, split_heads
from annotated_transformer.training.learning import BOS, EOS, paper_rate, smoothed_loss


def my_embed(ids: Tensor, table: Tensor) -> Tensor:
    return F.embedding(ids, table) * math.sqrt(table.size(1))


def my_sinusoids(length: int, d_model: int) -> Tensor:
    return sinusoids(length, d_model)


def my_input(ids: Tensor, table: Tensor) -> Tensor:
    return my_embed(ids, table) + my_sinusoids(ids.size(1), table.size(1))


def my_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return attention(q, k, v)


def my_padding_mask(ids: Tensor) -> Tensor:
    return padding_mask(ids)


def my_causal_mask(length: int) -> Tensor:
    return causal_mask(length)


def my_masked_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    return attention(q, k, v, mask)


def my_split_heads(x: Tensor, heads: int) -> Tensor:
    return split_heads(x, heads)


def my_multi_head(x: Tensor, context: Tensor, mask: Tensor, w: Weights) -> Tensor:
    q = my_split_heads(x @ w.W_Q + w.b_Q, w.heads)
    k = my_split_heads(context @ w.W_K + w.b_K, w.heads)
    v = my_split_heads(context @ w.W_V + w.b_V, w.heads)
    return F.linear(join_heads(my_masked_attention(q, k, v, mask)), w.W_O.T, w.b_O)


def my_layer_norm(x: Tensor, w: Weights) -> Tensor:
    return F.layer_norm(x, x.shape[-1:], w.gamma, w.beta)


def my_feed_forward(x: Tensor, w: Weights) -> Tensor:
    return F.linear(F.linear(x, w.W_1.T, w.b_1).relu(), w.W_2.T, w.b_2)


def my_encoder_layer(x: Tensor, mask: Tensor, w: Weights) -> Tensor:
    x = my_layer_norm(x + my_multi_head(x, x, mask, w.self_attention), w.norm_1)
    return my_layer_norm(x + my_feed_forward(x, w.feed_forward), w.norm_2)


def my_decoder_layer(
    y: Tensor, encoded: Tensor, target_mask: Tensor, source_mask: Tensor, w: Weights
) -> Tensor:
    y = my_layer_norm(y + my_multi_head(y, y, target_mask, w.self_attention), w.norm_1)
    y = my_layer_norm(y + my_multi_head(y, encoded, source_mask, w.cross_attention), w.norm_2)
    return my_layer_norm(y + my_feed_forward(y, w.feed_forward), w.norm_3)


def my_encode(source: Tensor, w: Weights) -> Tensor:
    x, mask = my_input(source, w.table), my_padding_mask(source)
    for layer in w.encoder:
        x = my_encoder_layer(x, mask, layer)
    return x


def my_decode(target: Tensor, encoded: Tensor, source_mask: Tensor, w: Weights) -> Tensor:
    y = my_input(target, w.table)
    target_mask = my_padding_mask(target) & my_causal_mask(target.size(1))
    for layer in w.decoder:
        y = my_decoder_layer(y, encoded, target_mask, source_mask, layer)
    return y


def my_transformer(source: Tensor, target: Tensor, w: Weights) -> Tensor:
    hidden = my_decode(target, my_encode(source, w), my_padding_mask(source), w)
    logits: Tensor = hidden @ w.table.T
    return logits


def my_loss(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    return smoothed_loss(logits, labels, smoothing)


def my_rate(step: int, d_model: int, warmup: int) -> float:
    return paper_rate(step, d_model, warmup)


def my_greedy(model: Callable[[Tensor, Tensor], Tensor], source: Tensor, limit: int) -> list[int]:
    written: list[int] = []
    while len(written) < limit:
        token = int(model(source, torch.tensor([[BOS, *written]]))[0, -1].argmax())
        if token == EOS:
            break
        written.append(token)
    return written


def my_beam(table: Mapping[Tokens, Mapping[str, float]], beam_size: int, alpha: float) -> list[str]:
    _, winner = plain_beam_search(table.__getitem__, "EOS", beam_size, alpha, sys.maxsize)[0]
    return list(winner[:-1])
