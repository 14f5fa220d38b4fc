"""Files that are easy to misread without noticing, and files that are out of all proportion."""

import gzip
import json
import shutil
import tracemalloc

import pytest

from annotated_transformer import InputError, read_corpus
from annotated_transformer.toolkit.corpus import xml
from annotated_transformer.toolkit.corpus.file import File
from tests.helpers import CASES
from tests.toolkit.corpus.test_readers import LANGS, saved, tmx, tsv, xlsx, zipped

FOUR = [
    ("The soup is cold.", "Die Suppe ist kalt."),
    ("We need more time.", "Wir brauchen mehr Zeit."),
    ("She opened the window.", "Sie öffnete das Fenster."),
    ("I like this song.", "Ich mag dieses Lied."),
]
SWAPPED = [pair[::-1] for pair in FOUR]


def seen(*files, **options):
    corpus = read_corpus(*files, **options)
    return corpus.source_lang, corpus.target_lang, list(corpus)


def test_codes_on_every_row(tmp_path):
    path = CASES / "codes-on-every-row.txt"
    assert seen(path) == seen(path, columns="3,4") == ("de", "en", SWAPPED)
    assert seen(path, **LANGS) == seen(path, columns="4,3") == ("en", "de", FOUR)
    rows = [("en", a, "de", b) for a, b in FOUR[:3]] + [("de", SWAPPED[3][0], "en", SWAPPED[3][1])]
    assert seen(saved(tmp_path / "a.tsv", tsv(rows))) == ("en", "de", FOUR)
    rows = [("eng", "deu", *pair) for pair in FOUR] + [("eng", "fra", "Yes.", "Oui.")]
    assert read_corpus(saved(tmp_path / "b.tsv", tsv(rows)), **LANGS).dropped == {
        "in other languages": 1
    }


@pytest.mark.parametrize("name", ["news.{}.sgm", "talk.{}.xml"])
def test_the_test_sets_of_wmt_and_iwslt(tmp_path, name):
    source, target = (CASES / name.format(lang) for lang in ("en", "de"))
    assert seen(source, target) == ("en", "de", FOUR)
    plain = saved(tmp_path / "a.de", "".join(f"{b}\n" for _, b in FOUR) + "\n")
    assert seen(source, plain) == ("en", "de", FOUR)
    both = zipped(
        **{path.name: path.read_text("utf-8").encode("utf-16") for path in (source, target)}
    )
    assert seen(saved(tmp_path / "a.zip", both), source_lang="de") == ("de", "en", SWAPPED)
    for files, message in [
        ([source], "one side of a test set"),
        ([target, source], "source's file first"),
        ([source, saved(tmp_path / "b.de", "Eins.\n")], "4 sentences but .* has 1"),
        (
            [source, saved(tmp_path / "c.sgm", target.read_text("utf-8").replace('"4"', '"5"'))],
            "segment 4",
        ),
        (
            [source, saved(tmp_path / "d.sgm", target.read_text("utf-8").replace("</seg>", "", 1))],
            "never closed",
        ),
    ]:
        with pytest.raises(InputError, match=message):
            read_corpus(*files, **LANGS)


def test_sgml_is_matched_by_document_and_is_not_xml(tmp_path):
    source = '<srcset><DOC docid="a"><seg id=1>R&D < 5 &amp; &copy</seg></DOC>'
    source += '<DOC docid="b"><seg id=1>B\nb</seg>'
    target = '<refset><doc docid="b"><seg id="1">β</seg></doc><doc docid="a"><seg id="1">α</seg>'
    corpus = read_corpus(saved(tmp_path / "a.sgm", source), saved(tmp_path / "b.sgm", target))
    assert list(corpus) == [("R&D < 5 & &copy", "α"), ("B b", "β")]


def test_wmts_xml_has_both_sides_and_every_reference(tmp_path):
    def side(tag, lang, texts):
        segments = "".join(f'<seg id="{n}">{text}</seg>' for n, text in enumerate(texts, 1))
        return f'<{tag} lang="{lang}"><p>{segments}</p></{tag}>'

    english, german = zip(*FOUR, strict=True)
    sides = side("src", "en", english) + side("ref", "de", german) + side("ref", "de", ["Kalt."])
    sides += side("hyp", "de", "abcd")
    text = f"<?xml version='1.0'?><dataset><collection><doc>{sides}</doc></collection></dataset>"
    wanted = [FOUR[0], (english[0], "Kalt."), *FOUR[1:]]
    assert seen(saved(tmp_path / "a.xml", text)) == ("en", "de", wanted)


def test_a_language_with_only_a_three_letter_code(tmp_path):
    source, target, pairs = seen(CASES / "pidgin.tsv", target_lang="en")
    assert (source, target, len(pairs), pairs[0]) == (
        "pcm",
        "en",
        3,
        ("Gud monin.", "Good morning."),
    )
    assert seen(CASES / "pidgin.pcm", CASES / "pidgin.en") == (source, target, pairs)
    for first in (CASES / "pidgin.pcm", shutil.copy(CASES / "pidgin.pcm", tmp_path / "a.txt")):
        with pytest.raises(InputError, match="source's file first"):
            read_corpus(first, CASES / "pidgin.en", source_lang="en")
    words = [("it", "sie"), ("dog", "Hund")]
    assert seen(saved(tmp_path / "words.tsv", tsv(words))) == (None, None, words)


PANDAS = {
    "columns": {
        lang: dict(enumerate(pair[i] for pair in FOUR)) for i, lang in [(1, "de"), (0, "en")]
    },
    "index": {i: {"de": b, "en": a} for i, (a, b) in enumerate(FOUR)},
    "split": {"columns": ["de", "en"], "index": [0, 1, 2, 3], "data": SWAPPED},
}


