"""Export to CTranslate2, through its own description of a Transformer."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..model_folder import SUBWORDS, StoredModel
from ..system.extras import require
from .common import POSITIONS, check_head_sizes, output_bias


def _array(*tensors: torch.Tensor) -> Any:
    return torch.cat(tensors).detach().float().cpu().numpy()


def _linear(spec: Any, *maps: Any) -> None:
    """CTranslate2 stacks the maps that read the same input."""
    spec.weight, spec.bias = _array(*(m.weight for m in maps)), _array(*(m.bias for m in maps))


def _norm(spec: Any, norm: Any) -> None:
    spec.gamma = _array(norm.weight)
    if isinstance(norm, torch.nn.LayerNorm):
        spec.beta = _array(norm.bias)


def _layer(spec: Any, layer: Any) -> None:
    own = layer.self_attention
    _linear(spec.self_attention.linear[0], own.w_q, own.w_k, own.w_v)
    _linear(spec.self_attention.linear[1], own.w_o)
    _norm(spec.self_attention.layer_norm, layer.around_self.norm)
    if cross := getattr(layer, "cross_attention", None):
        _linear(spec.attention.linear[0], cross.w_q)
        _linear(spec.attention.linear[1], cross.w_k, cross.w_v)
        _linear(spec.attention.linear[2], cross.w_o)
        _norm(spec.attention.layer_norm, layer.around_cross.norm)
    if gate := getattr(layer.feed_forward, "w_gate", None):
        _linear(spec.ffn.linear_0_noact, layer.feed_forward.w_1)
    _linear(spec.ffn.linear_0, gate or layer.feed_forward.w_1)
    _linear(spec.ffn.linear_1, layer.feed_forward.w_2)
    _norm(spec.ffn.layer_norm, layer.around_feed.norm)


def _quantise(spec: Any) -> None:
    """To seven bits of the eight: on a CPU without VNNI, sums of full-range products saturate."""
    if hasattr(spec, "weight_scale"):
        scale = 63 / np.abs(spec.weight).max(axis=1).clip(min=1e-30)
        spec.weight, spec.weight_scale = (
            np.rint(spec.weight * scale[:, None]).astype(np.int8),
            scale,
        )
    for part in vars(spec).values():
        for inner in part if isinstance(part, list) else [part]:
            if hasattr(inner, "validate"):  # it is a spec too
                _quantise(inner)


def write_ctranslate2(stored: StoredModel, folder: Path, int8: bool) -> None:
    model, config = stored.model, stored.model.config
    check_head_sizes(config, "ctranslate2")
    specs = require("ctranslate2.specs", "ctranslate2", "exporting to CTranslate2")
    layers, switches = {"num_heads": config.heads, "pre_norm": config.pre_norm}, asdict(config)
    options: dict[str, Any] = layers | {"rms_norm": switches.get("rms_norm", False)}
    if switches.get("gated"):
        options |= {"ffn_glu": True, "activation": specs.Activation.SWISH}
    if rotary := switches.get("rotary"):
        options |= {"rotary_dim": config.head_sizes()[0], "rotary_interleave": False}
    spec = specs.TransformerSpec(
        specs.TransformerEncoderSpec(config.encoder_layers, **options),
        specs.TransformerDecoderSpec(config.decoder_layers, **options),
    )
    rows = config.positions if config.learned_positions else POSITIONS
    halves: list[tuple[Any, Any]] = [(spec.encoder, model.encoder), (spec.decoder, model.decoder)]
    for side, ours in halves:
        if not rotary:
            side.position_encodings.encodings = _array(model.embedding.positions(0, rows))
        for layer_spec, layer in zip(side.layer, ours.layers, strict=True):
            _layer(layer_spec, layer)
        if config.pre_norm:
            _norm(side.layer_norm, ours.norm)
    for tied in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        tied.weight = _array(model.embedding.weight)
    spec.decoder.projection.bias = _array(output_bias(config.vocab_size))

    pieces = stored.subwords.pieces(range(config.vocab_size))
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = 1e-5
    if int8:
        _quantise(spec)
    spec.validate()
    spec.optimize()
    spec.save(str(folder))
    (folder / SUBWORDS).write_bytes(stored.subwords.serialised)
