"""Paragraphs, pasted text, and things that have no translation."""

import warnings
from dataclasses import replace

import pytest
import torch
from babel import localedata
from hypothesis import given, settings
from hypothesis import strategies as st

import annotated_transformer as at
from annotated_transformer.data.spans import PLACEHOLDERS, splice, visible
from annotated_transformer.data.subwords import learn_subwords
from annotated_transformer.decoding.beam import search_all
from annotated_transformer.toolkit.corpus.profile import SourceProfile
from annotated_transformer.toolkit.search import search
from annotated_transformer.toolkit.search.options import DecodeOptions
from annotated_transformer.toolkit.text.conventions import conventions_of
from annotated_transformer.toolkit.text.placeholders import protected, restored
from annotated_transformer.toolkit.text.segmentation import segment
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
    sentences = segment(line, models[name].pipeline.rules, True)
    read = [visible(protected(sentence, PLACEHOLDERS)[0]) for sentence in sentences]
    assert list(filter(None, read)) == CASES[name][line]
    if not CASES[name][line]:
        assert models[name].translate([line]) == [line]


def test_a_paragraph_is_its_sentences_joined_unless_that_is_turned_off(german, command):
    sentences = ["I am tired.", "Where is the station?", "I like dogs."] * 3
    line, wanted = " ".join(sentences), " ".join(german.translate(sentences))
    assert german.translate([line, "", " ".join([line] * 30)]) == [
        wanted,
        "",
        " ".join([wanted] * 30),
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
        ("I am <i>tired</i>.", "Ich bin <i>müde</i>."),
        ('"I am tired. I am tired."', '"Ich bin müde. Ich bin müde."'),
        ("Where is https://example.org/a?b=1?", "Wo ist https://example.org/a?b=1?"),
    ],
)
def test_what_has_no_translation_is_carried_over(german, line, wanted):
    assert german.translate([line]) == [wanted]


PARTS = ["a@b.org", "http://c.de/e", "🙂", "<i>", "</i>", "<br>", "Priya", "runs.", '"', "(", ")"]
PARTS += ["?", "好。", "7", "Tom", "-", "**", "{x}", "`a b`", "[", "and so on,"]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(PARTS), max_size=60))
def test_a_model_that_copies_its_input_loses_nothing(models, parts):
    rules = replace(models["tatoeba-en-de"].pipeline.rules, usual={}, lower_case=[], longest=40)
    line, again = " ".join(parts), ""
    for sentence in segment(line, rules, True):
        done = restored(sentence, PLACEHOLDERS, protected(sentence, PLACEHOLDERS)[0], rules)
        assert not done.lost
        again += done.text
    words = [part.rstrip(".,。") for part in parts if part != "?"]
    assert [again.count(word) for word in words] == [line.count(word) for word in words]


def test_a_long_sentence_is_translated_in_parts_to_its_end(german):
    clauses = ["my brother reads a book", "the children play in the garden", "she drinks milk"]
    line = f"I am tired and {' and '.join(clauses * 7)} and we go to Reykjavik"
    (found,) = german.translate([line])
    assert (found.count("Bruder"), found.count("Garten"), found.count(".")) == (7, 7, 0)
    assert "Reykjavik" in found


def test_a_dot_after_a_german_ordinal_ends_no_sentence(german):
    words = ["sie", "wohnt", "im", "dann", "Stock"]
    stored = replace(
        german.stored, source_lang="de", target_lang="en", profile=SourceProfile(words)
    )
    sentences = segment(
        "Sie wohnt im 4. Stock. Er ist 4. Dann nicht.", at.Translator(stored).pipeline.rules, True
    )
    assert [s.text for s in sentences] == ["Sie wohnt im 4. Stock.", "Er ist 4.", "Dann nicht."]


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("tatoeba-en-de", "-1,250.5 or 3.5% or 1987", "-1.250,5 or 3,5% or 1987"),
        ("tatoeba-en-de", "$12.50 or $5 million", "12,50 $ or $5 million"),
        ("tatoeba-en-de", "on 14 March 1987, on May 3rd", "on 14. März 1987, on 3. Mai"),
        ("tatoeba-en-de", "in Sept. 2001, the 2nd", "in September 2001, the 2."),
        ("tatoeba-en-de", "at 7:45 p.m. or 12 am", "at 19:45 or 0:00"),
        ("tatoeba-en-de", "12/05/2024, 3-5, version 3.11", "12/05/2024, 3-5, version 3.11"),
        ("tatoeba-zh-en", "3万5千和2.5亿和12.5", "35,000和250,000,000和12.5"),
        ("tatoeba-zh-en", "2024年3月5日和3月和3个月", "March 5, 2024和March和3个月"),
    ],
)
def test_a_span_is_written_in_the_targets_convention(models, name, text, written):
    (sentence,) = segment(text, models[name].pipeline.rules, False)
    assert splice(sentence.text, sentence.spans) == written


