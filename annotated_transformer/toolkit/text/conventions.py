"""Writing numbers, times and dates as the target language does."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import prod

import regex
from babel import Locale, dates, localedata, numbers

from ..corpus.languages import primary
from .patterns import WORD

SCALES = {"百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SIGNS = ("$", "USD"), ("€", "EUR"), ("£", "GBP")


@dataclass(frozen=True)
class Conventions:
    """How a language writes numbers and dates, from Unicode's locale data."""

    decimal: str
    group: str
    currencies: dict[str, str]  # a sign, and its word
    currency_last: bool
    hours_24: bool
    ordinal_dot: bool
    months: dict[str, int]
    dates: dict[str, list[str]]  # by the parts that a date has: a template for each month


def conventions_of(lang: str | None) -> Conventions | None:
    name = (lang or "").replace("-", "_")
    if not (name := next(filter(localedata.exists, filter(None, [name, primary(lang or "")])), "")):
        return None
    locale, days = Locale.parse(name), [date(1987, month, 24) for month in range(1, 13)]
    forms = {"yMd": "long", "M": "LLLL"}
    forms |= {k: str(locale.datetime_skeletons[s]) for k, s in [("Md", "MMMMd"), ("yM", "yMMMM")]}
    months = {
        spelling: month
        for width in ("wide", "abbreviated")
        for month, word in locale.months["format"][width].items()
        for spelling in (word, word[:4], word.lower())
        if regex.fullmatch(r"(?!ma[yr]$)\p{LC}{3,}\.?", spelling)
    }
    return Conventions(
        numbers.get_decimal_symbol(locale),
        numbers.get_group_symbol(locale),
        {sign: regex.split("[ -]", locale.currencies.get(code, sign))[-1] for sign, code in _SIGNS},
        locale.currency_formats["standard"].pattern.endswith("¤"),
        "H" in str(locale.time_formats["short"]),
        "d. " in str(locale.date_formats["long"]),
        months,
        {
            parts: [
                dates.format_date(day, form, locale).replace("1987", "{y}").replace("24", "{d}")
                for day in days
            ]
            for parts, form in forms.items()
        },
    )


def _number(text: str, rest: str, source: Conventions, target: Conventions) -> str:
    if parts := regex.findall(r"(?<![0-9.])([0-9.]+)(\p{Han}+)", text):
        value = sum(Decimal(digits) * prod(map(SCALES.__getitem__, by)) for digits, by in parts)
        text = f"{Decimal(value).normalize():,f}"
    group, decimal = map(regex.escape, (source.group, source.decimal))
    plain = rf"(?:[0-9]{{1,3}}(?:{group}[0-9]{{3}})+|[0-9]+)(?:{decimal}[0-9]+)?"
    if not (found := regex.fullmatch(rf"([\-−+]?)(\p{{Sc}}?)({plain})([^0-9]*)", text)):
        return text  # such as a range, a score or a version
    sign, currency, digits, unit = found.groups()
    digits = digits.translate(
        {ord(source.group): target.group, ord(source.decimal): target.decimal}
    )
    if currency and target.currency_last and not regex.match(" [a-z]+illion", rest):
        return f"{sign}{digits} {currency}"
    return sign + currency + digits + unit


def _date(text: str, source: Conventions, target: Conventions) -> str:
    names = {name.rstrip("."): f"{month}月" for name, month in source.months.items()}
    text = regex.sub(WORD, lambda word: names.get(word[0], ""), text)
    year, month, day = (
        "".join(regex.findall(f"(?<![0-9]){part}", text)[:1]).lstrip("0")
        for part in ("[0-9]{4}", "[0-9]+(?=月)", "[0-9]{1,2}(?![0-9月])")
    )
    template = target.dates["y" * bool(year) + "M" + "d" * bool(day)][int(month) - 1]
    return template.format(y=year, d=day)


def localised(kind: str, text: str, rest: str, source: Conventions, target: Conventions) -> str:
    """What to write for a span of a kind in `patterns.SPANS`, which is followed by `rest`."""
    if kind == "number":
        return _number(text, rest, source, target)
    if kind == "date" and any(map(str.isalpha, text)):  # 12/05/2024 has two readings
        return _date(text, source, target)
    if kind == "time" and target.hours_24:
        hour, minute = [*regex.findall("[0-9]+", text), "00"][:2]
        return f"{int(hour) % 12 + 12 * ('p' in text.lower())}:{minute}"
    return text[:-2] + "." if kind == "ordinal" and target.ordinal_dot else text
