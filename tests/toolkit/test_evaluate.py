"""`evaluate` scores what `translate` writes, as sacreBLEU's own command does."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu

import annotated_transformer as at
from annotated_transformer.decoding.scores import score
from tests.helpers import CASES, PAIRS, write_tsv


def lines(path, texts):
    path.write_text("".join(text + "\n" for text in texts), "utf-8")
    return path


@pytest.mark.parametrize("flags", [[], ["--no-split"]])
@pytest.mark.parametrize("count", [1, 2])
def test_it_equals_sacrebleu_on_translates_output(command, lab_run, tmp_path, count, flags):
    pairs = at.read_corpus("lab:test")[:100]
    pairs += [(f"{a} {a}", f"{b} {b}") for a, b in pairs[:5]] + [(pairs[0][0], "Anders.")]
    source = lines(tmp_path / "a.en", [a for a, _ in pairs])
    references = [
        lines(tmp_path / f"{word}.de", [b.replace(word, "Tier") for _, b in pairs])
        for word in ["Hund", "Katze"][:count]
    ]
    flags = ["--model", lab_run, *flags]
    ours = json.loads(command("evaluate", source, *references, "--json", *flags)[1])
    output = command("translate", "--input", source, *flags)[1]
    program = [
        Path(sys.executable).with_name("sacrebleu"),
        *references,
        "-w",
        "6",
        "-m",
        "bleu",
        "chrf",
    ]
    done = subprocess.run(program, input=output.encode(), capture_output=True, check=True)
    bleu, chrf = json.loads(done.stdout)
    assert 50 < ours["bleu"] < 100
    assert (ours["bleu"], ours["chrf"]) == pytest.approx((bleu["score"], chrf["score"]), abs=1e-5)
    assert (ours["bleu_signature"], ours["split"]) == (bleu["signature"], "--no-split" not in flags)
    found = at.evaluate(at.Translator.load(lab_run), [source, *references], split=ours["split"])
    assert found.bleu == ours["bleu"]


def test_rows_with_one_source_are_its_references_in_any_order(tmp_path):
    translator, pairs = (
        at.Translator.load("tatoeba-en-de"),
        at.read_corpus(CASES / "two-references.tsv"),
    )
    files = [
        lines(tmp_path / name, [pair[side] for pair in pairs[first::2]])
        for name, side, first in [("a.en", 0, 0), ("a.de", 1, 0), ("b.de", 1, 1)]
    ]
    wanted = at.evaluate(translator, files)
    assert (wanted.sentences, wanted.bleu_signature[:7]) == (3, "nrefs:2")
    assert at.evaluate(translator, CASES / "two-references.tsv") == wanted
    assert (
        at.evaluate(translator, write_tsv(tmp_path / "a.tsv", pairs[::2] + pairs[1::2])) == wanted
    )
    assert "nrefs:var" in at.evaluate(translator, pairs[1:]).bleu_signature
    with pytest.raises(at.InputError, match=r"c\.de has 1"):
        at.evaluate(translator, [*files, lines(tmp_path / "c.de", ["Eins."])])


def test_a_test_set_in_sgml_with_two_translators(lab_run, tmp_path):
    def document(system, text):
        return f'<doc sysid="{system}" docid="d">\n<seg id="1">{text}</seg>\n</doc>'

    source = lines(tmp_path / "a.en.sgm", ["<srcset>", document("s", "The dog sleeps.")])
    texts = [document("A", "Das Tier ruht."), document("B", "Der Hund schläft.")]
    found = at.evaluate(
        at.Translator.load(lab_run), [source, lines(tmp_path / "a.de.sgm", ["<refset>", *texts])]
    )
    assert (found.sentences, found.bleu_signature[:7]) == (1, "nrefs:2")
    assert found.bleu == pytest.approx(100)


def test_a_blank_is_no_reference(lab_run, tmp_path):
    translator, (english, german) = at.Translator.load(lab_run), zip(*PAIRS[:20], strict=True)
    longer = [f"{text} Und so weiter, und so fort." for text in german]
    source, whole = lines(tmp_path / "a.en", english), lines(tmp_path / "a.de", longer)
    gaps = lines(tmp_path / "b.de", [longer[0], *[" ", ""] * 9, ""])
    written = translator.translate(english)
    wanted = sacrebleu.corpus_bleu(written, [longer])
    assert wanted.bp < 0.7
    for files in ([source, whole, gaps], [source, gaps, whole]):
        assert at.evaluate(translator, files).bleu == pytest.approx(wanted.score)
    assert score(written, longer, others=[[""] * 20]).bleu == pytest.approx(wanted.score)


@pytest.mark.parametrize(
    ("names", "flags", "message"),
    [
        ("t.en t.de t.fr", [], "t.de is named as de, and .*t.fr as fr"),
        ("t.txt t.de t.FR", ["--target-lang", "de"], "all must be in one language"),
        ("t.en t.fr", [], "t.fr is named as fr, but the target is de"),
        ("t.en t.ref u.fra", [], "u.fra is named as fr, but the target is de"),
        ("t.es t.de", [], "t.es is named as es, but the source is en"),
    ],
)
def test_a_file_in_another_language_is_refused(command, lab_run, tmp_path, names, flags, message):
    files = [lines(tmp_path / name, ["The dog sleeps."]) for name in names.split()]
    status, out, error = command("evaluate", *files, "--model", lab_run, *flags)
    assert (status, out) == (2, "")
    assert re.search(message, error)
