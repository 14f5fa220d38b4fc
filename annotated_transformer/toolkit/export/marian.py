"""Export to Hugging Face's `MarianMTModel`."""

import re
from pathlib import Path

import torch
from torch import Tensor

from annotated_transformer.model.masks import PAD
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS
from ..model_folder import StoredModel
from ..settings import MODERN_KEYS
from ..system.extras import require
from .common import POSITIONS, check_head_sizes, output_bias, refuse
from .tokenizer import hugging_face_tokenizer

_NAMES = {
    "self_attention": "self_attn",
    "cross_attention": "encoder_attn",
    "w_q": "q_proj",
    "w_k": "k_proj",
    "w_v": "v_proj",
    "w_o": "out_proj",
    "feed_forward.w_1": "fc1",
    "feed_forward.w_2": "fc2",
    "around_self.norm": "self_attn_layer_norm",
    "around_cross.norm": "encoder_attn_layer_norm",
    "around_feed.norm": "final_layer_norm",
    "embedding": "shared",
}


def _weights(model: Transformer) -> dict[str, Tensor]:
    """Our weights under Marian's names, with the model's width in Marian's order.

    Marian rebuilds its sinusoids on loading, all sines before all cosines. Reordering every
    axis that lies along the stream from layer to layer makes that our own encoding.
    """
    width = torch.arange(model.config.d_model)
    order = torch.cat([width[0::2], width[1::2]])
    weights = {}
    for name, weight in model.state_dict().items():
        weight = weight.float().cpu()
        if re.search(r"\.(w_o|w_2|norm)\.", name):  # these write to the stream
            weight = weight[order]
        elif weight.dim() == 2:  # these read from it
            weight = weight[:, order]
        weights["model." + re.sub("|".join(_NAMES), lambda found: _NAMES[found[0]], name)] = weight
    return weights


def write_marian(stored: StoredModel, folder: Path) -> None:
    config = stored.model.config
    check_head_sizes(config, "marian")
    if on := [key for key in MODERN_KEYS if getattr(config, key, False)]:
        raise refuse(
            "marian", on[0], "it has only the paper's layers; ctranslate2 and onnx have it"
        )
    if config.pre_norm:
        raise refuse("marian", "pre_norm", "its layers are post-norm; ctranslate2 takes both")
    if config.learned_positions:
        raise refuse("marian", "learned_positions", "it has only sinusoids; ctranslate2 takes both")
    transformers = require("transformers", "marian", "--to marian")
    tokens = {"pad_token_id": PAD, "bos_token_id": BOS, "eos_token_id": EOS}
    tokens["decoder_start_token_id"] = BOS
    sizes = {"encoder_layers": config.encoder_layers, "decoder_layers": config.decoder_layers}
    for side in ("encoder", "decoder"):
        sizes |= {f"{side}_attention_heads": config.heads, f"{side}_ffn_dim": config.d_ff}
    marian = transformers.MarianMTModel(
        transformers.MarianConfig(
            vocab_size=config.vocab_size,
            d_model=config.d_model,
            max_position_embeddings=POSITIONS,
            activation_function="relu",
            scale_embedding=True,
            dropout=config.dropout,
            forced_eos_token_id=None,
            **sizes | tokens,
        )
    )
    weights = _weights(stored.model) | {"final_logits_bias": output_bias(config.vocab_size)[None]}
    for tied in ("model.encoder.embed_tokens", "model.decoder.embed_tokens", "lm_head"):
        weights[f"{tied}.weight"] = weights["model.shared.weight"]
    sinusoids = {name: w for name, w in marian.state_dict().items() if "embed_positions" in name}
    marian.load_state_dict(weights | sinusoids)
    marian.generation_config = transformers.GenerationConfig(
        num_beams=stored.beam_size, max_length=512, **tokens
    )
    marian.save_pretrained(folder)

    # MarianTokenizer would read "</s>" and ">>de<<" in a sentence as commands.
    pad, bos, eos, unk = stored.subwords.pieces(range(4))
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=hugging_face_tokenizer(stored.subwords, "marian"),
        pad_token=pad,
        bos_token=bos,
        eos_token=eos,
        unk_token=unk,
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        model_max_length=POSITIONS // 2,
        model_input_names=["input_ids", "attention_mask"],
    ).save_pretrained(folder)
