"""The peer: PyTorch's own Transformer layers, with our embedding and our places for dropout."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from annotated_transformer.model.decoder import DecoderLayer
from annotated_transformer.model.embeddings import Embedding, SinusoidalPositions
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.masks import PAD, causal_mask
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import Batch


def counterparts(ours: Any, theirs: Any) -> Iterator[tuple[Tensor, list[Tensor]]]:
    """Each parameter of one of PyTorch's layers, with those of ours that make it up."""
    attentions = [(ours.self_attention, theirs.self_attn)]
    norms = [ours.around_self, ours.around_feed]
    if isinstance(ours, DecoderLayer):
        attentions.append((ours.cross_attention, theirs.multihead_attn))
        norms.insert(1, ours.around_cross)
    modules = [(ours.feed_forward.w_1, theirs.linear1), (ours.feed_forward.w_2, theirs.linear2)]
    modules += [(own.norm, getattr(theirs, f"norm{i}")) for i, own in enumerate(norms, 1)]
    for own, other in attentions:
        yield other.in_proj_weight, [own.w_q.weight, own.w_k.weight, own.w_v.weight]
        yield other.in_proj_bias, [own.w_q.bias, own.w_k.bias, own.w_v.bias]
        modules.append((own.w_o, other.out_proj))
    for own, other in modules:
        yield other.weight, [own.weight]
        yield other.bias, [own.bias]


class Baseline(nn.Module):
    """A batch in, its summed loss out, so that our `Learner` can step it."""

    def __init__(self, config: ModelConfig, math_kernel: bool) -> None:
        super().__init__()
        self.math_kernel = math_kernel
        positions = SinusoidalPositions(config.positions, config.d_model)
        self.embedding = Embedding(config.vocab_size, config.d_model, positions, config.dropout)
        depths = config.encoder_layers, config.decoder_layers
        self.core = nn.Transformer(
            config.d_model, config.heads, *depths, config.d_ff, config.dropout, batch_first=True
        )
        self.core.encoder.norm = self.core.decoder.norm = None  # the paper has no final norm
        self.core.encoder.use_nested_tensor = False
        for module in self.core.modules():  # nor dropout on the weights, or inside the FFN
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = 0.0
            if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerDecoderLayer):
                module.dropout.p = 0.0

    @torch.no_grad()
    def copy_to(self, model: Transformer) -> None:
        """Give `model` these weights, so that our search can translate with them."""
        model.embedding.weight.copy_(self.embedding.weight)
        theirs = [*self.core.encoder.layers, *self.core.decoder.layers]
        for layers in zip([*model.encoder.layers, *model.decoder.layers], theirs, strict=True):
            for other, own in counterparts(*layers):
                for parameter, part in zip(own, other.chunk(len(own)), strict=True):
                    parameter.copy_(part)

    def forward(self, batch: Batch) -> Tensor:
        padding = batch.source == PAD
        # Left to itself, the math kernel would widen bfloat16 to float32, which is slower.
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(self.math_kernel)
        with sdpa_kernel(SDPBackend.MATH) if self.math_kernel else nullcontext():
            hidden = self.core(
                self.embedding(batch.source),
                self.embedding(batch.target),
                tgt_mask=~causal_mask(batch.target.size(1), batch.target.device),
                tgt_is_causal=True,
                src_key_padding_mask=padding,
                memory_key_padding_mask=padding,
            )
        logits = F.linear(hidden.flatten(0, 1)[batch.places], self.embedding.weight)
        return F.cross_entropy(logits, batch.labels, reduction="sum", label_smoothing=0.1)
