"""Sentences that are wrapped over several lines."""

import textwrap

import pytest

import annotated_transformer as at
from annotated_transformer.toolkit.text.wrapping import spread, unwrap
from tests.helpers import ROOT

WRAPPED = ROOT / "tests/fixtures/cases/wrapped.txt"


@pytest.fixture(scope="module")
def german():
    return at.Translator.load("tatoeba-en-de", device="cpu")


def test_a_wrapped_paragraph_is_translated_whole_and_keeps_its_lines(german, command):
    text = WRAPPED.read_text("utf-8")
    status, out, notes = command("translate", "--input", WRAPPED)
    assert (status, notes, out.count("\n")) == (0, "", 3)
    assert "Er mag den Bus nicht." in out
    assert out.split() == german.translate([" ".join(text.split())])[0].split()
    assert german.translate([text]) == [out.rstrip("\n")]
    apart = german.translate(text.splitlines(), split=False)
    assert command("translate", "--input", WRAPPED, "--no-split")[1].splitlines() == apart
    assert german.translate(text.splitlines())[2] == apart[2] != out.splitlines()[2]


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("I think that we should go\nto the station now.", [2]),
        ("She sent the long letter to\nPriya on Monday.", [2]),
        ("We waited a long time for Mr.\nLee, but he did not come to\nthe party.", [3]),
        ("> I think that we should go\n> to the station now.\nyes, we should.", [2, 1]),
        (
            "1\n00:00:01,000 --> 00:00:03,500\nI think that we should\ngo home.\n\n2",
            [1, 1, 2, 1, 1],
        ),
        ("我昨天晚上在图书馆里看了很长时间的书然\n后回家了。", [2]),
        ("Feed the cat in the morning\nWalk the dog in the evening\nClose the door.", [1, 1, 1]),
        ("Things to buy at the market\nmilk and some bread\napples", [1, 1, 1]),
        ("feed the cat in the morning\nwalk the dog in the evening.", [1, 1]),
        ("These are the things that we need\n- a long rope and a hammer\n- nails.", [1, 1, 1]),
        ("I like apples and pears\nsaid he.\n" + "This line is far longer. " * 3, [1, 1, 1]),
    ],
)
def test_only_a_full_line_that_runs_on_is_joined(german, text, sizes):
    assert [len(g) for g in unwrap(text.split("\n"), german.pipeline.rules, True)] == sizes


def test_a_pause_ends_the_wait_for_the_next_line(german):
    lines = iter(["I think that we should go", None, "to the station now."])
    assert next(unwrap(lines, german.pipeline.rules, True)) == ["I think that we should go"]
    assert list(lines) == ["to the station now."]


@pytest.mark.parametrize("count", range(2, 9))
def test_a_translation_is_spread_over_as_many_lines(german, count):
    text, lines = 'Er liest <a href="/a">das Buch</a> heute.', textwrap.wrap("word " * count, 4)
    found = spread(text, lines, german.pipeline.rules).split("\n")
    assert (len(found), " ".join(found).split()) == (count, text.split())
    assert any('<a href="/a">' in line for line in found)


@pytest.mark.parametrize(
    "data", ["multi30k:train en de", "tatoeba:train en de", "tatoeba:train zh en"]
)
def test_no_line_of_a_corpus_is_joined(real_data, data):
    name, source, target = data.split()
    lines = [line for line, _ in at.read_corpus(name, source_lang=source, target_lang=target)]
    rules = at.Translator.load(f"tatoeba-{source}-{target}").pipeline.rules
    assert sum(1 for _ in unwrap(lines, rules, True)) == len(lines)
