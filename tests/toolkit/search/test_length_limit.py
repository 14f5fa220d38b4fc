"""A translation may be as long as the corpus makes likely, and a note says when it is cut off."""

import json

import pytest

import annotated_transformer as at
from tests.helpers import TINY

WORDS = [first + second for first in "bdfgklm" for second in "aeiouynrst"]
COUNT = " ".join(WORDS)


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    """It answers any word with the same seventy."""
    folder, pairs = tmp_path_factory.mktemp("wordy"), [(word, COUNT) for word in WORDS]
    settings = TINY | {"vocab_size": 600, "d_model": 32, "lr": 0.02, "dropout": 0}
    at.train(pairs, folder, steps=300, settings=settings | {"precision": "float32"})
    return folder


@pytest.mark.filterwarnings("error::annotated_transformer.TranslationWarning")
@pytest.mark.parametrize(
    ("engine", "options"),
    [("torch", {}), ("torch", {"top_p": 0.01}), ("ctranslate2", {"beam_size": 1})],
)
def test_the_limit_fits_the_corpus_and_is_saved(wordy, tmp_path, engine, options):
    at.Translator.load(wordy).save(tmp_path / "copy")
    translator = at.Translator.load(tmp_path / "copy", engine=engine)
    assert translator.translate(["ba"], **options) == [COUNT]


@pytest.mark.parametrize("engine", ["torch", "ctranslate2"])
def test_a_translation_that_is_cut_off_gets_a_note(wordy, command, tmp_path, engine):
    at.Translator.load(wordy).save(tmp_path / "old")
    description = json.loads((tmp_path / "old/model.json").read_text())
    del description["length_ratio"]
    (tmp_path / "old/model.json").write_text(json.dumps(description))
    _, out, notes = command(
        "translate", "ba", "--model", tmp_path / "old", "--beam", 1, "--engine", engine
    )
    assert out.split() == WORDS[:52]
    assert "line 1: the translation is cut off, at the limit of 52 subwords" in notes
