"""The corpora of the shipped models: Tatoeba, a teacher's pairs, and what both lack.

    python -m benchmarks.shipped_data en-de    # after `benchmarks.teachers wordnet`
    python -m benchmarks.shipped_data zh-en    # after `benchmarks.teachers back`

Each writes `runs/tatoeba-PAIR.jsonl`. Tatoeba has few titles, dates, long sentences or reported
speech, so these are made from its training pairs, by rules for the two languages.
"""

import json
import random
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import opencc
import pypinyin
from faker.providers.address.zh_CN import Provider as Places
from faker.providers.person.zh_CN import Provider as People

import annotated_transformer as at
from annotated_transformer.data.spans import PLACEHOLDERS
from annotated_transformer.toolkit.corpus.holdout import source_key
from annotated_transformer.toolkit.corpus.lexicon import learn_lexicon
from annotated_transformer.toolkit.corpus.pairs import Pair
from annotated_transformer.toolkit.system.files import read_json

chance = random.Random(0)

_DAYS = "(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"
_TAGE = "(?:Mon|Diens|Donners|Frei|Sams|Sonn)tag|Mittwoch"
_NUMBERS = "two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty|thirty|fifty"
_ZAHLEN = "zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|zwölf|fünfzehn|zwanzig|dreißig|fünfzig"
_AFTER = "(?<=mit |von |bei |für | an |auf | zu )"
_SHU = "[两兩二三四五六七八九十百]+"
# How many to make, then a pattern and its replacement for each side.
Rule = tuple[int, str, str, str, str]
_ENGLISH_GERMAN: list[Rule] = [
    (1500, "^Tom", "Mr. {name}", "^Tom", "Herr {name}"),
    (1000, "(?<= )Tom", "Mr. {name}", f"{_AFTER}Tom", "Herrn {name}"),
    (300, "Tom", "Mr {name}", "^Tom", "Herr {name}"),
    (700, "Mary", "Mrs. {name}", "Mary|Maria", "Frau {name}"),
    (500, "Mary", "Ms. {name}", "Mary|Maria", "Frau {name}"),
    (900, "Tom", "Dr. {name}", "Tom", "Dr. {name}"),
    (200, "Tom", "Professor {name}", "Tom", "Professor {name}"),
    (200, "Tom", "President {name}", "Tom", "Präsident {name}"),
    (1200, "^(?:Tom|Mary)", "{word}", "^(?:Tom|Mary|Maria)", "{word}"),
    (500, "Tom and Mary", "{name}, {name2} and {name3}", "Tom und Mar(?:y|ia)", "{name}, {name2} und {name3}"),
    (300, f"about (?:{_NUMBERS})", "approx. {number}", f"(?:etwa|ungefähr|gegen) (?:{_ZAHLEN})", "etwa {number}"),
    (400, f"(?<=[a-z] )(?:{_NUMBERS})", "approx. {number}", _ZAHLEN, "etwa {number}"),
    (200, f"(?:{_NUMBERS}) minutes", "{number} min", f"(?:{_ZAHLEN}) Minuten", "{number} Minuten"),
    (200, f"(?:{_NUMBERS}) minutes(?= )", "{number} min.", f"(?:{_ZAHLEN}) Minuten", "{number} Minuten"),
    (200, "for example|for instance|such as", "e.g.", "zum Beispiel|beispielsweise|wie", "z. B."),
    (200, "Boston", "No. {number}", "Boston", "Nr. {number}"),
    (800, "Boston", "{name}", "Boston", "{name}"),
    (500, "^(?=.)", "{name}: ", "^(?=.)", "{name}: "),
    (200, "^(?=.)", "Hello {name}, ", "^(?=.)", "Hallo {name}, "),
    (3500, _NUMBERS, "{number}", _ZAHLEN, "{number}"),
    (600, f"(?<=at )(?:2:30|{_NUMBERS})(?=[.?])", "{number}", f"(?<=um )(?:halb drei|2:30|{_ZAHLEN})(?: Uhr)?", "{number} Uhr"),
    (600, "yesterday|tomorrow", "at {number}", "gestern|morgen", "um {number} Uhr"),
    (1000, "yesterday|tomorrow", "on {date}", "gestern|morgen", "am {date}"),
    (300, "yesterday|tomorrow", "in {date}", "gestern|morgen", "im {date}"),
    (500, "yesterday|last year", "in {number}", "gestern|letztes Jahr", "{number}"),
    (500, f"(?<=on ){_DAYS}", "{date}", f"(?<=am )(?:{_TAGE})", "{date}"),
    (200, f"(?<=by |il ){_DAYS}", "{date}", f"(?<=bis )(?:{_TAGE})", "zum {date}"),
    (200, f"(?<=is |as ){_DAYS}", "{date}", f"(?<=ist |war )(?:{_TAGE})", "der {date}"),
    (200, f"(?<=since )(?:{_DAYS}|yesterday)", "{date}", f"(?<=seit )(?:{_TAGE}|gestern)", "dem {date}"),
]  # fmt: skip
_CHINESE_ENGLISH: list[Rule] = [
    (9000, "汤姆|玛丽", "{hanzi}", "Tom|Mary", "{pinyin}"),
    (1500, "汤姆", "{surname}先生", "Tom", "Mr. {Surname}"),
    (500, "玛丽", "{surname}女士", "Mary", "Ms. {Surname}"),
    (500, "汤姆", "{surname}医生", "Tom", "Dr. {Surname}"),
    (2000, "波士顿|澳大利亚|东京|伦敦|巴黎", "{place}", "Boston|Australia|Tokyo|London|Paris", "{Place}"),
    (1000, "波士顿|澳大利亚|东京|伦敦|巴黎", "{name}", "Boston|Australia|Tokyo|London|Paris", "{name}"),
    (300, "^(?=.)", "{name}：", "^(?=.)", "{name}: "),
    (3000, _SHU, "{number}", _NUMBERS, "{number}"),
    (500, f"{_SHU}点半?钟?", "{number}", f"(?<=at )(?:2:30|{_NUMBERS})(?: o'clock)?", "{number}"),
    (500, f"{_SHU}(?:美元|日元|块钱)", "{number}元", f"(?:{_NUMBERS}) (?:dollars|yen)", "{number} yuan"),
    (1200, "昨天|明天", "{date}", "yesterday|tomorrow", "on {date}"),
    (600, "昨天|去年|明年", "{number}年", "yesterday|last year|next year", "in {number}"),
    (800, "(?:星期|周|礼拜)[一二三四五六日天]", "{date}", _DAYS, "{date}"),
]  # fmt: skip
# At a sentence's start, only the words that follow tell these names from ordinary words.
_ALSO_WORDS = [
    "Amber", "Bill", "Chase", "Crystal", "Daisy", "Dawn", "Dean", "Faith", "Frank", "Grace", "Grant",
    "Guy", "Hunter", "Jack", "Lily", "Mark", "Miles", "Pat", "Penny", "Ray", "Rob", "Rose", "Sue",
]  # fmt: skip
_SPEAKERS = {
    "de": [("he", "er"), ("she", "sie"), ("{name}", "{name}"), ("the man", "der Mann")],
    "en": [("他", "he"), ("她", "she"), ("{name}", "{name}"), ("老师", "the teacher")],
}