def test_other_languages_have_their_conventions():
    for name in sorted(localedata.locale_identifiers())[::40]:
        assert len(conventions_of(name).dates["yMd"]) == 12
    assert (conventions_of("pt-XX").decimal, conventions_of("formal")) == (",", None)


def test_a_long_sentence_is_refused_before_it_is_searched_for_spans(german, monkeypatch):
    monkeypatch.setattr("annotated_transformer.toolkit.text.pipeline.segment", None)
    with pytest.raises(at.InputError, match="text 1 is longer than the limit of 1,024"):
        german.translate(["A " + "(" * 900_000])


def test_raw_is_the_model_alone(german, command, tmp_path):
    text = "I LIKE Kowalski. It is  1,250.75."
    (ids,) = search_all(german.model, german.subwords.encode([text]), 4, 1.0)
    (raw,) = german.translate([text], raw=True)
    assert raw == german.subwords.decode(ids) != german.translate([text])[0]
    assert command("translate", "--raw", text) == (0, raw + "\n", "")
    assert at.evaluate(german, [(text, raw)], raw=True).chrf == 100
    (path := tmp_path / "a.tsv").write_text(f"en\tde\n{text}\t{raw}\n", "utf-8")
    out = command("evaluate", path, "--model", "tatoeba-en-de", "--raw", "--json")[1]
    assert '"chrf": 100' in out and '"split": false, "raw": true' in out


def test_a_subtitle_file_keeps_its_numbers_and_times(command, tmp_path):
    text = "1\n00:00:01,000 --> 00:00:03,500\n{}\n\n2\n00:00:04,000 --> 00:00:05,000\n♪ {} ♪\n"
    path = tmp_path / "a.srt"
    path.write_text(
        text.format("I am tired.", "Where is the station?"), "utf-8-sig", newline="\r\n"
    )
    wanted = text.format("Ich bin müde.", "Wo ist der Bahnhof?")
    assert command("translate", "--input", path) == (0, wanted, "")


def test_a_note_names_the_line_and_is_a_warning_in_python(command, lab_run, models):
    status, output, notes = command(
        "translate", "--model", lab_run, "The dog sleeps.\nThe 1987 dog."
    )
    assert (status, len(output.splitlines())) == (0, 2)
    assert notes.startswith("note: TEXT, line 2: the model lost 1987")
    for name, text, reason in [
        ("tatoeba-en-de", "我很累。", "never seen the script of 我很累"),
        ("tatoeba-en-de", "Я устал.", "never seen the script"),
        ("tatoeba-zh-en", "I am tired.", "reads zh"),
    ]:
        with pytest.warns(at.TranslationWarning, match=f"text 2: .*{reason}"):
            models[name].translate(["", text])
    with warnings.catch_warnings(action="error"):
        models["tatoeba-en-de"].translate(["Łucja is tired. 🙂", "42", "I eat at 7:45 p.m."])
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
    subwords = learn_subwords(learnt * 5, 400)
    translator = at.Translator.from_model(tiny_model(vocab_size=len(subwords)), subwords)
    assert translator.pipeline.read([line], "", DecodeOptions()).sources == subwords.encode([line])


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
        short, long = (
            segment(text, translator.pipeline.rules, True) for text in (line, f"{line} ")
        )
        assert short == long
