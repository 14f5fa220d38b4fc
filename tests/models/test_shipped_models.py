import json
import re
import shutil

import pytest
from safetensors.torch import load_file

import annotated_transformer as at
from annotated_transformer.course.measurements import recorded
from annotated_transformer.toolkit.model_folder import SHIPPED
from annotated_transformer.toolkit.system.files import sha256
from benchmarks import as_written, cards
from tests.helpers import ROOT

every_model = pytest.mark.parametrize("name", sorted(path.name for path in SHIPPED.iterdir()))


def test_translate_needs_no_model_and_no_network(command):
    assert command("translate", "Where is the station?")[:2] == (0, "Wo ist der Bahnhof?\n")


@every_model
def test_it_is_small_and_credited(name):
    assert sum(path.stat().st_size for path in (SHIPPED / name).iterdir()) < 10_000_000
    assert {
        w.element_size() for w in load_file(SHIPPED / name / "weights.safetensors").values()
    } == {2}
    assert "CC BY 2.0 FR" in (SHIPPED / name / "README.md").read_text("utf-8")


@every_model
def test_it_scores_what_its_card_says(real_data, name):
    stated = recorded(name)["scores"]["tatoeba:test"]["bleu"]
    assert f"| {stated} |" in cards.card(name) == (SHIPPED / name / "README.md").read_text("utf-8")
    split = recorded(name)["scores"]["tatoeba:test"]["split"]
    found = at.evaluate(at.Translator.load(name), "tatoeba:test", split=split)
    assert found.bleu == pytest.approx(stated, abs=0.1)


def test_the_chinese_model_reads_both_scripts(command):
    simplified, traditional = "我喜欢狗。", "我喜歡狗。"
    status, out, _ = command("translate", "--model", "tatoeba-zh-en", simplified, traditional)
    assert (status, out) == (0, "I like dogs.\n" * 2)


@pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")
@every_model
def test_single_words_fare_as_its_card_says(name):
    translator, stated = at.Translator.load(name), recorded("as-written")[name]
    assert as_written.words_right(translator) == pytest.approx(stated["words_right"], abs=0.01)


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("Hello", "Hallo[.!]?"),
        ("dog", "Hund"),
        ("I was born in 1987.", "Ich (bin|wurde) 1987 geboren."),
        ("where is the station", r"[Ww]o ist der Bahnhof\??"),
        ("WHERE IS THE STATION?", r"Wo ist der Bahnhof\?"),
        ("Rose is here.", "Rose ist (hier|da)."),
        ("The rose is red.", "Die Rose ist rot."),
        ("Mr. Smith is my teacher.", "Herr Smith ist mein Lehrer."),
        ("I LIVE IN THE US.", "Ich (wohne|lebe) in den (USA|Vereinigten Staaten)."),
        ("My name is Priya.", "(Ich heiße|Mein Name ist) Priya."),
    ],
)
def test_what_a_visitor_types_first(command, typed, wanted):
    status, out, notes = command("translate", typed)
    assert (status, notes) == (0, "")
    assert re.fullmatch(wanted, out.strip())


@pytest.mark.parametrize(
    ("name", "fixture"),
    [
        ("tatoeba-en-de", "tuning-run.json"),
        ("tatoeba-en-de", "augmented-tuning/run.json"),
        ("tatoeba-zh-en", "augmented-tuning-zh/run.json"),  # it had another dropout
    ],
)
def test_a_run_begun_from_retired_weights_resumes(command, tmp_path, name, fixture):
    """The files are from earlier releases. A checkpoint is too large to keep, so we make one."""
    old, run = ROOT / "tests/fixtures/format-1" / fixture, tmp_path / "run"
    data, prepared = tmp_path / "a.tsv", old.with_name("prepared")
    data.write_text("".join(f"I see {n} dogs.\tIch sehe {n} Hunde.\n" for n in range(2, 22)))
    train = ["train", data, "--init", name, "--out", run]
    train += ["--set=augment=1"] * prepared.is_dir() + ["--steps"]
    assert command(*train, 1)[0] == 0
    shutil.copy(old, run / "run.json")
    if prepared.is_dir():
        shutil.copytree(prepared, run / "prepared", dirs_exist_ok=True)
    began, ids = json.loads(old.read_text())["init"], (run / "prepared/source").read_bytes()
    assert began != sha256(SHIPPED / name / "weights.safetensors")
    status, _, notes = command(*train, 2)
    assert (status, "Resuming from step 1" in notes) == (0, True)
    assert json.loads((run / "run.json").read_text())["init"] == began
    assert (run / "prepared/source").read_bytes() == ids

    (run / "run.json").write_text(old.read_text().replace(began, "0" * 64))
    assert "init was 0000" in command(*train, 3)[2]
