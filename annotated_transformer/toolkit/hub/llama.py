"""A Llama's settings and weights."""

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.llama import Llama
from .checkpoint import Checkpoint, Named
from .config import HubConfig

CLASSES = ("LlamaForCausalLM", "LlamaModel")
UNUSED = r".*rotary_emb\.inv_freq"
_LAYER = {
    "around_self.norm": "input_layernorm",
    "self_attention.w_q": "self_attn.q_proj",
    "self_attention.w_k": "self_attn.k_proj",
    "self_attention.w_v": "self_attn.v_proj",
    "self_attention.w_o": "self_attn.o_proj",
    "around_feed.norm": "post_attention_layernorm",
    "feed_forward.w_gate": "mlp.gate_proj",
    "feed_forward.w_1": "mlp.up_proj",
    "feed_forward.w_2": "mlp.down_proj",
}


def _base(settings: HubConfig) -> float:
    """Of the rotary angles. Newer files keep it under `rope_parameters`."""
    settings.one_of("rope_scaling", None)
    settings.one_of("rope_interleaved", False)
    if not isinstance(nested := settings.get("rope_parameters", {}), dict):
        raise settings.refuse("rope_parameters", "not an object")
    rope = HubConfig(nested, f"rope_parameters in {settings.place}")
    rope.one_of("rope_type", "default")
    base = rope.number("rope_theta", settings.number("rope_theta", 10_000))
    rope.finish()
    return base


def build(settings: HubConfig) -> Llama:
    settings.ignore("attention_dropout is_llama_config pretraining_tp tie_word_embeddings")
    settings.one_of("attention_bias", False)
    settings.one_of("mlp_bias", False)
    d_model, heads = settings.size("hidden_size", 4096), settings.size("num_attention_heads", 32)
    if (d_k := settings.size("head_dim", d_model // heads)) % 2:
        raise settings.refuse("head_dim", f"an odd {d_k}, so its numbers cannot be turned in pairs")
    config = ModelConfig(
        settings.size("vocab_size", 32000),
        settings.layers("num_hidden_layers", 32),
        d_model=d_model,
        d_ff=settings.size("intermediate_size", 11008),
        heads=heads,
        d_k=d_k,
        d_v=d_k,
        dropout=0.0,
        positions=settings.size("max_position_embeddings", 2048),
    )
    return Llama(
        config,
        settings.divisor("num_key_value_heads", heads, of=heads),
        _base(settings),
        settings.activation("hidden_act", "silu"),
        settings.number("rms_norm_eps", 1e-6),
    )


def weights(model: Llama, settings: HubConfig, file: Checkpoint) -> Named:
    yield "tokens.weight", (table := file.take("embed_tokens.weight"))
    tied = settings.one_of("tie_word_embeddings", False, True)
    yield "output.weight", file.output("lm_head.weight", tied, table)
    yield "stack.norm.weight", file.take("norm.weight")
    for i in range(model.config.encoder_layers):
        yield from file.renamed(f"stack.layers.{i}.", f"layers.{i}.", _LAYER)


def published(model: Llama) -> Named:
    """The inverse of `weights`."""
    yield "model.embed_tokens.weight", model.tokens.weight
    if model.output.weight is not model.tokens.weight:
        yield "lm_head.weight", model.output.weight
    yield "model.norm.weight", model.get_parameter("stack.norm.weight")
    for i, layer in enumerate(model.stack.layers):
        for ours, theirs in _LAYER.items():
            yield f"model.layers.{i}.{theirs}.weight", layer.get_parameter(f"{ours}.weight")
