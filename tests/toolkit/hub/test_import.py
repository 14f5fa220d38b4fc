"""`import` makes a model folder of a T5."""

import json
import shutil
import sys

import pytest
import torch

import annotated_transformer as at
from annotated_transformer.cli import main
from annotated_transformer.decoding.beam import ask_model, n_best, plain_beam_search
from annotated_transformer.training.learning import EOS
from tests.helpers import PAIRS, ROOT, write_tsv
from tests.toolkit.hub.published import TASKS, edit_config, opened, publish

EN_DE = ["--source-lang", "en", "--target-lang", "de"]
ENGLISH, GERMAN = PAIRS[0]
pytestmark = pytest.mark.filterwarnings("ignore::annotated_transformer.TranslationWarning")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("published"), "t5")


@pytest.fixture(scope="module")
def folder(published, tmp_path_factory):
    out = tmp_path_factory.mktemp("imported") / "t5"
    assert main(["import", str(published), *EN_DE, "--out", str(out)]) == 0
    return out


def test_it_scores_a_pair_as_transformers_does(published, folder):
    translator, encode = at.Translator.load(folder), at.load_pretrained(published).encode
    source = torch.tensor([encode(TASKS["translation_en_to_de"]["prefix"] + ENGLISH)])
    labels = torch.tensor([encode(GERMAN)])
    logits = opened("t5", published)(source, labels=labels).logits[
        0, :, : len(translator.subwords) - 1
    ]
    logits[:, [0, 2]] = -torch.inf  # no search of ours writes padding or an unknown token
    wanted = logits.log_softmax(-1).gather(1, labels.T)[:, 0].tolist()
    assert translator.log_probs([ENGLISH], [GERMAN])[0].log_probs == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("beam", [4, 40])
def test_its_shared_cache_finds_what_the_plain_search_does(folder, beam):
    translator = at.Translator.load(folder, device="cpu")
    model, source = translator.model, torch.tensor(translator.subwords.encode([ENGLISH]))
    (score, ids), *_ = plain_beam_search(ask_model(model, source, beam), EOS, beam, 0.6, 5)
    ((found,),) = n_best(model, source, 1, beam, 0.6, torch.tensor([5]))
    assert found.ids == [i for i in ids if i != EOS]
    assert found.score == pytest.approx(score, abs=1e-4)


def test_the_commands_work_without_the_extra(folder, tmp_path, monkeypatch, capsys):
    for library in ("huggingface_hub", "tokenizers", "transformers"):
        monkeypatch.setitem(sys.modules, library, None)
    model, translator = ["--model", str(folder)], at.Translator.load(folder)
    assert main(["translate", "A dog runs. The cat sleeps.", *model]) == 0
    apart = translator.translate(["A dog runs.", "The cat sleeps."])
    assert capsys.readouterr().out == " ".join(apart) + "\n"
    assert main(["evaluate", str(write_tsv(tmp_path / "a.tsv", PAIRS[:3])), *model]) == 0
    assert "BLEU" in capsys.readouterr().out
    assert main(["attention", ENGLISH, *model, "--out", str(tmp_path / "a.html")]) == 0
    view = at.show_attention(translator, ENGLISH)
    assert "".join(view.source).replace("-", "").replace("␣", "").startswith("translateEnglish")
    assert view.weights["cross"].shape == (2, 4, len(view.target), len(view.source))


def test_a_character_that_it_has_no_token_for_gets_a_note(folder):
    with pytest.warns(at.TranslationWarning, match="the model lost ~"):
        at.Translator.load(folder).translate(["The dog ~ runs."])


def test_it_is_saved_with_its_credit_and_its_table_once(folder, tmp_path):
    translator = at.Translator.load(folder)
    translator.save(tmp_path / "again")
    again = at.Translator.load(tmp_path / "again")
    assert again.translate([ENGLISH]) == translator.translate([ENGLISH])
    assert again.model.output.weight is again.model.embedding.weight
    card = (tmp_path / "again/README.md").read_text()
    assert "Licence: mit" in card
    assert "A made-up card." in card


def test_a_folder_of_format_3_still_opens():
    fixture = ROOT / "tests/fixtures/format-3"
    wanted = json.loads((fixture / "expected.json").read_text("utf-8"))
    (found,) = at.Translator.load(fixture / "t5").log_probs([wanted["source"]], [wanted["target"]])
    assert found.log_probs == pytest.approx(wanted["log_probs"], abs=1e-4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("export --model T5 --to onnx --out OUT", "cannot be exported"),
        ("translate a --model T5 --engine ctranslate2", "cannot use the ctranslate2 engine"),
        ("translate a --model T5 --precision float16", "float16"),
        ("translate a --model T5 --architecture tests.variants:Rotary", "Leave the architecture"),
        ("translate a --model PUBLISHED", "import` makes a model folder"),
        ("import PUBLISHED --source-lang de --target-lang en --out OUT", "It has en to de"),
        ("import PUBLISHED --source-lang en --target-lang de --out T5", "not an empty folder"),
    ],
)
def test_what_does_not_apply_is_refused(published, folder, tmp_path, capsys, words, message):
    places = {"T5": folder, "PUBLISHED": published, "OUT": tmp_path / "out"}
    assert main([str(places.get(word, word)) for word in words.split()]) == 2
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_only_a_t5_is_imported(tmp_path, capsys):
    assert (
        main(["import", str(publish(tmp_path / "a", "gpt2")), *EN_DE, "--out", f"{tmp_path}/b"])
        == 2
    )
    assert "only a t5 can be imported" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda origin: origin.pop("task"), "damaged"),
        (lambda origin: origin.update(config=[]), "damaged"),
        (lambda origin: origin["config"].update(d_ff=8), "does not fit"),
        (lambda origin: origin["config"].update(d_ff=10**7, d_model=10**7), "fit in memory"),
    ],
)
def test_a_damaged_description_is_refused(folder, tmp_path, change, message):
    copy = shutil.copytree(folder, tmp_path / "t5")
    change(origin := json.loads((copy / "model.json").read_text())["imported"])
    edit_config(copy, "model.json", imported=origin)
    with pytest.raises(at.InputError, match=message):
        at.Translator.load(copy)