def _pinyin(text: str) -> str:
    return "".join(pypinyin.lazy_pinyin(text)).capitalize()


def _fields() -> dict[str, str]:
    surname = chance.choice(list(People.last_names)[:100])
    given = "".join(chance.choices("".join(People.first_names), k=chance.choice([1, 2])))
    place = chance.choice([*Places.cities, *(name[:2] for name in Places.provinces)])
    hanzi, pinyin = surname + given, f"{_pinyin(surname)} {_pinyin(given)}"
    if chance.random() < 0.2:
        hanzi, pinyin = "小" + given[0], _pinyin("小" + given[0])
    fields = {"hanzi": hanzi, "pinyin": pinyin, "surname": surname, "Surname": _pinyin(surname)}
    fields |= {kind: chance.choice(pool) for kind, pool in PLACEHOLDERS.items()}
    fields |= dict(
        zip(("name", "name2", "name3"), chance.sample(PLACEHOLDERS["name"], 3), strict=True)
    )
    fields["word"] = chance.choice(_ALSO_WORDS)
    return fields | {"place": place, "Place": _pinyin(place)}


def _rewritten(pairs: Sequence[Pair], rule: Rule) -> Iterator[Pair]:
    count, *sides = rule
    source, target = (
        re.compile(p if p.startswith("^(") else f"(?<![A-Za-zäöü])(?:{p})(?![A-Za-zäöü])")
        for p in sides[::2]
    )
    fit = [(a, b) for a, b in pairs if len(source.findall(a)) == 1 == len(target.findall(b))]
    for a, b in chance.choices(fit, k=min(count, 25 * len(fit))) if fit else ():
        new = _fields()
        yield source.sub(sides[1].format(**new), a), target.sub(sides[3].format(**new), b)


