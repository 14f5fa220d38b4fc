"""Every chapter runs from its first cell to its last on a machine that has a GPU."""

import json
import re
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest
import tokenizers
import torch

import annotated_transformer as at
from annotated_transformer.data.batches import Sentences
from annotated_transformer.decoding.beam import ask_model
from annotated_transformer.decoding.greedy import plain_greedy
from benchmarks.chapter import code_cells, run_chapter
from book.solutions import answer_file
from tests.helpers import ROOT, made_up_shakespeare
from tests.simulated_gpu import simulated_gpu
from tests.toolkit.hub.published import CHAT_TEMPLATE, publish

CHAPTERS = sorted(path.stem for path in ROOT.glob("nbs/*.ipynb"))
LAB = {'"multi30k"': '"lab"'}
QUICKLY = {"timing.show(": "(lambda calls, rounds=0: timing.show(calls, 1))("}
NARROW = {"d_model=768, d_ff=3072": "d_model=24, d_ff=24"}
# What is replaced in the code of each recorded chapter, to make it tiny.
SHRUNK = {
    "20_translator": LAB
    | {"6000, 3, 3, d_model=256, d_ff=512": "600, 1, 1, d_model=16, d_ff=16", "1000, 40": "9, 1"}
    | {"valid[:100]": "valid[:2]", "scores_on(test,": "scores_on(test[:9],"},
    "22_change_one_thing": LAB
    | {", 4, {}": ', 1, {"layers": 1, "d_model": 16, "d_ff": 16, "warmup": 9, "beam_size": 1}'},
    "23_papers_run": LAB
    | {
        '3, "d_model": 256, "d_ff": 512': '1, "d_model": 16, "d_ff": 16',
        "epochs = 40": "epochs = 1",
    },
    "25_roofline": QUICKLY
    | {
        "1024, 1024": "9, 9",
        "2**25": "9",
        "8192, 4096": "9, 9",
        "8192, 512": "9, 512",
        "136, 15": "2, 3",
    }
    | {'"inductor"': '"eager"', "range(1000)": "range(2)"},
    "26_fast_search": QUICKLY | {"ModelConfig())": "ModelConfig(600, 1, 1, 16, 16, 2))"},
    "27_flash_attention": QUICKLY | {"[512, 1024, 2048, 4096, 8192]": "[8, 16]"},
    "28_precision": QUICKLY
    | {"[:200]": "[:4]", "arange(200)": "arange(4)", "1024, 1024": "9, 9"}
    | {"enumerate(changes)": "enumerate(changes[:0])"},
    "33_parallel": QUICKLY | {"1024 // length, length": "1, 2"},
    "34_table1": {"[8, 32, 128, 512, 2048, 8192]": "[8, 32]"},
    "41_heads": {'"tatoeba:valid"': '"lab:valid"', "[:600]": "[:4]"},
    "42_patching": {", 8)": ", 2)", '"James"], 24': '"James"], 2'},
    "49_conclusion": {},  # it is short, and draws a tree that the model got right
    "37_gpt2": NARROW,
    "38_bert": NARROW,
    "39_t5": {
        "vocab_size=32128 + 1)": "32128 + 1, 1, 1, d_model=16, d_ff=16)",
        '"wmt14:test"))[::10]': '"lab:test"))[::250]',
    },
    "40_llama": {
        "d_model=576, d_ff=1536": "d_model=18, d_ff=18",
        "islice(coming, 60)": "islice(coming, 3)",
    },
    "45_train_gpt": {
        "1500, 100, 4e-3": "3, 1, 4e-3",
        "count=160": "count=3",
        "minutes=1": "steps=2",
        "[2, 4, 8, 16, 32]": "[1, 2]",
        "4, d_model=128, d_ff=512": "1, d_model=16, d_ff=16",
    },
    "46_scaling": {
        "round(compute / flops_per_token(model) / BATCH)": "1",
        "(1, 2, 3)": "(1,)",
        "bottom = -parabola[1] / (2 * parabola[0])": "bottom = 9",  # there is no valley
        "ids[-30_000:]": "ids[-99:]",
    },
    "47_lora": {
        '"multi30k", f': 'list(at.read_corpus("lab"))[:40], f',
        "minutes=10": "steps=2",
        '"multi30k:test"))': '"lab:test"))[:2]',
        '"wmt14:test"))[::10]': '"lab:test"))[2:4]',
    },
    "48_assistant": {
        "steps=40": "steps=2",
        "max_tokens=60": "max_tokens=2",
        "badness(two[0]) != badness(two[1])": "number < 5",
    },
}
SAYS = {
    "19_your_own": ["Yours: 19 of 19"],
    "20_translator": ["Yours: 19 of 19", "an ordinary model folder"],
    "22_change_one_thing": ["Obvious decodes differently step by step", "trained as Rotary"],
}
# Random models of those sizes stand in for the published ones.
PUBLISHED = {
    "37_gpt2": (
        "gpt2",
        {
            "vocab_size": 50257,
            "n_embd": 24,
            "n_inner": 24,
            "n_layer": 12,
            "n_head": 12,
            "n_positions": 1024,
        },
    ),
    "38_bert": (
        "bert",
        {
            "vocab_size": 30522,
            "hidden_size": 24,
            "num_hidden_layers": 12,
            "num_attention_heads": 12,
        },
    ),
    "39_t5": ("t5", {"vocab_size": 32128, "d_kv": 2, "d_ff": 16, "num_layers": 1, "num_heads": 8}),
    "40_llama": (
        "llama",
        {
            "vocab_size": 49152,
            "hidden_size": 18,
            "intermediate_size": 18,
            "num_hidden_layers": 30,
            "num_attention_heads": 9,
            "num_key_value_heads": 3,
            "max_position_embeddings": 8192,
            "rms_norm_eps": 1e-5,
            "tie_word_embeddings": True,
            "rope_parameters": {"rope_type": "default", "rope_theta": 100_000},
        },
    ),
}
PUBLISHED["42_patching"] = PUBLISHED["37_gpt2"]
PUBLISHED["47_lora"] = "t5", {}
PUBLISHED["48_assistant"] = "llama", {"vocab_size": 2000}


