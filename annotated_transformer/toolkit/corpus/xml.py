"""XML as a stream of elements, in memory that does not grow with the file."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from annotated_transformer.errors import InputError
from .file import File

MAX_DEPTH = 100
MAX_ELEMENT = 10_000_000  # characters from the end of one wanted element to the end of the next


def tag_of(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def as_declared(file: File) -> File:
    """The file with the encoding that it declares. Many still declare it once saved as UTF-8."""
    declared = re.match(rb"""\s*<\?xml[^>]*encoding=["']([\w.-]+)""", file.head(200))
    if not declared or file.encoding or declared[1].lower().startswith(b"utf") or file.is_unicode():
        return file
    return replace(file, encoding=declared[1].decode())


def elements(file: File, tags: Collection[str]) -> Iterator[Element]:
    """Each element with one of `tags`, whole. It is forgotten once the next is asked for."""
    parser: XMLPullParser[Element] = XMLPullParser(["start", "end"])
    parents: list[Element] = []
    unread, before = 0, ""
    try:
        for block in file.blocks():
            block = block if before else block.lstrip()  # nothing may precede the declaration
            if "<!ENTITY" in before[-8:] + block:
                raise InputError(f"{file} declares XML entities, which a corpus has no use for")
            if (unread := unread + len(block)) > MAX_ELEMENT:
                raise InputError(
                    f"{file} has an element of more than the limit of {MAX_ELEMENT:,} characters"
                )
            parser.feed(block)
            before = block
            for event, element in cast(Iterator[tuple[str, Element]], parser.read_events()):
                if event == "start":
                    parents.append(element)
                    if len(parents) > MAX_DEPTH:
                        raise InputError(f"{file} is nested deeper than the limit of {MAX_DEPTH}")
                elif tag_of(parents.pop()) in tags:
                    yield element
                    unread = 0
                    if parents:
                        parents[-1].remove(element)
        parser.close()
    except ParseError as error:
        raise InputError(f"{file} is not well-formed XML: {error}") from error
