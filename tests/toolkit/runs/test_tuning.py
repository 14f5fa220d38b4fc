"""Fine-tuning published models, whole and with LoRA, and talking to the result."""

import json
import shutil
import signal
import subprocess

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import annotated_transformer as at
from annotated_transformer.toolkit.runs import checkpoints
from tests.helpers import PAIRS, PROGRAM, ROOT, TEXT, same_weights, write_tsv
from tests.toolkit.hub.published import (
    CHAT_TEMPLATE,
    edit_config,
    largest_difference,
    opened,
    publish,
    publish_chat,
)
from tests.toolkit.runs.test_resume import at_step

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def talk(*turns):
    return [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(turns)]


def write_talks(path, talks):
    path.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in talks))
    return path


def exported(command, run, family):
    out = run.with_name("exported")
    assert command("export", "--model", run, "--to=transformers", "--out", out)[0] == 0
    assert "A made-up card" in (out / "README.md").read_text()
    return opened(family, out)


@pytest.mark.parametrize("lora", [0, 2])
@pytest.mark.parametrize(("family", "tied"), [("gpt2", True), ("llama", True), ("llama", False)])
def test_a_language_model_is_tuned_resumed_and_exported(
    tmp_path, monkeypatch, command, family, tied, lora
):
    start = publish(tmp_path / "start", family, tie_word_embeddings=tied)
    (text := tmp_path / "a.txt").write_text(TEXT)
    settings = {"lora": lora, "lr": 0.01, "batch_tokens": 128, "max_length": 32, "dropout": 0.1}
    options = {"init": start, "settings": settings, "steps": 20, "device": "cpu"}
    tuned, before = at.train(text, tmp_path / "a", **options), at.load_pretrained(start)
    assert at.evaluate(tuned, text).loss < at.evaluate(before, text).loss - 0.1
    assert tuned.network.tokens.weight.equal(before.network.tokens.weight) == bool(lora)
    kept = checkpoints._read(checkpoints.saved(tmp_path / "a")[-1])[0]
    assert any("tokens" in name for name in kept) != bool(lora)

    at_step(monkeypatch, 9, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        at.train(text, tmp_path / "b", **options)
    at.train(text, tmp_path / "b", **options)
    assert same_weights(tmp_path / "a", tmp_path / "b")
    theirs = exported(command, tmp_path / "a", family)
    assert largest_difference(tuned, theirs, ["The dog sleeps.", "A cat"]) < 1e-3


@pytest.mark.parametrize("lora", [0, 2])
@pytest.mark.parametrize("kind", ["relu", "gated-gelu"])
def test_a_t5_is_tuned_resumed_and_exported(tmp_path, monkeypatch, command, lora, kind):
    start = publish(tmp_path / "start", "t5", feed_forward_proj=kind)
    if kind != "relu":  # as in later T5s, the output has a matrix of its own
        untie(start)
    data, flags = (
        write_tsv(tmp_path / "a.tsv", PAIRS[:40]),
        ["--source-lang=en", "--target-lang=de"],
    )
    assert command("import", start, *flags, "--out", tmp_path / "t5")[0] == 0
    words = ["train", data, "--steps=8", f"--set=lora={lora}", "--set=lr=0.01", "--device=cpu"]
    assert "give --source-lang" in command(*words, "--init", start, "--out", tmp_path / "a")[2]
    assert command(*words, *flags, "--init", start, "--out", tmp_path / "a")[0] == 0
    at_step(monkeypatch, 4, lambda _: signal.raise_signal(signal.SIGINT))
    for status in (130, 0):
        assert command(*words, "--init", tmp_path / "t5", "--out", tmp_path / "b")[0] == status
    assert same_weights(tmp_path / "a", tmp_path / "b")

    before, tuned = (at.Translator.load(tmp_path / name) for name in ("t5", "a"))
    source, target = tuned.subwords.encode(PAIRS[0])
    inputs = torch.tensor([source]), torch.tensor([[1, *target[:-1]]])
    losses = [
        torch.nn.functional.cross_entropy(t.model(*inputs)[0], torch.tensor(target))
        for t in (before, tuned)
    ]
    assert losses[1] < losses[0]
    theirs = exported(command, tmp_path / "a", "t5")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "exported")
    ids = tokenizer(f"translate English to German: {PAIRS[0][0]}", return_tensors="pt").input_ids
    found = theirs(ids, decoder_input_ids=inputs[1] - 1).logits
    assert (found - tuned.model(*inputs)[..., 1:]).abs().max() < 1e-3


def untie(folder):
    weights = {name: w.clone() for name, w in load_file(folder / "model.safetensors").items()}
    weights["lm_head.weight"] = 0.3 * torch.randn_like(weights["shared.weight"])
    save_file(weights, folder / "model.safetensors")
    edit_config(folder, tie_word_embeddings=False, scale_decoder_outputs=False)


