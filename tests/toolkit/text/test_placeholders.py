"""What becomes of a span, for each thing that a model may write."""

from dataclasses import replace

import pytest

import annotated_transformer as at
from annotated_transformer.data.spans import visible
from annotated_transformer.toolkit.search import search
from annotated_transformer.toolkit.search.options import DecodeOptions


@pytest.fixture(scope="module")
def german():
    return at.Translator.load("tatoeba-en-de", device="cpu").stored


def translated(stored, monkeypatch, line, answers, beam=4):
    """`answers` has the model's translations, best first, of each text that it may be given."""

    def ranked(_stored, sources, options, *_):
        asked = (visible(stored.subwords.decode(ids)) for ids in sources)
        return [[search.Decoded(t, 0, []) for t in answers[text][: options.n]] for text in asked]

    monkeypatch.setattr(search, "ranked", ranked)
    pipeline, options = at.Translator(stored).pipeline, DecodeOptions(beam)
    (found,) = pipeline.translate([pipeline.read([line], "here", options)], options)
    return found.text, found.notes


@pytest.mark.parametrize(
    ("written", "beam", "wanted", "lost"),
    [
        (["Bei \x05: \x01."], 4, "Bei 2,5: Priya.", ""),
        (["\x01 \x01 \x02 \x05"], 4, "Priya 2,5", ""),
        (["\x01.", "\x05.", "\x01s \x05."], 4, "Priyas 2,5.", ""),
        (["\x01.", "\x01 \x05."], 1, "Priya. 2,5", "2,5"),
    ],
)
def test_a_lost_placeholder_is_sought_among_the_runners_up(
    german, monkeypatch, written, beam, wanted, lost
):
    answers = {"<name1> has <number1>.": written}
    found = translated(german, monkeypatch, "Priya has 2.5.", answers, beam)
    assert found == (wanted, [f"here: the model lost {lost}"] * bool(lost))


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("\x11 b\x14 \x10 a\x13", "<i>b</i> <b>a</b>"),
        ("\x10 a \x11 b\x13 c\x14", "<b>a b c</b><i></i>"),
        ("\x13 a \x10 b \x11 c\x14", "<b>a b c</b><i></i>"),
    ],
)
def test_tags_never_come_out_crossed(german, monkeypatch, written, wanted):
    answers = {"I <open1> go<close1> and <open2> eat<close2> now": [written]}
    text, notes = translated(german, monkeypatch, "I <b>go</b> and <i>eat</i> now", answers)
    assert (text.replace("<b> ", "<b>"), bool(notes)) == (wanted, "<i></i>" in wanted)


@pytest.mark.parametrize(
    ("line", "answers", "wanted", "notes"),
    [
        ("It is 2.5.", {"It is 2.5.": "Es ist 2.5."}, "Es ist 2,5.", 0),
        ("It is 10,000.", {"It is 10,000.": "Es ist 10 000."}, "Es ist 10 000.", 0),
        ("I see 2.", {"I see 2.": "Ich sehe zwei."}, "Ich sehe zwei.", 0),
        ("It is -5.", {"It is -5.": "Es ist 5.", "It is 37.": "Es ist 37."}, "Es ist -5.", 0),
        ("It is £20.", {"It is £20.": "20 Euro.", "It is 37.": "37."}, "20 £.", 0),
        (
            "Tom met Priya.",
            {"Tom met Priya.": "Pia", "Tom met Bob.": "Tomate Bobs"},
            "Tomate Priyas",
            0,
        ),
        ("See Priya.", {"See Priya.": "Pia.", "See Tom.": "Er.", "See Jim.": "Er."}, "Pia.", 1),
        (
            "See a@b.org.",
            {"See a@b.org.": "A.", "See Tom.": "B.", "See Jim.": "C."},
            "A. a@b.org",
            1,
        ),
        (
            "I <b>go</b>.",
            {"I <b>go</b>.": "Ich b.", "I (go).": "Ich (gehe)."},
            "Ich <b>gehe</b>.",
            0,
        ),
    ],
)
def test_a_model_without_placeholders_tries_alone_and_then_with_stand_ins(
    german, monkeypatch, line, answers, wanted, notes
):
    stored = replace(german, profile=replace(german.profile, placeholders=False))
    text, said = translated(stored, monkeypatch, line, {a: [b] for a, b in answers.items()})
    assert (text, len(said)) == (wanted, notes)
