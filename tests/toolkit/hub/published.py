"""Tiny random models of each published family, saved by `transformers`."""

import io
import json
from functools import cache

import sentencepiece
import tokenizers
import torch
import transformers

from tests.helpers import PAIRS

TASKS = {"translation_en_to_de": {"prefix": "translate English to German: "}}
SIZES = {
    "gpt2": {"n_embd": 16, "n_layer": 2, "n_head": 4, "n_positions": 64, "eos_token_id": 1},
    "bert": {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4},
    "llama": {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4},
    "t5": {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 2, "num_heads": 4},
}
SIZES["gpt2"] |= {"bos_token_id": 1}
SIZES["bert"] |= {"intermediate_size": 24}
SIZES["llama"] |= {"intermediate_size": 24, "eos_token_id": 1}
SIZES["t5"] |= {"decoder_start_token_id": 0, "task_specific_params": TASKS}
KINDS = {"gpt2": "CausalLM", "llama": "CausalLM", "bert": "MaskedLM", "t5": "Seq2SeqLM"}
VOCABULARY = 120


@cache
def spiece():
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*(text for pair in PAIRS for text in pair), "English German: !"]),
        model_writer=written,
        vocab_size=VOCABULARY - 8,  # as in T5, the table has more rows than there are pieces
        character_coverage=1.0,
        normalization_rule_name="identity",
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "minloglevel": 2, "num_threads": 1},
    )
    return written.getvalue()


def tokenizer(ends):
    pieces = sentencepiece.SentencePieceProcessor(model_proto=spiece())
    scored = [(pieces.id_to_piece(i), pieces.get_score(i)) for i in range(len(pieces))]
    made = tokenizers.Tokenizer(tokenizers.models.Unigram(scored, unk_id=2))
    made.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    made.decoder = tokenizers.decoders.Metaspace()
    made.add_special_tokens(["<pad>", "</s>", "<unk>"])
    if ends:
        made.post_processor = tokenizers.processors.TemplateProcessing(
            "$A </s>", special_tokens=[("</s>", 1)]
        )
    return made


def opened(family, folder, **options):
    kind = getattr(transformers, f"AutoModelFor{KINDS[family]}")
    return kind.from_pretrained(folder, dtype=torch.float32, **options).eval().requires_grad_(False)


def publish(folder, family, saving=None, dtype=torch.float32, **changes):
    """Every weight is drawn afresh, so that a swapped norm or a lost bias shows."""
    torch.manual_seed(0)
    settings = {"vocab_size": VOCABULARY} | SIZES[family] | changes
    config = transformers.AutoConfig.for_model(family, **settings)
    model = getattr(transformers, f"AutoModelFor{KINDS[family]}").from_config(config)
    for name, weight in model.named_parameters():
        is_gain = weight.dim() == 1 and name.endswith("weight")
        weight.data = 0.3 * torch.randn_like(weight) + is_gain
    model.to(dtype).save_pretrained(folder, **saving or {})
    tokenizer(ends=family in ("t5", "bert")).save(str(folder / "tokenizer.json"))
    (folder / "README.md").write_text("---\nlicense: mit\n---\nA made-up card.\n")
    if family == "t5":
        (folder / "spiece.model").write_bytes(spiece())
    return folder


CHAT_TEMPLATE = (
    "{% for m in messages %}{{ '<pad>' + m.role[0] + ' ' + m.content + eos_token + ' ' }}"
    "{% endfor %}{% if add_generation_prompt %}<pad>a{% endif %}"
)


def publish_chat(folder, template=CHAT_TEMPLATE, **changes):
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "</s>"}
    path = publish(folder, "llama", **changes) / "tokenizer_config.json"
    path.write_text(json.dumps(config | {"chat_template": template}))
    return folder


def edit_config(folder, name="config.json", **changes):
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | changes))


def padded(rows):
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
    return ids, torch.arange(ids.size(1)) < torch.tensor([len(row) for row in rows])[:, None]


def largest_difference(ours, theirs, texts, targets=None):
    """Between the logits of one padded batch, on each side."""
    ids, mask = padded([ours.encode(text) for text in texts])
    labels = {"labels": padded([ours.encode(text) for text in targets])[0]} if targets else {}
    wanted, found = theirs(ids, attention_mask=mask, **labels).logits, ours.logits(texts, targets)
    assert [len(one) for one in found] == [len(ours.encode(text)) for text in targets or texts]
    return max(float((a - b[: len(a)]).abs().max()) for a, b in zip(found, wanted, strict=True))


def their_greedy(ours, theirs, text, most):
    ids = torch.tensor([ours.encode(text)])
    options = {"max_new_tokens": most, "do_sample": False, "attention_mask": torch.ones_like(ids)}
    written = theirs.generate(ids, use_cache=False, **options)[0].tolist()
    written = written[1 if theirs.config.is_encoder_decoder else ids.size(1) :]
    before = [] if theirs.config.is_encoder_decoder else ids[0].tolist()
    whole = ours.decode([*before, *(i for i in written if i != theirs.config.eos_token_id)])
    return whole.removeprefix(ours.decode(before))
