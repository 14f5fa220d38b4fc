"""How many names, numbers and dates come out right, by default and from the raw model.

    python -m benchmarks.real_text T5-FOLDER

The sentences were written for this benchmark, and the names are Faker's. An `unseen` name has no
word that is in the model's training text; of T5's we know only that the vocabulary lacks it. One
is right if it is in the translation, and no note says that it was lost and added afterwards.
"""

import argparse
import random
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import pypinyin
from faker import Faker

import annotated_transformer as at
from annotated_transformer.toolkit.search.options import decode_options
from benchmarks.common import write_result

Case = tuple[str, str]  # a source, and a pattern that its translation must have

COUNT = 300
LOCALES = ["en_US", "en_IN", "es_ES", "fr_FR", "it_IT", "pl_PL", "pt_BR", "tr_TR", "cs_CZ", "sw"]
FRAMES = {
    "en": {
        "person": [
            "{} waters the plants every morning.", "I lent my umbrella to {}.",
            "Have you ever had lunch with {}?", "Our new neighbour is called {}.",
            "Please ask {} to bring the keys.", "The letter from {} arrived too late.",
            "Nobody told {} about the meeting.", "My sister thinks that {} is very funny.",
            "Thank you for the flowers, {}!", "This is {}'s bicycle.",
            "When the rain stopped, {} walked home.", "Why did {} sell the piano?",
        ],
        "surname": ["Mr. {} repairs old clocks.", "We bought the house from Mrs. {}.", "Is Dr. {} free on Friday?"],
        "place": ["The last train to {} is always full.", "My aunt grew up in {}.", "{} is colder than I expected."],
        "number": [
            "The library has {} books.", "We counted {} birds near the lake.", "My ticket has the number {}.",
            "They need {} chairs for the wedding.",
        ],
        "decimal": ["The parcel weighs {} kilos.", "The river rose by {} meters.", "Her result was {}."],
        "signed": ["Last night it was {} degrees in the garden.", "The correct answer is {}."],
        "money": ["The repair will cost {}.", "She paid {} for the lamp."],
        "time": ["The shop closes at {} today.", "Wake me up at {} if you can."],
        "date": ["The bridge was opened on {}.", "On {} we moved to the coast.", "I need your answer by {}."],
    },
    "zh": {
        "person": [
            "{}每天早上给花浇水。", "我把雨伞借给了{}。", "你和{}一起吃过午饭吗？", "我们的新邻居叫{}。",
            "请让{}把钥匙带来。", "{}的信来得太晚了。", "我姐姐觉得{}很有趣。", "{}为什么卖了钢琴？",
        ],
        "surname": ["{}先生会修旧钟。", "{}医生星期五有空吗？"],
        "place": ["去{}的火车总是很满。", "我阿姨在{}长大。"],
        "number": ["图书馆有{}本书。", "我们在湖边看到了{}只鸟。", "我的号码是{}。", "他们需要{}把椅子。"],
        "decimal": ["这个包裹重{}公斤。", "她的成绩是{}。"],
        "signed": ["昨天晚上外面是{}度。"],
        "money": ["她花了{}元买这盏灯。"],
        "time": ["商店今天{}关门。"],
        "date": ["这座桥是{}开通的。", "我们{}搬到了海边。"],
    },
}  # fmt: skip
MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
}


def _drawn(lang: str, kinds: list[str], chance: random.Random) -> Iterator[tuple[str, str]]:
    frames = [(kind, frame) for kind in kinds for frame in FRAMES[lang][kind]]
    return (chance.choice(frames) for _ in range(COUNT))


def names(lang: str, seen: set[str], seed: int) -> Iterator[Case]:
    chance, fakers = random.Random(seed), [Faker(locale) for locale in LOCALES]
    Faker.seed(seed)
    for kind, frame in _drawn(lang, ["person", "surname", "place"], chance):
        name = ""
        while not name or seen & set(re.findall(r"\w+", name.lower())):
            fake = chance.choice(fakers)
            first, last = fake.first_name(), fake.last_name()
            person = chance.choice([first, f"{first} {last}"])
            name = {"person": person, "surname": last, "place": fake.city()}[kind]
        yield frame.format(name), re.escape(name)


def chinese_names(seed: int) -> Iterator[Case]:
    """Right if the pinyin is there, in any case and with any spaces."""
    fake = Faker("zh_CN")
    Faker.seed(seed)
    for kind, frame in _drawn("zh", ["person", "surname", "place"], random.Random(seed)):
        name = {"person": fake.name, "surname": fake.last_name, "place": fake.city_name}[kind]()
        yield frame.format(name), "(?i)" + "[ '-]?".join(pypinyin.lazy_pinyin(name))


