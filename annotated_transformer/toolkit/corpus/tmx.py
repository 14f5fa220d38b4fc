"""Translation memories (TMX)."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from annotated_transformer.errors import InputError
from . import languages
from .file import File
from .pairs import Reading, ReadOptions, Row
from .xml import as_declared, elements, tag_of

_CODES = {"bpt", "ept", "it", "ph", "ut"}  # they hold the original file's markup, not its words
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def _words(element: Element) -> str:
    inner = (("" if tag_of(c) in _CODES else _words(c)) + (c.tail or "") for c in element)
    return (element.text or "") + "".join(inner)


def _segments(unit: Element) -> dict[str, str]:
    """A unit's text in each language."""
    segments: dict[str, str] = {}
    for variant in unit.iterfind("{*}tuv"):
        lang, segment = variant.get(_LANG) or variant.get("lang"), variant.find("{*}seg")
        if lang and segment is not None:
            text = re.sub(r"\s+", lambda gap: " " if "\n" in gap[0] else gap[0], _words(segment))
            if any(tag_of(child) in _CODES for child in segment.iter()):
                text = re.sub("  +", " ", text)  # a code that stood between two spaces
            segments.setdefault(languages.normalise(lang) or lang, text)
    return segments


def read_tmx(file: File, options: ReadOptions) -> Reading:
    file = as_declared(file)
    present: dict[str, None] = {}
    main = None
    for element in elements(file, ["header", "tu"]):
        if tag_of(element) == "header" and element.get("srclang", "*all*").strip("*") not in (
            "all",
            "",
        ):
            main = languages.normalise(element.get("srclang"))
        present |= dict.fromkeys(_segments(element))
    if len(present) < 2:
        raise InputError(f"{file} holds no TMX units in two languages")

    # Regions of one language count as that language, unless the file or the user sets them apart.
    wanted = options.source_lang, options.target_lang
    merged = list(dict.fromkeys(map(languages.primary, present)))
    langs = [
        lang if (lang in wanted and "-" in lang) or len(merged) < 2 else languages.primary(lang)
        for lang in present
    ]
    langs = list(dict.fromkeys(langs))
    for index in languages.matches(main, list(langs))[:1] if main else []:
        langs.insert(0, langs.pop(index))  # the header's source language comes first
    source, target = (langs[i] for i in languages.choose(langs, *wanted, str(file)))

    def pick(segments: dict[str, str], lang: str) -> str:
        regional = (
            text
            for name, text in segments.items()
            if languages.primary(name) == lang and name not in (source, target)
        )
        return segments.get(lang) or next(regional, "")

    def read() -> Iterator[Row]:
        units = (_segments(element) for element in elements(file, ["tu"]))
        for number, segments in enumerate(units, 1):
            yield number, (pick(segments, source), pick(segments, target))

    metadata = {"format": "TMX, without its inline codes", "columns": f"{source} and {target}"}
    return Reading(read, source, target, metadata, "unit")
