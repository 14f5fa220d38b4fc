"""Published models in our layers compute what `transformers` does."""

import itertools
import math

import pytest
import torch
from matplotlib.colors import to_rgb
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

import annotated_transformer as at
from annotated_transformer.cli import main
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.today.bert import Bert
from annotated_transformer.today.gpt2 import GPT2, continuation, likeliest
from annotated_transformer.today.llama import Llama
from annotated_transformer.toolkit.views.attention import head_colours
from tests.helpers import PAIRS
from tests.toolkit.hub.published import (
    KINDS,
    edit_config,
    largest_difference,
    opened,
    publish,
    their_greedy,
)

TEXTS, TARGETS = ([pair[side] for pair in PAIRS[:3]] for side in (0, 1))
TEXTS[1], TARGETS[2] = "a dog", "der Hund"
REAL = {
    "gpt2": "openai-community/gpt2",
    "bert": "google-bert/bert-base-uncased",
    "t5": "google-t5/t5-small",
    "llama": "HuggingFaceTB/SmolLM2-135M-Instruct",
}


def agree(family, folder, within=1e-4, texts=TEXTS):
    ours, theirs = at.load_pretrained(folder, device="cpu"), opened(family, folder)
    assert largest_difference(ours, theirs, texts, TARGETS if family == "t5" else None) < within
    if family != "bert":
        assert ours.generate(texts[0], 20) == their_greedy(ours, theirs, texts[0], 20)
    return ours


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        *((family, {}) for family in KINDS),
        ("gpt2", {"n_inner": 20, "activation_function": "relu", "layer_norm_epsilon": 0.1}),
        ("gpt2", {"tie_word_embeddings": False, "activation_function": "gelu"}),
        ("bert", {"hidden_act": "gelu_new", "layer_norm_eps": 0.1, "type_vocab_size": 1}),
        ("bert", {"tie_word_embeddings": False}),
        ("t5", {"num_decoder_layers": 3, "d_kv": 6, "layer_norm_epsilon": 0.1}),
        ("t5", {"relative_attention_num_buckets": 6, "relative_attention_max_distance": 7}),
        ("t5", {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}),
        ("llama", {"num_key_value_heads": 2, "head_dim": 6, "tie_word_embeddings": True}),
        ("llama", {"num_key_value_heads": 1, "hidden_act": "gelu", "rms_norm_eps": 0.1}),
        ("llama", {"rope_parameters": {"rope_type": "default", "rope_theta": 3.0}}),
        ("llama", {"saving": {"max_shard_size": "8KB"}, "dtype": torch.bfloat16}),
    ],
)
def test_logits_and_greedy_text_are_those_of_transformers(tmp_path, family, changes):
    agree(family, publish(tmp_path, family, **changes))


def test_a_later_t5_has_its_own_output_matrix(tmp_path):
    publish(tmp_path, "t5", feed_forward_proj="gated-gelu")
    weights = load_file(tmp_path / "model.safetensors")
    own = {"lm_head.weight": torch.randn_like(weights["shared.weight"])}
    save_file(weights | own, tmp_path / "model.safetensors", {"format": "pt"})
    edit_config(tmp_path, tie_word_embeddings=False, scale_decoder_outputs=False)
    agree("t5", tmp_path)


@pytest.mark.parametrize("family", REAL)
def test_the_real_weights_agree_too(family):
    try:
        model = at.load_pretrained(REAL[family], device="cpu")
    except at.InputError as error:
        if "Hugging Face" not in str(error):
            raise
        pytest.skip(str(error))
    assert model.credit.endswith(("Licence: mit.", "Licence: apache-2.0."))
    names = model.tokens("Transformers hibernate")
    assert "".join(names).replace("-", "").lower().count("transformershibernate") == 1
    assert any(name.startswith("-") for name in names)
    if family == "gpt2":
        assert model.tokens("a 🙂 饺\n")[-3:] == ["饺 2/3", "饺 3/3", "\n"]
    texts = ["translate English to German: The animal didn't cross the street", *TEXTS[1:]]
    agree(family, REAL[family], 1e-3, texts)


@pytest.mark.parametrize("family", KINDS)
def test_the_view_shows_the_weights_of_transformers(tmp_path, family):
    model = at.load_pretrained(publish(tmp_path, family), device="cpu")
    theirs = opened(family, tmp_path, attn_implementation="eager")
    target = TARGETS[0] if family == "t5" else None
    view = at.show_attention(model, TEXTS[0], target)
    labels = {"labels": torch.tensor([model.encode(target)])} if target else {}
    wanted = theirs(torch.tensor([model.encode(TEXTS[0])]), output_attentions=True, **labels)
    assert len(view.weights) == (3 if target else 1)
    for kind, weights in view.weights.items():
        key = "attentions" if kind == "given" else f"{kind}_attentions"
        torch.testing.assert_close(weights, torch.cat(wanted[key]), atol=1e-4, rtol=0)
    spelt = " ".join(view.source).replace(" -", "").removesuffix(" </s>")
    assert spelt.replace(" ", "").replace("␣", "") == TEXTS[0].replace(" ", "")


