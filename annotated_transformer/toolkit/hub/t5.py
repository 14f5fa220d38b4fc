"""T5's settings and weights. Its ids are ours less 1, so its tables get a row in front."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import torch
from torch import Tensor

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.llama import GatedFeedForward
from annotated_transformer.today.t5 import T5
from .checkpoint import Checkpoint, Named
from .config import HubConfig

CLASSES = ("T5ForConditionalGeneration", "T5WithLMHeadModel", "T5Model")
UNUSED = r"(en|de)coder\.embed_tokens\.weight|.*EncDecAttention\.relative_attention_bias\.weight"
_Kind = TypeVar("_Kind", bound=T5)


def _is_gated(settings: HubConfig) -> bool:
    gated: bool = settings.one_of("feed_forward_proj", "relu", "gated-gelu") != "relu"
    settings.one_of("is_gated_act", gated)
    settings.one_of("dense_act_fn", "gelu_new" if gated else "relu")
    return gated


def build_as(kind: type[_Kind], settings: HubConfig) -> _Kind:
    settings.ignore("dropout_rate n_positions tie_word_embeddings scale_decoder_outputs")
    for key, value in [("pad_token_id", 0), ("eos_token_id", 1), ("decoder_start_token_id", 0)]:
        settings.one_of(key, value)
    settings.one_of("is_encoder_decoder", True)
    depth, d_k = settings.layers("num_layers", 6), settings.size("d_kv", 64)
    config = ModelConfig(
        settings.size("vocab_size", 32128) + 1,
        depth,
        settings.layers("num_decoder_layers", depth),
        d_model=settings.size("d_model", 512),
        d_ff=settings.size("d_ff", 2048),
        heads=settings.size("num_heads", 8),
        d_k=d_k,
        d_v=d_k,
        dropout=0.0,
        learned_positions=True,  # T5 discards its positions, and sinusoids are slow to outline
    )
    if (buckets := settings.size("relative_attention_num_buckets", 32)) < 4:
        raise settings.refuse("relative_attention_num_buckets", "fewer than 4")
    if (farthest := settings.size("relative_attention_max_distance", 128)) <= buckets // 2:
        raise settings.refuse("relative_attention_max_distance", "not above half the buckets")
    model = kind(config, buckets, farthest, settings.number("layer_norm_epsilon", 1e-6))
    model.config = replace(model.config, learned_positions=False)
    if _is_gated(settings):
        activation = settings.activation("dense_act_fn", "gelu_new")
        for layer in (*model.encoder.layers, *model.decoder.layers):
            layer.feed_forward = GatedFeedForward(config.d_model, config.d_ff, activation)
    return model


def build(settings: HubConfig) -> T5:
    return build_as(T5, settings)


def _with_padding_row(table: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(table[:1]), table])


def _tables(model: T5, settings: HubConfig, file: Checkpoint) -> Named:
    """Our embedding multiplies by √d_model. T5's does not, and may divide its logits by that."""
    tied, root = settings.one_of("tie_word_embeddings", True, False), model.config.d_model**0.5
    scaled = settings.one_of("scale_decoder_outputs", tied, not tied)
    table = file.take("shared.weight")
    output = file.output("lm_head.weight", tied, table)
    yield "embedding.weight", (ours := _with_padding_row(table).div_(root))
    if output is table and scaled:
        yield "output.weight", ours
    else:
        yield "output.weight", _with_padding_row(output).div_(root if scaled else 1)


def _names(model: T5) -> Iterator[tuple[str, str, float]]:
    """For each weight but the tables: our name, T5's, and ours over T5's in size."""
    gated = isinstance(model.encoder.layers[0].feed_forward, GatedFeedForward)
    feed = {"w_gate": "wi_0", "w_1": "wi_1"} if gated else {"w_1": "wi"}
    attention = {f"w_{letter}": letter for letter in "qkvo"}
    own = "self_attention", "around_self", "SelfAttention", attention
    cross = "cross_attention", "around_cross", "EncDecAttention", attention
    forward = "feed_forward", "around_feed", "DenseReluDense", feed | {"w_2": "wo"}
    root = model.config.head_sizes()[0] ** 0.5  # our attention divides by it, and T5's does not
    for side, depth, sublayers in [
        ("encoder", model.config.encoder_layers, [own, forward]),
        ("decoder", model.config.decoder_layers, [own, cross, forward]),
    ]:
        yield f"{side}.norm.weight", f"{side}.final_layer_norm.weight", 1
        first = f"{side}.block.0.layer.0.SelfAttention"
        yield f"{side}_bias.table", f"{first}.relative_attention_bias.weight", 1
        for i in range(depth):
            for j, (name, around, their_name, parts) in enumerate(sublayers):
                ours, theirs = f"{side}.layers.{i}.", f"{side}.block.{i}.layer.{j}."
                yield f"{ours}{around}.norm.weight", f"{theirs}layer_norm.weight", 1
                for part, their_part in parts.items():
                    names = (
                        f"{ours}{name}.{part}.weight",
                        f"{theirs}{their_name}.{their_part}.weight",
                    )
                    yield *names, root if part == "w_q" else 1


def weights(model: T5, settings: HubConfig, file: Checkpoint) -> Named:
    yield from _tables(model, settings, file)
    for ours, theirs, factor in _names(model):
        yield ours, file.take(theirs).mul_(factor)


def published(model: T5) -> Named:
    """The inverse of `weights`. An output matrix of its own is written with no scale to apply."""
    yield "shared.weight", model.embedding.weight.detach()[1:] * model.config.d_model**0.5
    if model.output.weight is not model.embedding.weight:
        yield "lm_head.weight", model.output.weight.detach()[1:]
    for ours, theirs, factor in _names(model):
        yield theirs, model.get_parameter(ours).detach() / factor