def test_lora_on_a_translator_leaves_an_ordinary_folder(tmp_path):
    start = at.Translator.load(ROOT / "tests/fixtures/format-1/model")
    tuned = at.train(PAIRS, tmp_path, init=start, settings={"lora": 2, "lr": 0.001}, steps=3)
    before, after = start.model.state_dict(), tuned.model.state_dict()
    changed = {name.split(".")[-2] for name in before if not before[name].equal(after[name])}
    assert changed == {"w_q", "w_k", "w_v", "w_o", "w_1", "w_2"}
    assert tuned.translate(["The dog sleeps."]) == ["Der Hund schläft."]


@pytest.fixture(scope="module")
def chatty(tmp_path_factory):
    return publish_chat(tmp_path_factory.mktemp("chat"), max_position_embeddings=64)


def test_only_the_answers_and_their_ends_are_labels(chatty):
    model, messages = at.load_pretrained(chatty), talk("The dog", "Der Hund", "A cat", "Eine Katze")
    ids, marks = model.template.encode(messages)
    theirs = transformers.AutoTokenizer.from_pretrained(chatty)
    assert ids == theirs.apply_chat_template(messages, return_dict=False)
    labels = [i for i, mark in zip(ids, marks, strict=True) if mark]
    assert model.decode(labels) == "Der Hund</s> Eine Katze</s>"


def test_an_opened_model_needs_its_folder_no_more(chatty, tmp_path):
    model = at.load_pretrained(shutil.copytree(chatty, tmp_path / "copy"))
    shutil.rmtree(tmp_path / "copy")
    assert model.chat(talk("A cat"), 5) == at.load_pretrained(chatty).chat(talk("A cat"), 5)


def test_it_learns_to_answer_and_to_stop_and_chat_keeps_the_history(chatty, tmp_path):
    talks = [talk(english[:12], "Der Hund", "A cat", "Eine Katze") for english, _ in PAIRS[:25]]
    data, run = write_talks(tmp_path / "a.jsonl", talks), tmp_path / "run"
    model = at.train(data, run, init=chatty, settings={"lr": 0.02}, steps=80)
    assert model.chat(talk("The cat")) == " Der Hund"
    assert at.evaluate(model, data).tokens == 25 * sum(model.template.encode(talks[0])[1])
    typed = "The cat\n\nA cat\n" + "A cat\n" * 6 + "</s>\n"
    done = subprocess.run(
        [*PROGRAM, "chat", "--model", run], input=typed, cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout.startswith(" Der Hund\n Eine Katze\n")
    assert "the oldest turn is forgotten" in done.stderr
    assert (done.returncode, "would read as a marker" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("template", "last", "message"),
    [
        (None, "b", "has no chat template"),
        ("{% for", "b", "chat template .* is damaged"),
        ("{{ messages.__class__.__mro__ }}", "b", "line 1: .* unsafe"),
        ("{{ messages.append(1) }}", "b", "line 1: .* unsafe"),
        ("{{ raise_exception('no') }}", "b", "line 1: .* fails on it: no"),
        ("{{ messages[-1].content }}", "b", "line 1: .* rewrites earlier turns"),
        (CHAT_TEMPLATE, "b</s>", "line 3, message 2, has </s>"),
        (CHAT_TEMPLATE, "dog " * 3000, r"line 3 has [\d,]+ tokens, and the limit"),
    ],
)
def test_conversations_that_cannot_be_laid_out_are_refused(tmp_path, template, last, message):
    start = publish_chat(tmp_path / "start", template)
    data = write_talks(tmp_path / "a.jsonl", [talk("a", "b"), talk("a", "b"), talk("a", last)])
    with pytest.raises(at.InputError, match=message):
        at.train(data, tmp_path / "run", init=start)
    assert not checkpoints.saved(tmp_path / "run")
    with pytest.raises(at.InputError, match="need a model with a chat template"):
        at.train(data, tmp_path / "run")


def test_smollms_own_template_is_read_as_transformers_reads_it():
    try:
        model = at.load_pretrained(SMOL)
        model.template  # noqa: B018
    except at.InputError:
        pytest.skip("needs SmolLM2 in the Hugging Face cache")
    theirs = transformers.AutoTokenizer.from_pretrained(SMOL, local_files_only=True)
    ids, marks = model.template.encode(messages := talk("Hi", "Woof!", "你好", "汪\n汪"))
    assert ids == theirs.apply_chat_template(messages, return_dict=False)
    labels = [i for i, mark in zip(ids, marks, strict=True) if mark]
    assert model.decode(labels) == "Woof!<|im_end|>汪\n汪<|im_end|>"
