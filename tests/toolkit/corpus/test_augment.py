"""The variants of `--set augment`, and the epochs that they join."""

import re
import shutil
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import annotated_transformer as at
from annotated_transformer.data.spans import visible
from annotated_transformer.toolkit.corpus.augment import variants
from annotated_transformer.toolkit.corpus.holdout import source_key
from annotated_transformer.toolkit.corpus.lexicon import learn_lexicon
from annotated_transformer.toolkit.runs import prepare
from tests.helpers import PAIRS, TINY

VERBS = [("sleeps", "schläft", "睡觉"), ("sings", "singt", "唱歌"), ("swims", "schwimmt", "游泳")]
NAMES = [("Tom", "汤姆"), ("Mary", "玛丽"), ("Ken", "健一")]
OPENINGS = [("Now", "现在"), ("Today", "今天"), ("Here", "这里"), ("Sometimes", "有时")]
GERMAN = [(f"Now {n} {en}.", f"Jetzt {de} {n}.") for n, _ in NAMES for en, de, _ in VERBS]
GERMAN += [("It is 12 past 7.", "Es ist 12 nach 7."), ("Take 2.", "Nimm zwei.")]
CHINESE = [
    (f"{when_zh}{name_zh}{verb_zh}。", f"{when} {name} {verb}.")
    for when, when_zh in OPENINGS
    for name, name_zh in NAMES
    for verb, _, verb_zh in VERBS
]


def test_the_lexicon_pairs_words_with_their_translations():
    german, chinese = dict(learn_lexicon(GERMAN)), dict(learn_lexicon(CHINESE))
    assert [german[en] for en, _, _ in VERBS] == [de for _, de, _ in VERBS]
    assert [chinese[zh] for _, zh in NAMES] == [name for name, _ in NAMES]
    assert not {"汤", "姆"} & chinese.keys()  # halves of a word


def test_every_kind_of_variant_is_made_and_is_still_a_translation():
    made = {(visible(a), visible(b)) for a, b in islice(variants(GERMAN), 5000)}
    assert made >= {
        ("now tom sings.", "Jetzt singt Tom."),
        ("Now Tom sings", "Jetzt singt Tom"),
        ("sings", "singt"),
        ("It is <number3> past <number1>.", "Es ist <number3> nach <number1>."),
        ("Now <name4> sings.", "Jetzt singt <name4>."),
        ("Now <open2> <name2><close2> sings.", "Jetzt singt <open2> <name2><close2>."),
    }
    assert {s.lower().rstrip(".") for s, t in made if t.startswith("Nimm")} == {"take 2"}
    for source, target in made:
        assert sorted(re.findall("<.*?>", source)) == sorted(re.findall("<.*?>", target))


def test_a_name_is_replaced_whole_in_text_with_no_spaces():
    made = {(visible(a), visible(b)) for a, b in islice(variants(CHINESE), 2000)}
    assert ("今天<name1>唱歌。", "Today <name1> sings.") in made
    assert not [source for source, _ in made if source.count("汤") != source.count("姆")]


@pytest.mark.parametrize("pairs", [[("!", "?")], [("1", "2")], [("a\\1", "b\\g<0>")] * 3])
def test_a_corpus_with_nothing_to_vary_still_gives_pairs(pairs):
    assert all(source and target for source, target in islice(variants(pairs), 50))


def test_each_epoch_has_the_corpus_and_new_variants_but_nothing_held_out(tmp_path):
    translator = at.train(PAIRS, tmp_path, steps=1, settings=TINY | {"augment": 0.5})
    data = prepare.open_prepared(tmp_path)
    epochs = [data.pairs.epoch(256, 1, number) for number in range(6)]
    assert len({len(batches) for batches in epochs}) == 1
    seen = Counter(row for batches in epochs for row in set(np.concatenate(batches).tolist()))
    assert sum(seen[row] for row in range(190)) > 0.9 * 6 * 190
    extra = [count for row, count in seen.items() if row >= 190]
    assert set(extra) == {1}
    assert len(extra) == pytest.approx(6 * 100, rel=0.15)

    rows = data.pairs.source.padded(np.arange(len(data.pairs.lengths))).tolist()
    trained = {source_key(data.subwords.decode(ids)) for ids in rows}
    assert not trained & {source_key(source) for source, _ in data.valid}
    assert translator.stored.profile.placeholders
    assert not at.train(PAIRS, tmp_path / "b", steps=1, settings=TINY).stored.profile.placeholders


def test_the_variants_are_the_same_when_they_are_made_again(tmp_path):
    run = {"steps": 1, "settings": TINY | {"augment": 0.5}}
    at.train(PAIRS, tmp_path, **run)
    before = (tmp_path / "prepared/source").read_bytes()
    shutil.rmtree(tmp_path / "prepared")
    at.train(PAIRS, tmp_path, **run)
    assert (tmp_path / "prepared/source").read_bytes() == before
