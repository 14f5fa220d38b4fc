import csv
import gzip
import io
import json
import unicodedata
import zipfile
from xml.sax.saxutils import escape

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotated_transformer import InputError, read_corpus

PAIRS = [
    ("Good morning, Anna.", "Guten Morgen, Anna."),
    ('"Stop," he said; she did.', "„Halt“, sagte er; sie tat es."),
    ("It is green.", "Es ist grün."),
    ("NA", "null"),
    ("Two streets on.", "Zwei Straßen weiter."),
]
LANGS = {"source_lang": "en", "target_lang": "de"}


def table(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def tsv(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def tmx(pairs):
    units = "".join(
        f'<tu><tuv xml:lang="de-DE"><seg>{escape(b)}</seg></tuv><tuv '
        f'xml:lang="EN"><seg>{escape(a)}</seg></tuv></tu>\n'
        for a, b in pairs
    )
    return f'<?xml version="1.0"?>\n<tmx><header srclang="en"/><body>\n{units}</body></tmx>\n'


def records(pairs):
    return [{"id": i, "de": b, "en": a} for i, (a, b) in enumerate(pairs)]


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def xlsx(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


WRITERS = {
    "header.csv": lambda pairs: table([("en", "de"), *pairs]),
    "semicolons.csv": lambda pairs: table([("Source", "Target"), *pairs], ";"),
    "bare.tsv": tsv,
    "records.jsonl": lambda pairs: json_lines(records(pairs)),
    "hub.json": lambda pairs: json_lines({"translation": {"de": b, "en": a}} for a, b in pairs),
    "records.json": lambda pairs: json.dumps(records(pairs), indent=2),
    "wrapped.json": lambda pairs: json.dumps({"version": 1, "data": records(pairs)}),
    "memory.tmx": tmx,
}
LAYOUTS = {name: write(PAIRS) for name, write in WRITERS.items()} | {
    "bare.csv": table(PAIRS),
    "bare-semicolons.csv": table(PAIRS, ";"),
    "declared.csv": "sep=;\n" + table([("en", "de"), *PAIRS], ";"),
    "all-quoted.tsv": table(PAIRS, "\t", quoting=csv.QUOTE_ALL),
    "spreadsheet.tsv": table(PAIRS, "\t"),
    "title.csv": "My phrases, 2024\n\n"
    + table([("ID", "GERMAN", "Notes", " English "), *((1, b, "x", a) for a, b in PAIRS)]),
    "empty-rows.csv": table([("en", "de"), ("", ""), *PAIRS[:2], (), *PAIRS[2:], ("", "")]),
    "numbered.tsv": tsv((str(i), *pair, "") for i, pair in enumerate(PAIRS)),
    "tags.tsv": tsv([("text_de", "en-US"), *(pair[::-1] for pair in PAIRS)]),
    "arrays.json": json.dumps(PAIRS),
    "arrays.jsonl": json_lines(PAIRS),
    "columns.json": json.dumps({"de": [b for _, b in PAIRS], "en": [a for a, _ in PAIRS]}),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-be"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "unended": lambda text: text.rstrip("\n").encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "gz": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_however_saved_gives_the_same_pairs(tmp_path, name):
    for saving, encode in SAVINGS.items():
        path = saved(tmp_path / (name + ".gz" * (saving == "gz")), encode(LAYOUTS[name]))
        assert list(read_corpus(path, **LANGS)) == PAIRS, saving
    path = saved(
        tmp_path / "a.zip", zipped(**{name: LAYOUTS[name], "README.md": "", "__MACOSX/x": ""})
    )
    assert list(read_corpus(path, **LANGS)) == PAIRS


sentences = st.text(st.sampled_from("ab é,;|\"'\\<&{]你🙂\u2028\x85"), max_size=12).map(
    "x {} y.".format
)


@pytest.mark.parametrize("name", WRITERS)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(pairs=st.lists(st.tuples(sentences, sentences), min_size=1, max_size=6))
def test_any_pairs_are_read_back(tmp_path_factory, name, pairs):
    path = saved(tmp_path_factory.getbasetemp() / name, WRITERS[name](pairs))
    assert list(read_corpus(path, **LANGS)) == pairs


def test_parquet_and_xlsx(tmp_path):
    rows = [{"translation": {"de": b, "en": a}} for a, b in PAIRS]
    pa.parquet.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert list(read_corpus(tmp_path / "a.parquet", **LANGS)) == PAIRS
    rows = [["Phrases"], [], [None, "English", "Deutsch"], *([None, *pair] for pair in PAIRS)]
    assert list(read_corpus(xlsx(tmp_path / "a.xlsx", one=rows))) == PAIRS
    two = xlsx(tmp_path / "b.xlsx", one=PAIRS[:2], two=PAIRS[2:])
    with pytest.raises(InputError, match="--part"):
        read_corpus(two)
    assert list(read_corpus(two, part="two")) == PAIRS[2:]


def test_a_zip_of_two_aligned_files(tmp_path):
    path = saved(
        tmp_path / "a.zip", zipped(**{"c.de": "Hallo\n", "c.en": "Hello\n", "c.ids": "1\n"})
    )
    assert list(read_corpus(path, **LANGS)) == [("Hello", "Hallo")]


@pytest.mark.parametrize("mark", ["\u2028", "\x85", "\r", "\f"])
def test_only_lf_ends_a_line(tmp_path, mark):
    wanted = [(f"one{mark}more", "eins"), ("two", "zwei")]
    source = saved(tmp_path / "a.en", f"one{mark}more\ntwo\n")
    assert list(read_corpus(source, saved(tmp_path / "a.de", "eins\nzwei\n"))) == wanted
    assert list(read_corpus(saved(tmp_path / "a.tsv", tsv(wanted)))) == wanted
    assert list(read_corpus(saved(tmp_path / "a.csv", tsv(wanted).replace("\t", ",")))) == wanted


def test_a_pair_blank_on_one_side_is_dropped_and_counted(tmp_path):
    corpus = read_corpus(
        saved(tmp_path / "a.en", "a\n \nc\n\n"), saved(tmp_path / "a.de", "A\nB\nC\n")
    )
    assert list(corpus) == [("a", "A"), ("c", "C")]
    assert corpus.dropped == {"blank on one side": 1}
    assert (corpus.source_lang, corpus.target_lang) == ("en", "de")
    assert "1 blank on one side (first at line 2)" in str(corpus)


def test_uneven_files_are_refused_with_both_counts(tmp_path):
    with pytest.raises(InputError, match=r"1,997 lines .* 1,998"):
        read_corpus(saved(tmp_path / "a", "a\n" * 1997), saved(tmp_path / "b", "b\n" * 1998))


def test_files_given_the_wrong_way_round_are_refused(tmp_path):
    with pytest.raises(InputError, match="source's file first"):
        read_corpus(saved(tmp_path / "a.de", "a\n"), saved(tmp_path / "a.en", "b\n"), **LANGS)
    with pytest.raises(InputError, match="--columns 2,1"):
        read_corpus(
            saved(tmp_path / "a.tsv", "Hello.\t你好。\n"), source_lang="zh", target_lang="en"
        )


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Go," he said.', '"Geh", sagte er.')],
        [('"Hello."', '"Hallo."'), ("Yes.", "Ja.")],
        [('"It opens', "Es öffnet"), ("here", "hier"), ("and closes", 'und schließt"')],
        [('"Both', 'Beide"'), ("Yes.", "Ja.")],
    ],
)
def test_quotation_marks_in_a_tsv_are_text(tmp_path, pairs):
    assert list(read_corpus(saved(tmp_path / "a.tsv", tsv(pairs)))) == pairs


@pytest.mark.parametrize(
    ("name", "content", "message", "option", "wanted"),
    [
        (
            "a.tsv",
            "ok\tgut\ngreen\tgrün\n".encode("cp1252"),
            "line 2.*--encoding",
            {"encoding": "cp1252"},
            ("green", "grün"),
        ),
        ("a.tsv", "a b\tc d\te f\n", "--columns", {"columns": "3,1"}, ("e f", "a b")),
        (
            "a.csv",
            "en,de,fr\nyes,ja,oui\n",
            "--source-lang",
            {"source_lang": "French", "target_lang": "deu"},
            ("oui", "ja"),
        ),
        ("a.jsonl", '{"q": "a", "r": "b"}\n', "--columns", {"columns": ["R", "q"]}, ("b", "a")),
        ("a.csv", 'a,b\n"c" d,e\n', "line 2.*--quotes text", {"quotes": "text"}, ('"c" d', "e")),
        (
            "a.zip",
            zipped(**{"x.tsv": "a\tb\n", "y.tsv": "c\td\n"}),
            "--part",
            {"part": "y.tsv"},
            ("c", "d"),
        ),
    ],
    ids=range(6),
)
def test_what_cannot_be_known_names_the_option_that_settles_it(
    tmp_path, name, content, message, option, wanted
):
    path = saved(tmp_path / name, content)
    with pytest.raises(InputError, match=message):
        read_corpus(path)
    assert read_corpus(path, **option)[-1] == wanted


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "", "is empty"),
        ("a.txt", "One side, alone.\nAnd more, too.\n", "no row with two columns"),
        ("a.csv", "en,de\n", "no sentence pairs"),
        ("a.csv", "en,de\nYes,Ja\nYes, please,Ja, bitte\n", "line 3: 4 columns"),
        ("a.csv", "en,fr\nyes,oui\n", "holds en, fr, but no de"),
        ("a.tsv", "a\tb\n" + "c" * 1_000_001 + "\td\n", "line 2: longer than the limit"),
        ("a.tsv.gz", gzip.compress(b"a\tb\n" * 99)[:-9], "cut off"),
        ("a.zip", zipped(a="a\tb\n")[:-9], "cut off"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\r" + bytes(range(256)), "line 1"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": \n', "line 2, column"),
        ("a.jsonl", '{"en": "a", "de": ["b"]}\n' * 2, "line 1: found a list"),
        ("a.jsonl", '{"en": "a", "de": "\\ud83d"}\n' * 2, "line 1: half of a surrogate"),
        ("a.json", "[" * 100_000, "line 1"),
        ("a.tmx", tmx(PAIRS)[:-30], "not well-formed"),
        ("a.tmx", '<!DOCTYPE t [<!ENTITY a "b">]><tmx/>', "entities"),
        ("a.parquet", b"PAR1\0\0\0", "as Parquet"),
        ("a.xlsx", zipped(**{"xl/workbook.xml": "?"}), "as an Excel workbook"),
    ],
    ids=range(17),
)
def test_bad_files_are_refused_with_the_cause_and_the_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_corpus(saved(tmp_path / name, content), **LANGS)
    assert name in str(caught.value)


