"""GPT-2's settings and weights."""

import torch

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.gpt2 import GPT2
from .checkpoint import Checkpoint, Named
from .config import HubConfig

CLASSES = ("GPT2LMHeadModel", "GPT2Model", "GPT2DoubleHeadsModel")
UNUSED = r"h\.\d+\.attn\.(masked_)?bias|multiple_choice_head\..*"  # the first is the causal mask
_NORMS = {"around_self.norm": "ln_1", "around_feed.norm": "ln_2"}
_LINEARS = {
    "attn.c_attn": ["self_attention.w_q", "self_attention.w_k", "self_attention.w_v"],
    "attn.c_proj": ["self_attention.w_o"],
    "mlp.c_fc": ["feed_forward.w_1"],
    "mlp.c_proj": ["feed_forward.w_2"],
}


def build(settings: HubConfig) -> GPT2:
    settings.ignore("attn_pdrop embd_pdrop resid_pdrop n_ctx reorder_and_upcast_attn")
    settings.ignore("summary_activation summary_first_dropout summary_proj_to_labels")
    settings.ignore("summary_type summary_use_proj tie_word_embeddings")
    settings.one_of("scale_attn_weights", True)
    settings.one_of("scale_attn_by_inverse_layer_idx", False)
    d_model = settings.size("n_embd", 768)
    config = ModelConfig(
        settings.size("vocab_size", 50257),
        settings.layers("n_layer", 12),
        d_model=d_model,
        d_ff=settings.size("n_inner", 4 * d_model),
        heads=settings.divisor("n_head", 12, of=d_model),
        dropout=0.0,
        positions=settings.size("n_positions", 1024),
    )
    activation = settings.activation("activation_function", "gelu_new")
    return GPT2(config, activation, settings.number("layer_norm_epsilon", 1e-5))


def weights(model: GPT2, settings: HubConfig, file: Checkpoint) -> Named:
    yield "tokens.weight", (table := file.take("wte.weight"))
    tied = settings.one_of("tie_word_embeddings", True, False)
    yield "output.weight", file.output("lm_head.weight", tied, table)
    yield "positions.table", file.take("wpe.weight")
    yield from file.renamed("stack.", "", {"norm": "ln_f"}, bias=True)
    for i in range(model.config.encoder_layers):
        yield from file.renamed(f"stack.layers.{i}.", f"h.{i}.", _NORMS, bias=True)
        for theirs, ours in _LINEARS.items():
            for kind in ("weight", "bias"):
                joined = file.take(f"h.{i}.{theirs}.{kind}").t()  # stored as (in, out)
                for name, part in zip(ours, joined.chunk(len(ours)), strict=True):
                    yield (
                        f"stack.layers.{i}.{name}.{kind}",
                        part.clone(memory_format=torch.contiguous_format),
                    )


def published(model: GPT2) -> Named:
    """The inverse of `weights`."""
    yield "transformer.wte.weight", model.tokens.weight
    if model.output.weight is not model.tokens.weight:
        yield "lm_head.weight", model.output.weight
    yield "transformer.wpe.weight", model.positions.table
    for kind in ("weight", "bias"):
        yield f"transformer.ln_f.{kind}", model.get_parameter(f"stack.norm.{kind}")
        for i, layer in enumerate(model.stack.layers):
            for ours, theirs in _NORMS.items():
                yield f"transformer.h.{i}.{theirs}.{kind}", layer.get_parameter(f"{ours}.{kind}")
            for theirs, names in _LINEARS.items():
                parts = [layer.get_parameter(f"{name}.{kind}").detach() for name in names]
                yield f"transformer.h.{i}.{theirs}.{kind}", torch.cat(parts).t()