def test_the_attention_command_draws_twelve_heads(tmp_path, capsys):
    folder = publish(tmp_path / "model", "gpt2", n_embd=24, n_head=12)
    assert main(["attention", "a dog", "--model", str(folder), "--out", f"{tmp_path}/a.svg"]) == 0
    assert "Licence: mit" in capsys.readouterr().err
    assert "head 12" in (tmp_path / "a.svg").read_text()
    colours = torch.tensor([to_rgb(colour) for colour in head_colours(12)])
    apart = [
        min((a - b).norm() for a, b in itertools.combinations(colours[:n], 2)) for n in (8, 12)
    ]
    assert apart[1] == apart[0]  # no two are closer than two of the book's palette


def test_sampling_follows_its_seed(tmp_path):
    model, state = at.load_pretrained(publish(tmp_path, "gpt2")), torch.get_rng_state()
    first, again, other = (model.generate("a dog", temperature=1, seed=s) for s in (1, 1, 2))
    assert first == again != other
    assert model.generate("a dog", top_p=1e-6) == model.generate("a dog")
    at.load_pretrained(tmp_path)
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize("family", KINDS)
def test_a_loaded_models_weights_can_be_saved(tmp_path, family):
    network = at.load_pretrained(publish(tmp_path, family)).network
    save_file(network.state_dict(), tmp_path / "ours.safetensors")
    wanted = dict(network.named_parameters(remove_duplicate=False))
    torch.testing.assert_close(load_file(tmp_path / "ours.safetensors"), wanted, rtol=0, atol=0)


@pytest.mark.parametrize("family", KINDS)
def test_logits_hold_no_more_memory_than_they_show(tmp_path, family):
    model = at.load_pretrained(publish(tmp_path, family))
    found = model.logits(TEXTS, TARGETS if family == "t5" else None)
    assert [one.untyped_storage().nbytes() for one in found] == [one.nbytes for one in found]


@pytest.mark.parametrize("make", [GPT2, lambda config: Llama(config, 2), Bert])
def test_a_new_model_begins_near_an_even_guess(make):
    model, ids = make(ModelConfig(1000, 2, d_model=128, d_ff=256)), torch.randint(1000, (8, 33))
    loss = torch.nn.functional.cross_entropy(model(ids[:, :-1]).mT, ids[:, 1:])
    assert loss.item() == pytest.approx(math.log(1000), abs=0.15)


def test_it_stops_at_an_end_token_of_the_generation_config(tmp_path):
    model = at.load_pretrained(publish(tmp_path, "llama"))
    prompt = model.encode("a dog")
    ids = list(itertools.islice(continuation(model.network, prompt, likeliest), 9))
    assert 1 not in ids and ids[2] not in ids[:2]
    edit_config(tmp_path, "generation_config.json", eos_token_id=[1, ids[2]])
    assert "a dog" + at.load_pretrained(tmp_path).generate("a dog", 9) == model.decode(
        prompt + ids[:2]
    )
    edit_config(tmp_path, "generation_config.json", eos_token_id="</s>")
    with pytest.raises(at.InputError, match=r"generation_config\.json .* eos_token_id"):
        at.load_pretrained(tmp_path)


def llama_2_style():
    pieces = [*(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a"]
    made = Tokenizer(models.BPE({p: i for i, p in enumerate(pieces)}, [], byte_fallback=True))
    made.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    made.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return made


def gpt_2_style():
    pieces = sorted(pre_tokenizers.ByteLevel.alphabet())
    made = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    made.pre_tokenizer, made.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    return made


@pytest.mark.parametrize("style", [llama_2_style, gpt_2_style])
@pytest.mark.parametrize(("prompt", "rest"), [("a", " a😀é😀"), ("a😀", "😀😀 a")])
def test_it_writes_whole_characters_and_the_first_space(tmp_path, monkeypatch, style, prompt, rest):
    publish(tmp_path, "llama", vocab_size=258)
    style().save(str(tmp_path / "tokenizer.json"))
    model = at.load_pretrained(tmp_path)
    ids = model.encode(prompt + rest)[len(model.encode(prompt)) :]
    monkeypatch.setattr(
        "annotated_transformer.toolkit.pretrained.continuation", lambda *_: iter(ids)
    )
    for count in range(1, len(ids) + 1):  # each token is one byte
        assert model.generate(prompt, count) == rest.encode()[:count].decode(errors="ignore")
