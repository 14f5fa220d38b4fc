"""What `load_pretrained` will not do, and how it uses the Hub."""

import json
import shutil

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

import annotated_transformer as at
from tests.toolkit.hub.published import KINDS, edit_config, publish


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return {family: publish(tmp_path_factory.mktemp(family), family) for family in KINDS}


@pytest.fixture
def copy_of(originals, tmp_path):
    return lambda family: shutil.copytree(originals[family], tmp_path / "commit")


@pytest.mark.parametrize(
    ("family", "key", "value", "message"),
    [
        ("gpt2", "model_type", "mamba", "only gpt2, bert, t5, llama"),
        ("gpt2", "scale_attn_by_inverse_layer_idx", True, "not implemented"),
        ("gpt2", "add_cross_attention", True, "not implemented"),
        ("gpt2", "activation_function", "mish", "not implemented"),
        ("gpt2", "n_head", 5, "no divisor of 16"),
        ("gpt2", "n_layer", 10**9, "from 1 to 1,000"),
        ("gpt2", "n_embd", "wide", "not a whole number"),
        ("gpt2", "auto_map", {"AutoModel": "code.Model"}, "not implemented"),
        ("bert", "position_embedding_type", "relative_key", "not implemented"),
        ("bert", "is_decoder", True, "not implemented"),
        ("bert", "architectures", ["BertForTokenClassification"], "BertForMaskedLM"),
        ("bert", "pruned_heads", {"0": [1]}, "not implemented"),
        ("t5", "feed_forward_proj", "gated-silu", "not implemented"),
        ("t5", "eos_token_id", 7, "not implemented"),
        ("llama", "rope_scaling", {"rope_type": "llama3"}, "not implemented"),
        ("llama", "rope_parameters", {"rope_type": "yarn"}, "rope_type"),
        ("llama", "attention_bias", True, "not implemented"),
        ("llama", "quantization_config", {"bits": 4}, "not implemented"),
        ("llama", "a_new_idea", 3, "not implemented"),
    ],
)
def test_a_setting_is_refused_by_name_before_any_weight(copy_of, family, key, value, message):
    edit_config(folder := copy_of(family), **{key: value})
    (folder / "model.safetensors").unlink()
    with pytest.raises(at.InputError, match=f"{key}.*{message}"):
        at.load_pretrained(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda w: w.pop("model.norm.weight"), "lacks the weight norm.weight"),
        (lambda w: w.pop("lm_head.weight"), "lacks the weight lm_head.weight"),
        (lambda w: w.update({"model.extra": torch.ones(1)}), "extra, that our layers lack"),
        (lambda w: w.update({"model.norm.weight": torch.ones(3)}), "do not fit its config"),
        (lambda w: w["model.norm.weight"].fill_(torch.nan), "not a finite number"),
        (lambda w: w.update({"lm_head.weight": w["lm_head.weight"].char()}), "int8"),
    ],
)
def test_wrong_weights_are_refused(copy_of, damage, message):
    path = copy_of("llama") / "model.safetensors"
    weights = {name: weight.clone() for name, weight in load_file(path).items()}
    damage(weights)
    save_file(weights, path)
    with pytest.raises(at.InputError, match=message):
        at.load_pretrained(path.parent)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_file_is_named(copy_of, name):
    (path := copy_of("gpt2") / name).write_bytes(b"{ half")
    with pytest.raises(at.InputError, match=f"{name} is .*damaged"):
        at.load_pretrained(path.parent)


def test_only_safetensors_in_the_folder_are_read(copy_of):
    (folder := copy_of("gpt2")).joinpath("model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(at.InputError, match="a pickle can run code"):
        at.load_pretrained(folder)
    index = {"weight_map": {"wte.weight": "../other.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(at.InputError, match="must name safetensors files"):
        at.load_pretrained(folder)


@pytest.mark.parametrize(
    ("family", "call", "message"),
    [
        ("gpt2", lambda m: m.logits(""), "the text is empty"),
        ("gpt2", lambda m: m.logits(["a", 3]), "text 2 is not a string"),
        ("gpt2", lambda m: m.logits("a " * 65), "limit of 64 tokens"),
        ("gpt2", lambda m: m.logits("a" * 10**7), "limit of 64 tokens"),
        ("gpt2", lambda m: m.logits("a\ud800"), "not valid Unicode"),
        ("gpt2", lambda m: m.logits("a", "b"), "takes no target"),
        ("gpt2", lambda m: m.chat([{"role": "user", "content": "a"}]), "no chat template"),
        ("gpt2", lambda m: m.generate("a", 0), "max_tokens must be above 0"),
        ("gpt2", lambda m: at.show_attention(m, " "), "is empty"),
        ("bert", lambda m: m.generate("a"), "writes no text"),
        ("bert", lambda m: at.show_attention(m, "a " * 200), "at most 128"),
        ("t5", lambda m: m.logits("a"), "give both"),
        ("t5", lambda m: m.logits(["a"], ["b", "c"]), "1 texts, but 2 targets"),
    ],
)
def test_a_wrong_call_is_explained(originals, family, call, message):
    with pytest.raises(at.InputError, match=message):
        call(at.load_pretrained(originals[family]))


@pytest.fixture
def hub(copy_of, monkeypatch):
    """A stand-in that serves one model, and notes what it is asked for."""
    folder, asked = copy_of("llama"), []

    def download(model, name, revision, local_files_only):
        asked.append((name, revision, local_files_only))
        if model != "someone/tiny" and not local_files_only:
            raise OSError("404: no such model")
        if model != "someone/tiny" or not (folder / name).exists():
            raise huggingface_hub.errors.LocalEntryNotFoundError(name)
        return str(folder / name)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_OFFLINE", "0")
    return folder, asked


def test_files_come_from_one_commit_and_the_model_is_credited(hub):
    assert at.load_pretrained("someone/tiny").credit == "someone/tiny, by someone. Licence: mit."
    assert hub[1][0] == ("config.json", "main", False)
    assert {revision for _, revision, _ in hub[1][1:]} == {"commit"}
    with pytest.raises(at.InputError, match=r"someone/else is no folder.*404"):
        at.load_pretrained("someone/else")


def test_a_model_too_large_is_refused_before_its_weights_are_fetched(hub):
    edit_config(hub[0], hidden_size=10**6, intermediate_size=10**6)
    with pytest.raises(at.InputError, match="do not fit in memory"):
        at.load_pretrained("someone/tiny")
    assert [name for name, *_ in hub[1]] == ["config.json"]


def test_offline_only_the_cache_is_read(hub, monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_OFFLINE", "1")
    at.load_pretrained("someone/tiny")
    with pytest.raises(at.InputError, match="OFFLINE forbids"):
        at.load_pretrained("someone/else")
    assert all(only_cache for *_, only_cache in hub[1])


def test_a_mistyped_path_is_not_looked_for_on_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(at.InputError, match="is no folder"):
        at.load_pretrained("commit/typo")
    assert hub[1] == []