def stand_in(chapter, folder):
    """A folder of the published model's name, with a token for each word of the chapter."""
    code = "\n".join(code for code, _ in code_cells(chapter))
    family, sizes = PUBLISHED[chapter]
    folder = publish(folder / re.search(r'^name = "(.*)"', code, re.MULTILINE)[1], family, **sizes)
    if chapter == "47_lora":  # an imported T5 has a vocabulary of another kind
        return
    config = {"eos_token": "<|im_end|>", "chat_template": CHAT_TEMPLATE}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    words = dict.fromkeys(["<pad>", "</s>", "<unk>", *re.findall(r"\w+", code)])
    names = [*words, *(f"<{n}>" for n in range(len(words), sizes["vocab_size"] - 2))]
    names = {name: number for number, name in enumerate([*names, "[MASK]", "<|im_end|>"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(names, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["[MASK]", "<|im_end|>"])
    tokenizer.save(str(folder / "tokenizer.json"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_runs_where_there_is_a_gpu(chapter, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    if chapter in PUBLISHED:
        stand_in(chapter, tmp_path)
    if chapter in ("45_train_gpt", "46_scaling"):
        made_up_shakespeare(tmp_path, monkeypatch)
    with simulated_gpu(), torch.enable_grad(), plt.rc_context():
        names = run_chapter(chapter, SHRUNK.get(chapter, {}), answer_file())
    plt.close("all")
    metadata = json.loads((ROOT / f"nbs/{chapter}.ipynb").read_bytes())["metadata"]
    assert ("mystnb" in metadata) == (chapter in SHRUNK)
    assert "accelerator" not in metadata or "cuda" in str(names["device"])
    out = " ".join(capsys.readouterr().out.split())
    assert [words for words in SAYS.get(chapter, []) if words not in out] == []


@pytest.mark.parametrize("chapter", [name for name in CHAPTERS if name not in SHRUNK])
def test_a_chapter_that_the_build_runs_measures_no_time(chapter):
    code = "\n".join(code for code, _ in code_cells(chapter))
    assert not re.search(r"\b(timing|timeit|time\.\w+\(|at\.train\()", code)


@pytest.mark.parametrize(
    "forbidden",
    [
        lambda x: x + torch.ones(3),
        lambda x: torch.cat([x, torch.ones(3)]),
        lambda x: torch.ones(3)[x > 0],
        lambda x: torch.nn.Linear(3, 3)(x),
        lambda x: torch.nn.Linear(3, 3).cuda()(x.cpu()),
        lambda x: x[1:].square().numpy(),
        lambda x: plt.plot(x),
    ],
)
def test_the_simulated_gpu_refuses_what_cuda_does(forbidden):
    with simulated_gpu():
        x = torch.ones(3).to("cuda") * torch.tensor(2.0)
        assert (x.device.type, x[torch.tensor([0])].cpu().numpy().tolist()) == ("cuda", [2])
        with pytest.raises((RuntimeError, TypeError), match=r"same device|to numpy"):
            forbidden(x)


def test_the_plain_searches_take_a_model_on_the_gpu():
    with simulated_gpu():
        translator = at.Translator.load("tatoeba-en-de")
        ids = translator.subwords.encode(["The dog sleeps."])
        source = Sentences.of(ids).padded(torch.arange(1).numpy()).cuda()
        written = plain_greedy(translator.model, source, 20)
        assert list(ask_model(translator.model, source, 1)(())) == written[:1]
    assert translator.subwords.decode(written) == "Der Hund schläft."


def test_the_run_on_drive_is_uploaded_before_its_cell_ends(tmp_path, monkeypatch):
    saved = []
    drive = SimpleNamespace(
        mount=lambda place: None,
        flush_and_unmount=lambda: saved.extend(tmp_path.glob("drive/*/*/model.json")),
    )
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace(drive=drive))
    changes = {
        "keep_on_drive = False": "keep_on_drive = True",
        "/content/drive/MyDrive": f"{tmp_path}/drive",
    }
    with simulated_gpu():
        run_chapter("23_papers_run", SHRUNK["23_papers_run"] | changes)
    assert len(saved) == 1
