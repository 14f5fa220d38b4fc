"""Translation memories (TMX)."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from annotated_transformer.data import _languages
from annotated_transformer.data._corpus import Options, Reading, Row
from annotated_transformer.data._text import File
from annotated_transformer.errors import InputError

_CODES = {"bpt", "ept", "it", "ph", "ut"}  # they hold the original file's markup, not its words
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _elements(file: File) -> Iterator[Element]:
    """The header and each unit, one at a time."""
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    try:
        started = False
        for line in file.lines(limit=1_000_000_000):  # some tools write no line breaks
            if "<!ENTITY" in line:
                raise InputError(f"{file} declares XML entities, which TMX has no use for")
            started = started or bool(line.strip())
            parser.feed(line + "\n" if started else "")
            for *_, element in parser.read_events():
                if isinstance(element, Element) and _tag(element) in ("header", "tu"):
                    yield element
                    element.clear()
        parser.close()
    except ParseError as error:
        raise InputError(f"{file} is not well-formed XML: {error}") from error


def _words(element: Element) -> str:
    inner = (("" if _tag(c) in _CODES else _words(c)) + (c.tail or "") for c in element)
    return (element.text or "") + "".join(inner)


def _segments(unit: Element) -> dict[str, str]:
    """A unit's text in each language."""
    segments: dict[str, str] = {}
    for variant in unit.iterfind("{*}tuv"):
        lang, segment = variant.get(_LANG) or variant.get("lang"), variant.find("{*}seg")
        if lang and segment is not None:
            text = re.sub(r"\s*\n\s*", " ", _words(segment))
            if any(_tag(child) in _CODES for child in segment.iter()):
                text = re.sub("  +", " ", text)  # a code that stood between two spaces
            segments.setdefault(_languages.normalise(lang) or lang, text)
    return segments


def read_tmx(file: File, options: Options) -> Reading:
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""", file.head(200))
    if declared and not file.encoding and not declared[1].lower().startswith(b"utf"):
        file = replace(file, encoding=declared[1].decode())
    present: dict[str, None] = {}
    main = None
    for element in _elements(file):
        if _tag(element) == "header" and element.get("srclang", "*all*").strip("*") not in (
            "all",
            "",
        ):
            main = _languages.normalise(element.get("srclang"))
        present |= dict.fromkeys(_segments(element))
    if len(present) < 2:
        raise InputError(f"{file} holds no TMX units in two languages")

    # Regions of one language count as that language, unless the file or the user sets them apart.
    wanted = options.source_lang, options.target_lang
    merged = list(dict.fromkeys(map(_languages.primary, present)))
    langs = [
        lang if (lang in wanted and "-" in lang) or len(merged) < 2 else _languages.primary(lang)
        for lang in present
    ]
    langs = list(dict.fromkeys(langs))
    for index in _languages.matches(main, list(langs))[:1] if main else []:
        langs.insert(0, langs.pop(index))  # the header's source language comes first
    source, target = (langs[i] for i in _languages.choose(langs, *wanted, str(file)))

    def pick(segments: dict[str, str], lang: str) -> str:
        regional = (
            text
            for name, text in segments.items()
            if _languages.primary(name) == lang and name not in (source, target)
        )
        return segments.get(lang) or next(regional, "")

    def read() -> Iterator[Row]:
        units = (_segments(element) for element in _elements(file) if _tag(element) == "tu")
        for number, segments in enumerate(units, 1):
            yield number, (pick(segments, source), pick(segments, target))

    facts = {"format": "TMX, without its inline codes", "columns": f"{source} and {target}"}
    return Reading(read, source, target, facts, "unit")