def _speech(pairs: Sequence[Pair], lang: str) -> Pair:
    source, target = chance.choice(pairs)
    who, other = (
        word.format(name=name)
        for name in [_fields()["name"]]
        for word in chance.choice(_SPEAKERS[lang])
    )
    asks, first = target.endswith("?"), chance.random() < 0.3
    if lang == "en":
        verb, says = ("问", "asked") if asks else ("说", "said")
        return f"{who}{verb}：“{source}”", f'{other[0].upper() + other[1:]} {says}, "{target}"'
    verb, says = ("asked", "fragte") if asks else ("said", "sagte")
    if first:
        who, other, mark = (
            who[0].upper() + who[1:],
            other[0].upper() + other[1:],
            chance.choice(",:"),
        )
        return f'{who} {verb}{mark} "{source}"', f"{other} {says}: „{target}“"
    tag = f"{verb} {who}" if who not in ("he", "she") and chance.random() < 0.5 else f"{who} {verb}"
    return (
        f'"{re.sub("[.]$", ",", source)}" {tag}.',
        f"„{target.removesuffix('.')}“, {says} {other}.",
    )


def _joined(pairs: Sequence[Pair], lower: set[str]) -> Pair:
    """Two statements as the clauses of one sentence. `lower` has the words without a capital."""
    words = chance.choice(
        [
            (" and ", " und "),
            (", and ", ", und "),
            (", but ", ", aber "),
            (", ", ", "),
            ("; ", "; "),
        ]
    )
    joined = []
    for first, word, second in zip(chance.choice(pairs), words, chance.choice(pairs), strict=True):
        opening = re.split("[ ,']", second)[0]
        if opening.lower() in lower and opening != "I":
            second = second[0].lower() + second[1:]
        joined.append(first[:-1] + word + second)
    return joined[0], joined[1]


def _clauses(pair: Pair) -> list[Pair]:
    """A long sentence is translated in parts, so the model must have seen such parts."""
    source, target = (side.split(", ") for side in pair)
    even = len(source) == len(target) == 2 and 0.6 < len(source[0]) / len(target[0]) < 1.2
    return list(zip(source, target, strict=True)) if even and min(map(len, source)) > 12 else []


def english_german(tatoeba: list[Pair]) -> list[Pair]:
    plain = [(a, b) for a, b in tatoeba if a[-1] in ".?!" and not re.search(r'"|[.?!] ', a)]
    statements = [(a, b) for a, b in plain if a[-1] == "." == b[-1] and "Sie" not in b]
    lower = {word for pair in tatoeba for word in " ".join(pair).split() if word.islower()}
    made = [pair for rule in _ENGLISH_GERMAN for pair in _rewritten(plain, rule)]
    short = [(a, b) for a, b in plain + made * 5 if len(a) < 50]
    made += [_speech(short, "de") for _ in range(4000)]
    statements += [(a, b) for a, b in made * 3 if a[-1] == "." == b[-1] and not set('":') & set(a)]
    made += [_joined(statements, lower) for _ in range(7000)]
    made += [part for pair in tatoeba for part in _clauses(pair)]
    # A capital changes a word's subwords, so `Bread` must be learnt beside `bread`.
    words = [(a, b) for a, b in learn_lexicon(tatoeba) if a.islower() and " " not in a + b]
    made += [(a.capitalize(), b.capitalize()) for a, b in words + words[:2500] * 2]
    return tatoeba + made + [(a, b) for a, b in read_json(Path("runs/wordnet.json"))["pairs"]]


def chinese_english(tatoeba: list[Pair]) -> list[Pair]:
    """Each real pair comes in both scripts, and one in three of the others is traditional."""
    simple, traditional = opencc.OpenCC("t2s").convert, opencc.OpenCC("s2tw").convert
    real = [(simple(a), b) for a, b in tatoeba]
    back = [(a, b) for a, b in read_json(Path("runs/back.json"))["pairs"] if a]
    made = [pair for rule in _CHINESE_ENGLISH for pair in _rewritten(real, rule)]
    short = [(a, b) for a, b in real if len(a) < 12 and '"' not in b]
    made += [_speech(short, "en") for _ in range(800)]
    others = [(traditional(a) if chance.random() < 1 / 3 else a, b) for a, b in made + back]
    converted = [(traditional(a) if a == simple(a) else simple(a), b) for a, b in tatoeba]
    return (tatoeba + converted) * 2 + others


if __name__ == "__main__":
    source_lang, target_lang = sys.argv[1].split("-")
    train, valid, test = (
        list(at.read_corpus(f"tatoeba:{split}", source_lang=source_lang, target_lang=target_lang))
        for split in ("train", "valid", "test")
    )
    # A held-out source stays out in either script, whichever rule or teacher may have made it.
    in_one_script = opencc.OpenCC("t2s").convert
    held, own = {source_key(in_one_script(source)) for source, _ in valid + test}, set(train)
    rows = [
        json.dumps({source_lang: source, target_lang: target}, ensure_ascii=False) + "\n"
        for source, target in (english_german if source_lang == "en" else chinese_english)(train)
        if (source, target) in own or source_key(in_one_script(source)) not in held
    ]
    Path(f"runs/tatoeba-{sys.argv[1]}.jsonl").write_text("".join(rows), "utf-8")
    print(f"{len(rows):,} pairs, from Tatoeba's {len(train):,}")
