import json
import os
import shutil
import subprocess
import sys

import pytest

import annotated_transformer as at
from annotated_transformer.cli.streaming import arrivals
from annotated_transformer.decoding.scores import score
from tests.helpers import PAIRS, PROGRAM, write_tsv


@pytest.mark.parametrize("words", [["--help"], ["train", "--help"], ["--version"]])
def test_help_does_not_import_torch(words):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *words],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout
    assert "annotated_transformer.cli" in done.stderr
    assert "torch" not in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "required: COMMAND"),
        ("train lab", "--out"),
        ("train nowhere.tsv --out OUT", "nowhere.tsv is neither a file nor a data set"),
        ("train . --out OUT", "is a folder"),
        ("train lab:dev --out OUT", "no split 'dev'"),
        ("train multi30k --target-lang es --out OUT", "has en, de, fr"),
        ("train lab --source-lang de --target-lang de --out OUT", "both de"),
        ("train lab --out OUT --steps 0", "steps must be above 0"),
        ("train lab --out OUT --minutes nan", "minutes must be a number"),
        ("train lab --out OUT --steps 1 --epochs 1", "not allowed with"),
        ("train lab --out OUT --seed -1", "seed must be from 0"),
        ("train lab --out OUT --preset huge", "no preset 'huge'"),
        ("train lab --out OUT --set head=2", "did you mean heads?"),
        ("train lab --out OUT --set heads", "KEY=VALUE"),
        ("train lab --out OUT --set heads=2.5", "a whole number"),
        ("train lab --out OUT --set heads=3", "does not divide"),
        ("train lab --out OUT --set dropout=1", "dropout must be from 0"),
        ("train lab --out OUT --set pre_norm=maybe", "true or false"),
        ("train lab --out OUT --device tpu", "--device is auto"),
        ("train lab --out OUT --device cuda:99", "CUDA GPUs"),
        ("train lab --out MODEL/model.json", "is a file"),
        ("train lab --out MODEL --init MODEL", "another folder"),
        ("train lab --out OUT --set layers=1000000000", "does not fit in memory"),
        ("train lab --out OUT --set d_ff=10000000000", "does not fit in memory"),
        ("train lab --out OUT --set lr=1e300", "lr must be above 0, and at most"),
        ("train lab --out OUT --set warmup=" + "9" * 400, "warmup must be below 2^63"),
        ("train lab --out OUT --set length_penalty=400", "overflows"),
        ("train lab --out ~nouser/x", "no home folder for ~nouser"),
        ("inspect ~nouser/x", "no home folder"),
        ("translate Hi --model ~nouser/x", "no home folder"),
        ("translate Hi --model MODEL --length-penalty 400", "can be at most"),
        ("translate Hi --model OUT", "is not a model folder"),
        ("translate Hi --model MODEL --beam 0", "from 1 to 256"),
        ("translate --model MODEL --input OUT", "cannot read"),
        ("translate Hi --model MODEL --input a.txt", "not both"),
        ("evaluate lab --source-lang de --target-lang en --model MODEL", "the model is en to de"),
        ("inspect MODEL/model.json --encoding klingon", "not a text encoding"),
        ("inspect a b c", "two line-aligned files"),
    ],
)
def test_bad_arguments_get_one_line(command, lab_run, tmp_path, words, message):
    arguments = [
        w.replace("OUT", str(tmp_path / "out")).replace("MODEL", str(lab_run))
        for w in words.split()
    ]
    status, output, error = command(*arguments)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert message in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "subwords.model"])
@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', b'{"format": 99}'])
def test_a_damaged_model_names_its_file(command, lab_run, tmp_path, name, content):
    shutil.copytree(lab_run, tmp_path / "m")
    (tmp_path / "m" / name).write_bytes(content)
    status, _, error = command("translate", "Hi", "--model", tmp_path / "m")
    assert (status, error.count("\n")) == (2, 1)
    assert name in error


def test_blank_lines_keep_their_places(command, lab_run, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("\r\nThe dog sleeps.\r\n \r\nThe\u2028cat sings.\r\n\r\n", "utf-16", newline="")
    status, output, _ = command("translate", "--model", lab_run, "--input", path)
    assert (status, [bool(line) for line in output.splitlines()]) == (
        0,
        [False, True, False, True, False],
    )
    assert output.splitlines()[1] == "Der Hund schläft."


def test_an_over_long_line_is_named_after_the_lines_before_it(command, lab_run, tmp_path):
    (tmp_path / "a.txt").write_text("The dog sleeps.\n" + "dog " * 100_000)
    status, output, error = command("translate", "--model", lab_run, "--input", tmp_path / "a.txt")
    assert (status, output) == (2, "Der Hund schläft.\n")
    assert "line 2" in error
    assert "1,024" in error


def test_translate_answers_each_line_while_its_input_is_open(lab_run):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*PROGRAM, "translate", "--model", lab_run], **pipes) as process:
        for source, wanted in [("The dog sleeps.", "Der Hund schläft.\n"), ("", "\n")]:
            print(source, file=process.stdin, flush=True)
            assert process.stdout.readline() == wanted
    assert process.returncode == 0


def test_bursts_are_bounded_and_keep_the_order():
    found = list(arrivals(range(4500), lambda _: 1))
    assert max(map(len, found)) <= 2000
    assert [item for burst in found for item in burst] == list(range(4500))


@pytest.mark.parametrize(
    ("text", "lang", "tokenizer"),
    [
        ("我们去北京。", "zh-TW", "zh"),
        ("我们去北京。", None, "zh"),
        ("わたしは学生です。", None, "char"),
        ("Wir gehen heute heim.", "de", "13a"),
    ],
)
def test_the_tokenizer_suits_the_target(text, lang, tokenizer):
    scores = score([text], [text], lang)
    assert scores.bleu == pytest.approx(100)
    assert f"tok:{tokenizer}|" in str(scores)


def test_inspect_prints_one_json_array_a_line(command, tmp_path):
    pairs = [*PAIRS[:3], ("a\u2028b", "ü")]
    status, output, notes = command("inspect", write_tsv(tmp_path / "a.tsv", pairs), "--pairs")
    assert (status, [tuple(json.loads(line)) for line in output.splitlines()]) == (0, pairs)
    assert "1 and 2, no header" in notes


def test_translate_refuses_what_is_not_a_list_of_text(lab_run):
    translator = at.Translator.load(lab_run)
    assert translator.translate([]) == []
    for texts, message in [
        ("A dog.", "a list"),
        (["a", 3], "text 2"),
        (["\ud800"], "not valid Unicode"),
    ]:
        with pytest.raises(at.InputError, match=message):
            translator.translate(texts)


@pytest.mark.skipif(sys.platform != "linux", reason="reads what GNU OpenMP reports")
@pytest.mark.parametrize(
    ("load", "given", "spins"),
    [
        (100, {}, 500),
        (10, {}, 300000),
        (100, {"GOMP_SPINCOUNT": "77"}, 77),
        (100, {"OMP_WAIT_POLICY": "passive"}, 0),
    ],
)
def test_threads_spin_briefly_on_a_busy_machine_unless_the_user_has_chosen(load, given, spins):
    rest = {k: v for k, v in os.environ.items() if k not in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")}
    environment = rest | given | {"OMP_DISPLAY_ENV": "verbose"}
    code = f"import psutil; psutil.cpu_percent = lambda *_, **__: [0, {load}]\n"
    code += "from annotated_transformer.cli import main; main(['inspect', 'absent.tsv'])"
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert f"GOMP_SPINCOUNT = '{spins}'" in done.stderr
    assert "OMP_NUM_THREADS = '1'" in done.stderr
