"""Two models side by side: the significance test, and their curves."""

import json
import re
import subprocess
import sys

import pytest

import annotated_transformer as at
from annotated_transformer.toolkit import evaluation
from annotated_transformer.toolkit.runs.metrics import read_metrics
from tests.helpers import PAIRS, ROOT, write_tsv

OTHER = ROOT / "tests/fixtures/format-1/model"


def test_it_agrees_with_sacrebleus_own_command(lab_run, command, tmp_path):
    # Both models get `lab` right. Without its second word, a source makes them differ.
    pairs = [(re.sub(r" \w+", "", source, count=1), target) for source, target in PAIRS[:60]]
    english, german = zip(*pairs, strict=True)
    files = {"reference": german}
    files |= {
        k: at.Translator.load(m).translate(english) for k, m in [("a", lab_run), ("b", OTHER)]
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    line = "-m sacrebleu reference -i b a -m bleu chrf --paired-ar -f text -w 4"
    table = subprocess.check_output([sys.executable, *line.split()], cwd=tmp_path).decode()
    wanted = re.findall(r"(?<= )[0-9]+\.[0-9]{4}\b", table)
    data = write_tsv(tmp_path / "a.tsv", pairs)
    ours = json.loads(
        command("evaluate", data, "--model", lab_run, "--against", OTHER, "--json")[1]
    )
    found = [scores[key] for scores in (ours["against"], ours) for key in ("bleu", "chrf")]
    assert [*found, ours["bleu_p"], ours["chrf_p"]] == pytest.approx(
        [*map(float, wanted)], abs=1e-3
    )


def test_a_real_gap_is_told_from_none(lab_run):
    translator, other = at.Translator.load(lab_run), at.Translator.load("tatoeba-en-de")
    same, better = (at.compare(translator, t, PAIRS[:60], 1) for t in (translator, other))
    assert (same.bleu_p, same.chrf_p, str(same).count("could be luck")) == (1, 1, 2)
    assert better.scores == at.evaluate(translator, PAIRS[:60], 1)
    assert better.bleu_p < 0.01
    assert "p < 0.001, more than the luck" in str(better)


def test_a_gap_of_next_to_nothing_is_what_luck_nearly_always_makes(lab_run, monkeypatch):
    translators = [at.Translator.load(lab_run), at.Translator.load(lab_run)]
    german = [f"{n} Hunde schlafen heute" + " sehr" * (n % 7) + " im Garten" for n in range(280)]
    for side, translator in enumerate(translators):  # each spoils every other sentence
        written = [
            text.replace("heute", "x") if n % 2 == side else text for n, text in enumerate(german)
        ]
        written[side] += " x" * side
        monkeypatch.setattr(translator, "written", written, raising=False)
    monkeypatch.setattr(
        evaluation.TestSet, "translated_by", lambda self, model, options: model.written
    )
    found = at.compare(*translators, [(f"dog {n}", text) for n, text in enumerate(german)])
    assert 0 < abs(found.scores.bleu - found.against.bleu) < 0.1
    assert found.bleu_p > 0.9


@pytest.mark.parametrize("pairs", [PAIRS[:2], PAIRS[:10], PAIRS[:2] * 30])
def test_a_few_sentences_are_too_few_to_say(lab_run, pairs):
    found = at.compare(at.Translator.load(lab_run), at.Translator.load("tatoeba-en-de"), pairs)
    assert found.scores.chrf > found.against.chrf
    assert (found.bleu_p, found.chrf_p, str(found).count("too few to say")) == (1, 1, 2)


def test_what_cannot_be_compared_is_refused(lab_run):
    translator = at.Translator.load(lab_run)
    with pytest.raises(at.InputError, match="zh"):
        at.compare(translator, at.Translator.load("tatoeba-zh-en"), PAIRS)
    with pytest.raises(at.InputError, match="from 2 to 20,000 sources"):
        at.compare(translator, translator, [(f"dog {n}", f"Hund {n}") for n in range(20_001)])


def test_curves_are_the_runs_own_and_labels_are_text(lab_run, tmp_path):
    runs = {r"_mine $\oops$": lab_run, "other": ROOT / "tests/fixtures/format-1/run"}
    figure = at.plot_curves(runs)
    for ax, key in zip(figure.axes, ["loss", "valid_loss", "valid_bleu"], strict=True):
        for line, run in zip(ax.lines, runs.values(), strict=True):
            wanted = [[row["step"], row[key]] for row in read_metrics(run) if key in row]
            assert line.get_xydata().tolist() == wanted
    assert [text.get_text() for text in figure.legends[0].get_texts()] == list(runs)
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(at.InputError, match="no rows in metrics"):
        at.plot_curves([lab_run, tmp_path])
