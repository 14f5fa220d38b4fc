"""A table's first row is understood as a header, or is like the pairs below it, or is refused."""

import json

import pytest

from annotated_transformer import InputError, read_corpus
from tests.helpers import CASES
from tests.toolkit.corpus.test_misread_files import FOUR, SWAPPED
from tests.toolkit.corpus.test_readers import LANGS, saved, table, tsv, xlsx, zipped

WORDS = [("water", "Wasser"), ("dog", "Hund"), ("house", "Haus")]
FILES = [json.loads(line) for line in (CASES / "files.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", FILES, ids=lambda case: case["file"])
def test_a_file_gives_its_pairs(command, case):
    status, out, error = command("inspect", CASES / case["file"], "--pairs", *case["args"])
    assert (status, [json.loads(line) for line in out.splitlines()]) == (0, case["pairs"]), error


@pytest.mark.parametrize(
    "header",
    [
        ("German sentence (checked)", "Original English text"),
        ("text_in_german", "text_in_english"),
        ("德文", "英文"),
        ("Deutscher Text/German", "English/Englisch"),
    ],
)
def test_a_language_among_a_headings_words_is_recognised(tmp_path, header):
    assert list(read_corpus(saved(tmp_path / "a.csv", table([header, *SWAPPED])), **LANGS)) == FOUR


def test_a_language_that_is_asked_for_is_known_by_its_own_names(tmp_path):
    path = saved(tmp_path / "a.tsv", tsv([("Cymraeg", "Saesneg"), ("dŵr", "water")]))
    assert list(read_corpus(path, source_lang="en", target_lang="cy")) == [("water", "dŵr")]


@pytest.mark.parametrize(
    ("first", "body"),
    [
        (("question", "answer"), FOUR),
        (("What was said", "How we put it"), FOUR),
        (("#0", "#1"), WORDS),
        (("English", "Meaning"), WORDS),
        (("source", "mine"), WORDS),
        (("word", "meaning"), [("water", "水"), ("dog", "狗")]),
        (("text", "summary"), [(a[:-1], b[:-1]) for a, b in FOUR]),
    ],
)
def test_a_row_that_may_be_a_header_is_refused_until_the_option_says(tmp_path, first, body):
    rows = [first, *body]
    for path in (
        saved(tmp_path / "a.csv", "A title\n\n" + table(rows)),
        saved(tmp_path / "a.json", json.dumps(rows)),
        xlsx(tmp_path / "a.xlsx", one=rows),
    ):
        for options in ({}, {"columns": "1,2"}):
            with pytest.raises(InputError, match=f"{first[0]}.*--header yes or --header no"):
                read_corpus(path, **options)
        assert (
            list(read_corpus(path, header=True)) == list(read_corpus(path, columns=first)) == body
        )
        assert list(read_corpus(path, header=False)) == rows


def test_one_known_heading_says_which_way_round_the_columns_go(command, tmp_path):
    path = saved(tmp_path / "a.csv", table([("Meaning", "English"), *SWAPPED]))
    out = command("inspect", path, "--pairs", "--header", "yes", "--source-lang", "en")[1]
    assert [tuple(json.loads(line)) for line in out.splitlines()] == FOUR


@pytest.mark.parametrize(
    "pairs",
    [
        WORDS,
        [("Hi.", "Hallo!"), *FOUR],
        [("I speak English", "Ich spreche Englisch"), ("Good night", "Gute Nacht")],
        [("English", "Englisch"), *WORDS],
        [("3 1 2", "1 2 3"), ("9 8", "8 9"), ("5 4", "4 5")],
        [("Go to Paris.", '{"from": "here", "to": "Paris"}')] * 3,
    ],
)
def test_a_first_row_that_is_like_the_rest_is_a_pair(tmp_path, pairs):
    assert list(read_corpus(saved(tmp_path / "a.tsv", tsv(pairs)))) == pairs


def test_row_numbers_are_not_taken_for_sources(tmp_path):
    rows = [(str(n), text) for n, (text, _) in enumerate(FOUR)]
    path = saved(tmp_path / "a.tsv", tsv(rows))
    with pytest.raises(InputError, match=r"column 1 holds numbers.*--columns 1,2"):
        read_corpus(path)
    assert list(read_corpus(path, columns="1,2")) == rows


@pytest.mark.parametrize("spell", [str, json.dumps])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("numbered", [0, 1, 2])
def test_a_cell_that_holds_both_sides(tmp_path, spell, separator, numbered):
    pairs = [*FOUR, ('It\'s "so", no?', "Ja.")]
    rows = [[n] * numbered + [spell({"de": b, "en": a})] for n, (a, b) in enumerate(pairs)]
    rows.insert(0, ["", "id", "translation"][2 - numbered :])
    assert list(read_corpus(saved(tmp_path / "a.csv", table(rows, separator)), **LANGS)) == pairs
    rows[1][-1] = "oops"
    with pytest.raises(InputError, match="line 2: expected an object"):
        read_corpus(saved(tmp_path / "a.csv", table(rows, separator)), **LANGS)


@pytest.mark.parametrize("pair", ["de-en", "de-pt_BR", "de-zh"])
def test_a_zip_from_opus(tmp_path, pair):
    first, second = pair.split("-")
    members = {f"A.{pair}.{first}": "eins\n", f"A.{pair}.{second}": "one\n", "README": "A"}
    members |= {f"A.{pair}.xml": "<cesAlign/>", f"A.{pair}.ids": "1\n", f"A.{pair}.scores": "1\n"}
    assert list(read_corpus(saved(tmp_path / "a.zip", zipped(**members)))) == [("eins", "one")]
