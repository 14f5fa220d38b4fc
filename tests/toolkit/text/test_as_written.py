"""Paragraphs, pasted text, and things that have no translation."""

import warnings
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import annotated_transformer as at
from annotated_transformer.data.subwords import learn_subwords
from annotated_transformer.decoding.beam import search_all
from annotated_transformer.toolkit.search import search
from annotated_transformer.toolkit.search.options import DecodeOptions
from annotated_transformer.toolkit.text.normaliser import normaliser_for
from annotated_transformer.toolkit.text.segmentation import segment
from annotated_transformer.toolkit.text.warnings import about_sentence
from tests.helpers import tiny_model
from tests.toolkit.text.as_written import CASES

pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")


@pytest.fixture(scope="module")
def models():
    return {name: at.Translator.load(name, device="cpu") for name in CASES}


@pytest.fixture
def german(models):
    return models["tatoeba-en-de"]


@pytest.mark.parametrize(("name", "line"), [(name, line) for name in CASES for line in CASES[name]])
def test_the_model_is_given_clean_single_sentences(models, name, line):
    sentences = models[name].pipeline.read(line, "").sentences
    assert [sentence.text for sentence in sentences if sentence.text] == CASES[name][line]
    if not CASES[name][line]:
        assert models[name].translate([line]) == [line]


def test_a_paragraph_is_its_sentences_joined_unless_that_is_turned_off(german, command):
    sentences = ["I am tired.", "Where is the station?", "I like dogs."]
    line, wanted = " ".join(sentences), " ".join(german.translate(sentences))
    assert german.translate([line, "", " ".join([line] * 100)]) == [
        wanted,
        "",
        " ".join([wanted] * 100),
    ]
    assert command("translate", line) == (0, wanted + "\n", "")
    (whole,) = german.translate([line], split=False)
    assert [whole] == search.texts(german.stored, german.subwords.encode([line]), DecodeOptions())
    assert wanted != whole == command("translate", line, "--no-split")[1].strip()


def test_sentences_are_joined_as_the_target_language_joins_them(german):
    chinese = at.Translator(replace(german.stored, source_lang="pcm", target_lang="zh-TW"))
    assert chinese.translate(["I am tired. I am tired."]) == ["Ich bin müde.Ich bin müde."]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("I am tired. 😴", "Ich bin müde. 😴"),
        ("🙂 I am 😴 tired.", "🙂 Ich bin müde. 😴"),
        ("- I am tired.", "- Ich bin müde."),
        ("I am <i>tired</i>.", "<i>Ich bin müde.</i>"),
        ('"I am tired. I am tired."', '"Ich bin müde. Ich bin müde."'),
        ("Where is https://example.org/a?b=1?", "Wo ist https://example.org/a?b=1?"),
    ],
)
def test_what_has_no_translation_is_carried_over(german, line, wanted):
    assert german.translate([line]) == [wanted]


def test_an_address_goes_to_the_end_if_the_model_loses_its_stand_in(lab_run, monkeypatch):
    monkeypatch.setattr("annotated_transformer.toolkit.text.patterns.STAND_INS", ["Xq"])
    found = at.Translator.load(lab_run).translate(["The dog a@b.org sleeps c@d.org."])
    assert found == ["Der Hund schläft. a@b.org c@d.org"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                "a@b.org",
                "http://c.de/e",
                "🙂",
                "<i>",
                "</i>",
                "Dog",
                "runs.",
                '"',
                "(",
                ")",
                "?",
                "好。",
                "7",
                "Tom",
                "-",
            ]
        )
    )
)
def test_cutting_loses_no_word_address_or_emoji(models, parts):
    normaliser = replace(
        models["tatoeba-en-de"].pipeline.normaliser, spellings={}
    )  # no change of case
    line = " ".join(parts)
    again = " ".join(
        sentence.around(sentence.text) for sentence in segment(line, normaliser, "en", True)
    )
    assert [again.count(part) for part in parts] == [line.count(part) for part in parts]


def test_a_subtitle_file_keeps_its_numbers_and_times(command, tmp_path):
    text = "1\n00:00:01,000 --> 00:00:03,500\n{}\n\n2\n00:00:04,000 --> 00:00:05,000\n♪ {} ♪\n"
    path = tmp_path / "a.srt"
    path.write_text(
        text.format("I am tired.", "Where is the station?"), "utf-8-sig", newline="\r\n"
    )
    wanted = text.format("Ich bin müde.", "Wo ist der Bahnhof?")
    assert command("translate", "--input", path) == (0, wanted, "")


