import sys
import time
from pathlib import Path

import torch
from safetensors.torch import load_file

from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.data.lab import lab_sentences
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/fixtures/cases"
PROGRAM = [sys.executable, "-m", "annotated_transformer"]
TINY = {
    "vocab_size": 200,
    "layers": 1,
    "d_model": 16,
    "d_ff": 32,
    "heads": 2,
    "batch_tokens": 256,
    "warmup": 10,
}
PAIRS = [(s.english, s.german) for s in lab_sentences()[:200]]
TEXT = "".join(f"{english}\n" for english, _ in PAIRS)
TINY_LM = TINY | {"vocab_size": 300, "max_length": 16, "dropout": 0.1, "lr": 0.02}


def set_flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def write_tsv(path, pairs=PAIRS):
    path.write_text("".join(f"{a}\t{b}\n" for a, b in pairs), encoding="utf-8")
    return path


def made_up_shakespeare(folder, monkeypatch):
    """A text of the real one's length, where the package looks first."""
    text = f"ROMEO:\nthe dog sleeps quietly\n{TEXT}"
    (folder / "shakespeare").mkdir()
    (folder / "shakespeare/input.txt").write_text((text * 999)[:1_010_000])
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_DATA", str(folder))


def tiny_model(**changes):
    sizes = {"vocab_size": 20, "encoder_layers": 2, "decoder_layers": 2, "d_model": 16}
    sizes |= {"d_ff": 32, "heads": 2, "dropout": 0.0}
    return Transformer(ModelConfig(**sizes | changes))


def random_sentences(lengths, vocab_size=20):
    return [[*torch.randint(4, vocab_size, (n - 1,)).tolist(), 2] if n else [] for n in lengths]


def random_ids(lengths, vocab_size=20):
    rows = random_sentences(lengths, vocab_size)
    return torch.tensor([row + [0] * (max(lengths) - len(row)) for row in rows])


def random_pairs(count):
    sides = (random_sentences(torch.randint(2, 12, (count,)).tolist()) for _ in range(2))
    return Pairs(*map(Sentences.of, sides))


def same_weights(first, second):
    a, b = (load_file(next(Path(folder).glob("*.safetensors"))) for folder in (first, second))
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def gradients(module):
    return torch.cat([parameter.grad.flatten() for parameter in module.parameters()])


def wait_for(condition, pause=0.005, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
