import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch

import annotated_transformer as at
from annotated_transformer.decoding.greedy import next_log_probs
from tests.helpers import PAIRS, ROOT, TINY, random_ids

ODD = [
    "Yellow 🙂",
    "two  spaces",
    "a </s> b <unk>",
    ">>de<< dog",
    "你好，世界！",
    "tab\there",
    "<0x41>",
]
# The libraries' usual calls, in a process where importing our package fails.
PROGRAMS = {
    "marian": """
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
ids = tokenizer(texts)["input_ids"]
inputs = tokenizer(texts, return_tensors="pt", padding=True)
written = model.generate(**inputs, num_beams=1, max_length=60)
found = tokenizer.batch_decode(written, skip_special_tokens=True)
""",
    "ctranslate2": """
import ctranslate2, sentencepiece
subwords = sentencepiece.SentencePieceProcessor(model_file=folder + "/subwords.model")
ids = subwords.encode(texts, add_eos=True)
pieces = subwords.encode(texts, out_type=str)
written = ctranslate2.Translator(folder).translate_batch(pieces, beam_size=1)
# A weak model may never write EOS, and this library would let it go on past our length limit.
limits = [len(source) + 1 + max(50, len(source) + 1) for source in pieces]
found = [subwords.decode(result.hypotheses[0][:n]) for result, n in zip(written, limits)]
""",
}


def elsewhere(library, folder, texts):
    start = "import json, sys; sys.modules['annotated_transformer'] = None\n"
    start += "folder, texts = json.load(sys.stdin)"
    code = f"{start}\n{PROGRAMS[library]}\nprint(json.dumps([ids, found]))"
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=json.dumps([str(folder), texts]),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def agreement(translator, texts, found):
    return sum(a == b for a, b in zip(translator.translate(texts, 1), found, strict=False)) / len(
        texts
    )


@pytest.mark.parametrize("library", PROGRAMS)
def test_greedy_translations_and_ids_equal_ours(command, lab_run, tmp_path, library):
    assert command("export", "--model", lab_run, "--to", library, "--out", tmp_path)[0] == 0
    translator, texts = (
        at.Translator.load(lab_run),
        [a for a, _ in at.read_corpus("lab:test")[:200]],
    )
    ids, found = elsewhere(library, tmp_path, texts + ODD)
    assert ids == translator.subwords.encode(texts + ODD)
    assert agreement(translator, texts, found) >= 0.99


def test_int8_is_smaller_and_nearly_the_same(command, lab_run, tmp_path):
    for name, flags in [("full", []), ("small", ["--int8"])]:
        command(
            "export", "--model", lab_run, "--to", "ctranslate2", "--out", tmp_path / name, *flags
        )
    assert (tmp_path / "small/model.bin").stat().st_size < 0.8 * (
        tmp_path / "full/model.bin"
    ).stat().st_size
    texts = [source for source, _ in PAIRS]
    assert (
        agreement(
            at.Translator.load(lab_run),
            texts,
            elsewhere("ctranslate2", tmp_path / "small", texts)[1],
        )
        > 0.9
    )


@pytest.mark.parametrize(
    "switches", ["pre_norm learned_positions", "rotary gated", "pre_norm rms_norm rotary gated"]
)
def test_ctranslate2_takes_other_layers(command, tmp_path, switches):
    settings = TINY | dict.fromkeys(switches.split(), True) | {"lr": 0.02, "vocab_size": 1000}
    translator = at.train(PAIRS, tmp_path / "run", steps=300, settings=settings)
    command("export", "--model", tmp_path / "run", "--to", "ctranslate2", "--out", tmp_path / "out")
    texts = [source for source, _ in PAIRS]
    found = elsewhere("ctranslate2", tmp_path / "out", texts)[1]
    assert len(set(found)) > 10
    assert agreement(translator, texts, found) >= 0.99


@pytest.mark.parametrize(
    ("library", "setting"),
    [
        ("marian", {"pre_norm": True}),
        ("marian", {"learned_positions": True}),
        ("marian", {"d_v": 3}),
        ("marian", {"rotary": True}),
        ("marian", {"gated": True}),
        ("marian", {"rms_norm": True}),
        ("ctranslate2", {"d_k": 3}),
    ],
)
def test_what_a_format_cannot_express_is_refused(command, tmp_path, library, setting):
    at.train(PAIRS, tmp_path / "run", steps=1, settings=TINY | setting)
    status, _, error = command(
        "export", "--model", tmp_path / "run", "--to", library, "--out", tmp_path / "out"
    )
    assert status == 2
    assert next(iter(setting)) in error
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_missing_extra_says_what_to_install(command, lab_run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert (
        "pip install transformers"
        in command("export", "--model", lab_run, "--to", "marian", "--out", tmp_path)[2]
    )


@pytest.mark.parametrize("switches", ["pre_norm learned_positions", "rms_norm rotary gated"])
def test_onnx_takes_every_architecture_and_padded_batches(command, tmp_path, switches):
    settings = TINY | dict.fromkeys(switches.split(), True) | {"d_k": 4, "d_v": 5}
    model = at.train(PAIRS, tmp_path / "run", steps=2, settings=settings).model.cpu()
    assert (
        command("export", "--model", tmp_path / "run", "--to", "onnx", "--out", tmp_path / "out")[0]
        == 0
    )
    encoder, decoder = (
        onnxruntime.InferenceSession(tmp_path / f"out/{half}.onnx")
        for half in ("encoder", "decoder")
    )
    source, target, on = random_ids([7, 2, 4]), random_ids([4, 4, 4]), np.ones((1, 2), "float32")
    feed = {"source": source.numpy(), "positions_on": np.ones((), "float32")}
    feed["source_keys"], feed["source_values"] = encoder.run(
        ["source_keys", "source_values"], feed | {"heads_on": on}
    )
    feed |= {"self_heads_on": on, "cross_heads_on": on}
    past = [np.zeros((1, 3, 2, 0, width), "float32") for width in (4, 5)]
    with torch.no_grad():
        wanted = next_log_probs(model, model.decode(target, model.encode(source))).exp()
    for t in range(4):
        step = {"token": target[:, [t]].numpy(), "past_keys": past[0], "past_values": past[1]}
        log_probs, *past = decoder.run(["log_probs", "keys", "values"], feed | step)
        torch.testing.assert_close(torch.tensor(log_probs).exp(), wanted[:, t])
    assert str(ROOT).encode() not in (tmp_path / "out/decoder.onnx").read_bytes()