def _value(kind: str, lang: str, chance: random.Random) -> Case:
    """A value as the source writes it, and a pattern for it in the target's convention."""
    point, group = (",", "[. ]?") if lang == "en" else (r"\.", ",?")
    whole, cents = chance.randrange(13, 10 ** chance.randint(2, 7)), chance.randrange(10, 100)
    grouped = f"{whole:,}".replace(",", group)
    if kind == "number":
        return chance.choice([f"{whole:,}", str(whole)]), grouped
    if kind == "decimal":
        return f"{whole % 100}.{cents}", f"{whole % 100}{point}{cents}"
    if kind == "signed":
        return f"-{cents}", f"(?:-|−|minus ){cents}"
    if kind == "money" and lang == "zh":
        return f"{cents}万", f"{cents}0,000"
    if kind == "money":
        sign, word = chance.choice([("$", "Dollar"), ("€", "Euro"), ("£", "Pfund")])
        unit = rf"(?=.*(?:[{sign}]|{word}))|(?<=[{sign}])|(?<=[{sign}] )"
        return f"{sign}{whole % 1000}.{cents}", f"(?:{unit}){whole % 1000},{cents}"
    hour, minute = chance.randint(1, 11), chance.randrange(10, 60)
    if kind == "time" and lang == "zh":
        return f"{hour + 12}:{minute}", f"{hour + 12}:{minute}"
    if kind == "time":
        half, shift = chance.choice([("a.m.", 0), ("p.m.", 12), ("pm", 12)])
        return f"{hour}:{minute} {half}", f"0?{hour + shift}[:.]{minute}"
    day, month, year = chance.randint(1, 28), chance.randrange(12), chance.randint(1900, 2040)
    english, german = (MONTHS[code].split()[month] for code in ("en", "de"))
    if lang == "zh":
        return f"{year}年{month + 1}月{day}日", f"{english} {day}(?:st|nd|rd|th)?,? {year}"
    forms = [f"{day} {english} {year}", f"{english} {day}, {year}"]
    return chance.choice(forms), rf"{day}\. {german} {year}"


def numbers(lang: str, seed: int) -> Iterator[Case]:
    chance, kinds = random.Random(seed), ["number", "decimal", "signed", "money", "time", "date"]
    for kind, frame in _drawn(lang, kinds, chance):
        written, pattern = _value(kind, lang, chance)
        yield frame.format(written), rf"(?<![0-9]){pattern}(?![0-9])"


def share_right(translator: at.Translator, cases: list[Case], raw: bool) -> float:
    pipeline, options = translator.pipeline, decode_options(raw=raw)
    done = pipeline.translate([pipeline.read([text], "", options) for text, _ in cases], options)
    right = (
        re.search(pattern, line.text) and "lost" not in "".join(line.notes)
        for (_, pattern), line in zip(cases, done, strict=True)
    )
    return round(100 * sum(map(bool, right)) / len(cases), 1)


def cases_for(translator: at.Translator, name: str, seed: int) -> dict[str, list[Case]]:
    lang, corpus = str(translator.source_lang), Path(f"runs/{name}.jsonl")
    if name.startswith("tatoeba"):  # `benchmarks.shipped_data` writes all that it learnt from
        seen = set(re.findall(r"[a-zà-ž]+", corpus.read_text("utf-8").lower()))
    else:
        pieces = translator.subwords.pieces(range(len(translator.subwords)))
        seen = {piece[1:].lower() for piece in pieces if piece.startswith("▁")}
    cases = {
        "unseen names": names(lang, seen, seed),
        "any names": names(lang, set(), seed),
        "numbers and dates": numbers(lang, seed),
    }
    cases |= {"Chinese names": chinese_names(seed)} if lang == "zh" else {}
    return {kind: list(found) for kind, found in cases.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("t5", help="a folder that `annotated-transformer import` made of t5-small")
    models = {name: name for name in ("tatoeba-en-de", "tatoeba-zh-en")}
    figures = {}
    for name, place in (models | {"t5-small": parser.parse_args().t5}).items():
        translator = at.Translator.load(place, device="cpu")
        figures[name] = {
            kind: {way: share_right(translator, cases, way == "raw") for way in ("raw", "default")}
            for kind, cases in cases_for(translator, name, seed=1).items()
        }
    write_result("real-text", {"sentences": COUNT, "percent_right": figures})


if __name__ == "__main__":
    warnings.simplefilter("ignore", at.TranslationWarning)
    main()
