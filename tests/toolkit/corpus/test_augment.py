"""The variants of `--set augment`, and the epochs that they join."""

import re
import shutil
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import annotated_transformer as at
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
    made = set(islice(variants(GERMAN), 5000))
    for source in ["NOW TOM SINGS.", "Now Tom Sings.", "now tom sings."]:
        assert (source, "Jetzt singt Tom.") in made
    assert {("Now Tom sings", "Jetzt singt Tom"), ("sings", "singt")} <= made
    times = [(s, t) for s, t in made if re.fullmatch(r"It is \d+ past \d+\.", s)]
    assert len(times) > 100
    assert all(re.findall(r"\d+", s) == re.findall(r"\d+", t) for s, t in times)
    assert {s.lower() for s, t in made if t == "Nimm zwei."} == {"take 2."}
    names = [(m[1], t) for s, t in made if (m := re.fullmatch(r"Now (\w+) sings\.", s))]
    assert len(names) > 100
    assert all(target == f"Jetzt singt {name}." for name, target in names)


def test_a_name_is_replaced_whole_in_text_with_no_spaces():
    found = [
        (m[1], target)
        for source, target in islice(variants(CHINESE), 2000)
        if (m := re.fullmatch(r"今天(.*[A-Za-z0-9].*)唱歌。", source))
    ]
    assert found
    assert all(target == f"Today {name} sings." for name, target in found)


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
    assert translator.subwords.pieces(translator.subwords.encode(["1987"])[0])[-4:-1] == [*"987"]


def test_the_variants_are_the_same_when_they_are_made_again(tmp_path):
    run = {"steps": 1, "settings": TINY | {"augment": 0.5}}
    at.train(PAIRS, tmp_path, **run)
    before = (tmp_path / "prepared/source").read_bytes()
    shutil.rmtree(tmp_path / "prepared")
    at.train(PAIRS, tmp_path, **run)
    assert (tmp_path / "prepared/source").read_bytes() == before
