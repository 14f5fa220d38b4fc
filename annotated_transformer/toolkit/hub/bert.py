"""BERT's settings and weights."""

from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.bert import Bert
from .checkpoint import Checkpoint, Named
from .config import HubConfig

CLASSES = ("BertForMaskedLM", "BertForPreTraining")
UNUSED = r"pooler\..*|cls\.seq_relationship\..*|embeddings\.position_ids|cls\.predictions\.bias"
_LAYER = {
    "self_attention.w_q": "attention.self.query",
    "self_attention.w_k": "attention.self.key",
    "self_attention.w_v": "attention.self.value",
    "self_attention.w_o": "attention.output.dense",
    "around_self.norm": "attention.output.LayerNorm",
    "feed_forward.w_1": "intermediate.dense",
    "feed_forward.w_2": "output.dense",
    "around_feed.norm": "output.LayerNorm",
}
_ENDS = {
    "norm": "embeddings.LayerNorm",
    "head": "cls.predictions.transform.dense",
    "head_norm": "cls.predictions.transform.LayerNorm",
}


def build(settings: HubConfig) -> Bert:
    settings.ignore("attention_probs_dropout_prob hidden_dropout_prob tie_word_embeddings")
    settings.ignore("directionality pooler_fc_size pooler_num_attention_heads pooler_type")
    settings.ignore("pooler_num_fc_layers pooler_size_per_head")
    settings.one_of("position_embedding_type", "absolute")
    settings.one_of("pad_token_id", 0)
    d_model = settings.size("hidden_size", 768)
    config = ModelConfig(
        settings.size("vocab_size", 30522),
        settings.layers("num_hidden_layers", 12),
        d_model=d_model,
        d_ff=settings.size("intermediate_size", 3072),
        heads=settings.divisor("num_attention_heads", 12, of=d_model),
        dropout=0.0,
        positions=settings.size("max_position_embeddings", 512),
    )
    activation, eps = (
        settings.activation("hidden_act", "gelu"),
        settings.number("layer_norm_eps", 1e-12),
    )
    return Bert(config, activation, eps, settings.size("type_vocab_size", 2))


def weights(model: Bert, settings: HubConfig, file: Checkpoint) -> Named:
    yield "tokens.weight", (table := file.take("embeddings.word_embeddings.weight"))
    tied = settings.one_of("tie_word_embeddings", True, False)
    yield "output.weight", file.output("cls.predictions.decoder.weight", tied, table)
    own_bias = "cls.predictions.decoder.bias"
    yield "output.bias", file.take(own_bias if own_bias in file else "cls.predictions.bias")
    yield "positions.table", file.take("embeddings.position_embeddings.weight")
    yield "segments.weight", file.take("embeddings.token_type_embeddings.weight")
    yield from file.renamed("", "", _ENDS, bias=True)
    for i in range(model.config.encoder_layers):
        yield from file.renamed(f"stack.layers.{i}.", f"encoder.layer.{i}.", _LAYER, bias=True)