@pytest.mark.parametrize("options", [LANGS, {"columns": "en,de"}])
@pytest.mark.parametrize("layout", ["nested", *PANDAS])
def test_nested_json_and_what_pandas_writes(tmp_path, layout, options):
    path, names = CASES / "nested.json", {"columns": "en_sentence,de_sentence"}
    if layout in PANDAS:
        path, names = saved(tmp_path / "a.json", json.dumps(PANDAS[layout])), options
    assert seen(path, **names if "columns" in options else options) == ("en", "de", FOUR)


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.json", '[{"q": "a", "r": "b"}]', {"columns": "x,y"}),
        ("a.json", '{"one": [["a", "b"]], "two": [["c", "d"]]}', {"part": "three"}),
        ("a.zip", zipped(**{"x.tsv": "a\tb\n", "y.tsv": "c\td\n"}), {"part": "z.tsv"}),
        ("a.tsv", b"a\t\x81\n", {"encoding": "cp1252"}),
        ("a.csv", "en,de,fr\nyes,ja,oui\n", {"source_lang": "en"}),
        ("a.csv", "en,de\nyes,ja\n", {"source_lang": "fr"}),
    ],
    ids=range(6),
)
def test_no_error_advises_what_was_done(tmp_path, name, content, option):
    with pytest.raises(InputError, match=name) as caught:
        read_corpus(saved(tmp_path / name, content), **option)
    assert f"--{next(iter(option)).replace('_', '-')}" not in str(caught.value)


def test_a_named_encoding_is_obeyed(tmp_path, command):
    chinese = saved(tmp_path / "a.zh", "模式\n".encode("gb18030"))
    assert chinese.read_bytes().decode() == "ģʽ\n"
    plain, accented = saved(tmp_path / "a.en", "mode\n"), saved(tmp_path / "a.fr", "modèle\n")
    both = saved(tmp_path / "a.tsv", "mode\t模式\n".encode("gb18030"))
    assert list(read_corpus(both, encoding="gb18030")) == [("mode", "模式")]
    assert list(read_corpus(plain, chinese, encoding="gb18030")) == [("mode", "模式")]
    assert list(read_corpus(accented, chinese, encoding="utf-8, gb18030")) == [("modèle", "模式")]
    assert "was read as Unicode" in str(read_corpus(accented, chinese, encoding="gb18030"))
    legacy = saved(tmp_path / "a.de", "grün\n".encode("cp1252"))
    assert list(read_corpus(accented, legacy, encoding="cp1252")) == [("modèle", "grün")]
    with pytest.raises(InputError, match="names 2 encodings"):
        read_corpus(both, encoding="utf-8,gb18030")


def test_unmarked_utf16_that_starts_with_chinese(tmp_path):
    pairs = [("一个人", "a person"), ("模式", "mode")]
    for encoding in ("utf-16-le", "utf-16-be"):
        assert list(read_corpus(saved(tmp_path / "a.tsv", tsv(pairs).encode(encoding)))) == pairs


def peak_megabytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_a_coloured_corner_costs_nothing(tmp_path):
    read_corpus(xlsx(tmp_path / "a.xlsx", one=FOUR))  # so that imports are not counted
    found = []
    assert peak_megabytes(lambda: found.extend(read_corpus(CASES / "coloured-corner.xlsx"))) < 80
    assert len(found) == 3


def test_tmx_on_one_line_is_streamed(tmp_path):
    path = saved(tmp_path / "a.tmx", tmx([("a" * 1000, "b" * 1000)] * 5000).replace("\n", ""))
    units = []
    assert peak_megabytes(lambda: units.extend(1 for _ in xml.elements(File(path), ["tu"]))) < 4
    assert len(units) == 5000


def test_a_long_run_of_spaces(tmp_path):
    """In quadratic time, these would take hours."""
    pairs = [("a" + " " * 900_000 + "b", "c")]
    assert list(read_corpus(saved(tmp_path / "a.tmx", tmx(pairs)))) == pairs
    assert list(read_corpus(saved(tmp_path / "a.tsv", tsv(pairs)))) == pairs


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlf", '<?xml version="1.0"?><!-- <tmx> --><xliff version="1.2"/>', "is XLIFF"),
        ("a.xml", "<resources><string/></resources>", "opens with <resources>"),
        ("a.tmx", "<tmx>" + "<hi>" * 100_000, "deeper than the limit of 100"),
        ("a.tmx", "<tmx><tu>" + "a" * 10_100_000, "limit of 10,000,000 characters"),
        ("a.json.gz", gzip.compress(b'[["a') + gzip.compress(b"a" * 2**20) * 3000, "200 times"),
        ("a.json.gz", gzip.compress(b"[\n") + gzip.compress(b"[],\n" * 2**18) * 300, "200 times"),
    ],
    ids=range(6),
)
def test_what_is_not_a_corpus_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(tmp_path / name, content))


@pytest.mark.parametrize(
    "words", [["inspect"], ["inspect", "--pairs"], ["inspect", "--columns", "x,y"]]
)
def test_escape_codes_are_shown_as_text(command, tmp_path, words):
    rows = [("source (\x1b[2J)", "target"), ("a \x1b]0;x\x07 \x9b2J", "b \u202e")]
    _, output, notes = command(*words, saved(tmp_path / "\x1b[1m.tsv", tsv(rows)))
    assert "\\u001b" in output + notes
    assert (output + notes).replace("\n", "").isprintable()