def test_pairs_from_python():
    corpus = read_corpus(pair for pair in [*PAIRS, ("lonely", None)])
    assert list(corpus) == list(corpus) == PAIRS
    with pytest.raises(InputError, match="pair 2 is not two strings"):
        read_corpus([("a", "b"), "cd"])


def test_a_corpus_too_large_to_keep_is_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr("annotated_transformer.toolkit.corpus.pairs._IN_MEMORY", 50)
    corpus = read_corpus(saved(tmp_path / "a.tsv", tsv(PAIRS)))
    assert corpus.statistics.pairs is None
    assert (list(corpus), corpus[-2], corpus[1:4], corpus[::-2]) == (
        PAIRS,
        PAIRS[-2],
        PAIRS[1:4],
        PAIRS[::-2],
    )


def test_real_translation_memories(real_data):
    plain = read_corpus(real_data / "formats/omegat-en-ca.tmx")
    assert (len(plain) + sum(plain.dropped.values()), plain.source_lang, plain.target_lang) == (
        259,
        "en",
        "ca",
    )
    assert plain[0][0].startswith("<b>%{")  # escaped markup is text
    inline = read_corpus(real_data / "formats/omegat-inline-tags.tmx")
    assert [source for source, _ in inline][2:] == ["2 zz xx", "3 xx"]
    wide = read_corpus(real_data / "formats/omegat-utf16.tmx", source_lang="fr", target_lang="en")
    assert wide[0][1].split()[2:4] == ["black", "cat"]
    assert wide[6][0].endswith("délimitée.")  # this unit has its languages in the other order


def test_real_tatoeba_files(real_data):
    german = read_corpus(real_data / "tatoeba/deu-eng.zip")
    assert len(german) == 169_197
    assert sum(source.startswith('"') for source, _ in german) == 401
    chinese = read_corpus(real_data / "tatoeba/cmn-eng.zip", source_lang="zh", target_lang="en")
    assert len(chinese) == 29_371
    assert chinese[0][1].isascii()
    assert not chinese[0][0].isascii()