@pytest.mark.parametrize(
    ("source", "written", "differ"),
    [
        ("In 1987.", "Im Jahr 1978.", True),
        ("283 euros", "28 Euro", True),
        ("2 and 2", "2", True),
        ("None.", "7", True),
        ("1,000.5 at 07:30", "Um 7.30: 1.000,5", False),
        ("12000 or ٣", "12 000 oder 3", False),
    ],
)
def test_numbers_are_compared_by_value(german, source, written, differ):
    found = " ".join(about_sentence(source, written, german.pipeline.normaliser, "en"))
    assert ("numbers differ" in found) == differ


def test_a_doubt_is_a_note_that_names_the_line_or_a_warning(command, lab_run, models):
    status, output, notes = command(
        "translate", "--model", lab_run, "The dog sleeps.\nThe 1987 dog."
    )
    assert (status, len(output.splitlines())) == (0, 2)
    assert notes.startswith("note: TEXT, line 2: the numbers differ: 1987 in the source")
    for name, text, reason in [
        ("tatoeba-en-de", "我很累。", "never seen the script of 我很累"),
        ("tatoeba-en-de", "Я устал.", "never seen the script"),
        ("tatoeba-en-de", "<b>I am hungry.</b>", "never seen markup such as <b>"),
        ("tatoeba-zh-en", "I am tired.", "reads zh"),
    ]:
        with pytest.warns(at.TranslationWarning, match=f"text 2: .*{reason}"):
            models[name].translate(["", text])
    with warnings.catch_warnings(action="error"):
        models["tatoeba-en-de"].translate(["Łucja is tired. 🙂", "42"])
        models["tatoeba-zh-en"].translate(["我喜欢饕餮。"])


@pytest.mark.parametrize(
    ("learnt", "line"),
    [
        ([f"{n} {n * 7}" for n in range(500)], "12 84"),
        (["<polite> Sit down.", "<plain> Sit."], "<polite> Sit."),
        (["我们 喜欢 音乐 。", "他们 喜欢 电影 。"], "我们 喜欢 电影 。"),
        (["STOP THE TRAIN NOW", "stop the train now"], "STOP THE TRAIN"),
        (["It’s “late”.", "He’s “here”."], "He’s “late”."),
    ],
)
def test_text_that_is_like_a_models_own_reaches_it_unchanged(learnt, line):
    normaliser = normaliser_for(learn_subwords(learnt * 5, 400))
    assert [sentence.text for sentence in segment(line, normaliser, "en", True)] == [line]


@pytest.mark.parametrize("beam_size", [1, 4])
def test_search_never_writes_invalid_utf8(beam_size):
    subwords = learn_subwords(["a dog runs"], 300)
    model = tiny_model(vocab_size=len(subwords)).eval()
    with torch.no_grad():  # it now favours the bytes that are only ever a part of a character
        model.embedding.weight[4 + 128 : 4 + 256] *= 5
    texts = ["a dog", "runs", "a", "dog runs", "god"]
    free = search_all(model, subwords.encode(texts), beam_size)
    assert any("\ufffd" in subwords.decode(ids) for ids in free)
    translator = at.Translator.from_model(model, subwords)
    ranked = search.ranked(translator.stored, subwords.encode(texts), DecodeOptions(beam_size))
    found = [best.ids for (best,) in ranked]
    assert all(found)
    assert not any("\ufffd" in subwords.decode(ids) for ids in found)


@given(st.text("aIéBW ,'-.?!7w", max_size=30))
def test_the_short_way_for_plain_lines_changes_nothing(models, line):
    for translator in models.values():  # a space at the end sends a line the long way
        lines = translator.pipeline
        short, long = (lines.read(text, "").sentences for text in (line, f"{line} "))
        assert short == long or not any(sentence.text for sentence in long)


@pytest.mark.parametrize(
    ("line", "options", "beam", "wanted"),
    [
        ("It is 1987.", ["1978", "19877", "Es ist 1987.", "1987"], 4, "Es ist 1987."),
        ("It is 1987.", ["1978", "1987"], 1, "1978"),
        ("It is 1987.", ["1978", "19877"], 4, "1978"),
        ("At 3 p.m.", ["Um 15 Uhr.", "Um 3 Uhr."], 4, "Um 15 Uhr."),
        ("It is 100万.", ["1.000.000", "100"], 4, "1.000.000"),
    ],
)
def test_a_runner_up_is_taken_for_a_miscopied_number(
    german, monkeypatch, line, options, beam, wanted
):
    def ranked(stored, sources, how, *_, **__):
        return [[search.Decoded(text, 0, []) for text in options[: how.n]] for _ in sources]

    monkeypatch.setattr(search, "ranked", ranked)
    lines = german.pipeline
    (found,) = lines.translate([lines.read(line, "here")], DecodeOptions(beam))
    assert (found.text, "numbers differ" in str(found.notes)) == (wanted, wanted == options[0])
