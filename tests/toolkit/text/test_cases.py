"""The shipped models and the imported T5, on inputs that each once failed."""

import json
import re
from xml.etree import ElementTree

import pytest

import annotated_transformer as at
from annotated_transformer.cli import main
from tests.helpers import ROOT

CASES = list(map(json.loads, (ROOT / "tests/fixtures/cases/text.jsonl").read_bytes().splitlines()))
TAGGED = {"b": "grün|sign|unter", "i": "[Rr]ot", "a": "Regeln"}


@pytest.mark.parametrize("model", ["tatoeba-en-de", "tatoeba-zh-en", "t5-de"])
def test_the_cases(model, tmp_path):
    languages = ["--source-lang", "en", "--target-lang", "de"]
    if model == "t5-de" and main(
        ["import", "google-t5/t5-small", *languages, "--out", str(tmp_path / "t5")]
    ):
        pytest.skip("needs t5-small in the Hugging Face cache")
    translator = at.Translator.load(tmp_path / "t5" if model == "t5-de" else model, device="cpu")
    cases = [case for case in CASES if case["model"] == model]
    for case, text in zip(cases, translator.translate(c["text"] for c in cases), strict=True):
        if case["must_match"] == ["WELL_FORMED"]:
            elements = ElementTree.fromstring(f"<p>{text}</p>")
            assert [bool(re.search(TAGGED[e.tag], e.text or "")) for e in elements] == [True] * 2, (
                text
            )
        else:
            assert all(re.search(pattern, text) for pattern in case["must_match"]), text
