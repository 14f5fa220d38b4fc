"""Export to ONNX: the encoder, and one step of the decoder with its cache.

Both graphs also give each head's scores and weights, and take switches for the heads and the
positional encoding. `docs/translating.md` lists their inputs and outputs.
"""

import logging
import math
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from annotated_transformer.model.attention import attention_weights
from annotated_transformer.model.masks import padding_mask
from annotated_transformer.model.transformer import Transformer
from ..model_folder import StoredModel
from ..system.extras import require
from ..system.files import write_json
from .common import output_bias
from .tokenizer import hugging_face_tokenizer


class _Watched:
    """An `Attend` for one kind of attention, which each layer calls in turn."""

    def __init__(self, heads_on: Tensor, mask: Tensor | None) -> None:
        self.heads_on, self.mask = heads_on, mask
        self.scores: list[Tensor] = []
        self.weights: list[Tensor] = []

    def __call__(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        on = self.heads_on[len(self.scores)][:, None, None]
        self.scores.append(q @ k.mT)
        self.weights.append(attention_weights(q, k, self.mask))
        return on * (self.weights[-1] @ v)

    def seen(self) -> tuple[Tensor, Tensor]:
        return torch.stack(self.scores), torch.stack(self.weights)


class _Half(nn.Module):
    def __init__(self, model: Transformer) -> None:
        super().__init__()
        self.model = model

    def embed(self, ids: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """The two terms of the embedding, for positions that are known only when the graph runs."""
        embedding, config = self.model.embedding, self.model.config
        tokens = nn.functional.embedding(ids, embedding.weight) * math.sqrt(config.d_model)
        if getattr(config, "rotary", False):
            return tokens, torch.zeros_like(tokens[0])
        if config.learned_positions:
            return tokens, embedding.positions(0, config.positions)[places]
        column = torch.arange(config.d_model)  # worked out, since a table would add megabytes
        angle = places[:, None] / 10000 ** ((column - column % 2) / config.d_model)
        return tokens, torch.where(column % 2 == 0, angle.sin(), angle.cos())


class _Encoder(_Half):
    OUTPUTS = "source_keys source_values tokens positions scores weights"

    def forward(self, source: Tensor, heads_on: Tensor, positions_on: Tensor) -> tuple[Tensor, ...]:
        tokens, positions = self.embed(source, places := torch.arange(source.size(1)))
        attend = _Watched(heads_on, padding_mask(source))
        turned = self.model.self_attend(attend, positions_on * places)
        encoded = self.model.encoder(tokens + positions_on * positions, turned)
        layers: Any = self.model.decoder.layers
        read = [layer.cross_attention.keys_values(encoded) for layer in layers]
        keys, values = (torch.stack(side) for side in zip(*read, strict=True))
        return keys, values, tokens, positions, *attend.seen()


class _Step(_Half):
    OUTPUTS = "log_probs keys values self_scores self_weights cross_scores cross_weights"

    def forward(
        self,
        token: Tensor,
        source: Tensor,
        source_keys: Tensor,
        source_values: Tensor,
        past_keys: Tensor,
        past_values: Tensor,
        self_heads_on: Tensor,
        cross_heads_on: Tensor,
        positions_on: Tensor,
    ) -> tuple[Tensor, ...]:
        own, cross = _Watched(self_heads_on, None), _Watched(cross_heads_on, padding_mask(source))
        keys, values = list[Tensor](), list[Tensor]()

        def to_source(q: Tensor, *_: Tensor) -> Tensor:
            layer = len(cross.scores)
            return cross(q, source_keys[layer], source_values[layer])

        def cached(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            layer = len(keys)
            keys.append(torch.cat([past_keys[layer], k], dim=2))
            values.append(torch.cat([past_values[layer], v], dim=2))
            return own(q, keys[-1], values[-1])

        tokens, positions = self.embed(token, places := torch.arange(1) + past_keys.size(3))
        y = tokens + positions_on * positions
        turned = self.model.self_attend(cached, positions_on * places)
        hidden = self.model.decoder(y, y, turned, to_source)  # the second y is a dummy source
        logits = self.model.logits(hidden[:, 0]) + output_bias(self.model.config.vocab_size)
        return (
            logits.log_softmax(-1),
            torch.stack(keys),
            torch.stack(values),
            *own.seen(),
            *cross.seen(),
        )


def _shrink(graph: Any, onnx: Any) -> None:
    """Drop the exporter's notes, which name local files. Halve each weight that loses nothing."""
    for part in [
        graph,
        *graph.node,
        *graph.value_info,
        *graph.input,
        *graph.output,
        *graph.initializer,
    ]:
        part.ClearField("metadata_props")
    for weight in graph.initializer:
        full = onnx.numpy_helper.to_array(weight)
        if full.dtype == "float32" and full.size > 1000 and (full.astype("float16") == full).all():
            name, narrow = weight.name, f"{weight.name}.float16"
            weight.CopyFrom(onnx.numpy_helper.from_array(full.astype("float16"), narrow))
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [narrow], [name], to=onnx.TensorProto.FLOAT)
            )


def _share_embedding(graph: Any, folder: Path, onnx: Any) -> None:
    """Both graphs need the embedding, so it goes in a file of its own, which both refer to."""
    (weight,) = (w for w in graph.initializer if w.name.startswith("model.embedding.weight"))
    (folder / "embedding.bin").write_bytes(weight.raw_data)
    onnx.external_data_helper.set_external_data(weight, "embedding.bin", 0, len(weight.raw_data))
    weight.ClearField("raw_data")


def write_onnx(stored: StoredModel, folder: Path) -> None:
    onnx, _ = (require(name, "onnx", "--to onnx") for name in ("onnx", "onnxscript"))
    hugging_face_tokenizer(stored.subwords, "onnx").save(
        str(folder / "tokenizer.json"), pretty=False
    )
    config = stored.model.config
    d_k, d_v = config.head_sizes()
    depth, heads = config.decoder_layers, config.heads

    # Each input: an example, and the names of the axes whose size may vary.
    source = torch.full((2, 5), 4), {0: "batch", 1: "src"}
    on: dict[str, tuple[Tensor, dict[int, str]]] = {"positions_on": (torch.tensor(1.0), {})}
    encoder = {"source": source, "heads_on": (torch.ones(config.encoder_layers, heads), {})} | on
    step = {"token": (torch.full((2, 1), 4), {0: "batch"}), "source": source}
    for name, axis, length in [("source", "src", 5), ("past", "past", 3)]:
        for kind, width in [("keys", d_k), ("values", d_v)]:
            step[f"{name}_{kind}"] = (
                torch.zeros(depth, 2, heads, length, width),
                {1: "batch", 3: axis},
            )
    step |= {f"{kind}_heads_on": (torch.ones(depth, heads), {}) for kind in ("self", "cross")} | on

    for logger in ("torch.onnx", "onnx_ir", "onnxscript"):  # they report what is of no concern
        logging.getLogger(logger).setLevel(logging.ERROR)
    halves = [("encoder", _Encoder, encoder), ("decoder", _Step, step)]
    for name, half, inputs in halves:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                half(stored.model).eval(),
                tuple(example for example, _ in inputs.values()),
                input_names=list(inputs),
                output_names=half.OUTPUTS.split(),  # type: ignore[attr-defined]
                dynamic_shapes=tuple(axes for _, axes in inputs.values()),
                opset_version=18,
                dynamo=True,
                verbose=False,
            )
        assert program is not None
        graphs = program.model_proto
        _shrink(graphs.graph, onnx)
        _share_embedding(graphs.graph, folder, onnx)
        onnx.save(graphs, folder / f"{name}.onnx")
    sizes = {"encoder_layers": config.encoder_layers, "decoder_layers": depth, "heads": heads}
    sizes |= {"d_model": config.d_model, "d_k": d_k, "d_v": d_v}
    write_json(
        folder / "config.json",
        {"source_lang": stored.source_lang, "target_lang": stored.target_lang} | sizes,
    )
