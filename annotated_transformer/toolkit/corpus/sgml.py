"""The formats of WMT's and IWSLT's test sets.

A sentence with several references gives several rows, all with the sentence's number.
"""

import html
import re
from collections.abc import Iterator

from annotated_transformer.errors import InputError
from . import languages, xml
from .file import File
from .pairs import Reading, ReadOptions, Row

_Segments = dict[tuple[str, str], list[str]]  # by document and id: one text for each translator

# The SGML has bare & and < in its text, so no XML parser reads it.
_TAG = re.compile(r"<(/?)(doc|seg)(\s[^<>]*)?>", re.IGNORECASE)
_ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-f]{1,6});", re.IGNORECASE)
_ROOTS = ("srcset", "refset", "tstset", "mteval", "doc", "seg")


def root_of(start: str) -> str | None:
    """The name of the first tag, if the text opens with markup."""
    found = re.match(
        r"(?:\s*<\?.*?\?>|\s*<!--.*?-->|\s*<![^>]*>)*+\s*<([\w:.-]+)", start, re.DOTALL
    )
    return found[1].lower() if found else None


def has_segments(file: File) -> bool:
    start = file.start()
    return root_of(start) in _ROOTS and bool(re.search(r"<(seg|doc)\s", start, re.IGNORECASE))


def _attribute(name: str, attributes: str | None) -> str:
    found = re.search(rf"""\b{name}\s*=\s*["']?([^"']*)""", attributes or "", re.IGNORECASE)
    return found[1].strip() if found else ""


def _segments(file: File) -> _Segments:
    text, segments = xml.as_declared(file).whole(), _Segments()
    document, system, opened, seen = "", "", None, set[tuple[str, str, str]]()
    for tag in _TAG.finditer(text):
        closes, is_segment = bool(tag[1]), tag[2].lower() == "seg"
        if opened and not (closes and is_segment):
            break
        if opened or (is_segment and not closes and tag[0].endswith("/>")):
            name = _attribute("id", (opened or tag)[3])
            if not name or (document, system, name) in seen:  # ids that start again in a paragraph
                name = f"at {len(seen)}"
            seen.add((document, system, name))
            inside = " ".join(text[opened.end() : tag.start()].split()) if opened else ""
            plain = _ENTITY.sub(lambda found: html.unescape(found[0]), inside)
            segments.setdefault((document, name), []).append(plain)
            opened = None
        elif is_segment and not closes:
            opened = tag
        elif not closes:
            document, system = _attribute("docid", tag[3]), _attribute("sysid", tag[3])
    if opened:
        line = text.count("\n", 0, opened.start()) + 1
        raise InputError(f"{file}, line {line}: this <seg> is never closed")
    return segments


def segment_rows(source: File, target: File) -> Iterator[Row]:
    """Two files with segments are matched by document and id. One with plain lines, in order."""
    marked = [has_segments(file) for file in (source, target)]
    sources, targets = (
        _segments(file) if is_marked else {("", f"{n}"): [t] for n, t in enumerate(file.lines())}
        for file, is_marked in zip((source, target), marked, strict=True)
    )
    if not all(marked):
        sizes = len(sources), len(targets)
        if any(
            "".join(texts).strip()
            for side in (sources, targets)
            for texts in [*side.values()][min(sizes) :]
        ):
            raise InputError(
                f"{source} has {sizes[0]:,} sentences but {target} has {sizes[1]:,}: they must "
                "have the same number"
            )
        sources = dict(zip(targets, sources.values(), strict=False))
    elif lone := sources.keys() ^ targets.keys():
        document, name = min(lone)
        has, lacks = (source, target) if (document, name) in sources else (target, source)
        raise InputError(f"{has} has segment {name} of document {document!r}, and {lacks} does not")
    for number, (key, texts) in enumerate(sources.items(), 1):
        yield from ((number, (texts[0], reference)) for reference in targets[key])


def read_wmt_xml(file: File, options: ReadOptions) -> Reading:
    """WMT's format since 2021: one file, each document with its source and its references."""
    file = xml.as_declared(file)

    def documents() -> Iterator[list[tuple[str, dict[str | None, str]]]]:
        for document in xml.elements(file, ["doc"]):
            yield [
                (
                    languages.normalise(side.get("lang")) or side.tag,
                    {
                        seg.get("id"): " ".join("".join(seg.itertext()).split())
                        for seg in side.iter("seg")
                    },
                )
                for side in [*document.findall("src"), *document.findall("ref")]
            ]

    langs = list(dict.fromkeys(lang for sides in documents() for lang, _ in sides))
    if len(langs) < 2:
        raise InputError(f"{file} holds no references: WMT gives those in another file")
    wanted = options.source_lang, options.target_lang
    source, target = (langs[i] for i in languages.choose(langs, *wanted, str(file)))

    def read() -> Iterator[Row]:
        number = 0
        for sides in documents():
            references = [texts for lang, texts in sides if lang == target]
            for name, text in next((texts for lang, texts in sides if lang == source), {}).items():
                number += 1
                found = [texts[name] for texts in references if name in texts]
                yield from ((number, (text, reference)) for reference in found or [""])

    metadata = {"format": "WMT's XML", "columns": f"{source} and {target}"}
    return Reading(read, source, target, metadata, "segment", by_line=True)
