"""Chinese for the words that code shows, from gettext catalogues (`zh.po`)."""

import os
import re
from functools import cache
from pathlib import Path

from babel.messages.pofile import read_po

VARIABLE = "ANNOTATED_TRANSFORMER_BOOK_LANGUAGE"


@cache
def messages(catalogue: Path) -> dict[str, str]:
    """English to Chinese. A message whose English has changed is fuzzy, and is left out."""
    with catalogue.open("rb") as file:
        return {
            str(m.id): str(m.string) for m in read_po(file) if m.id and m.string and not m.fuzzy
        }


def in_chinese() -> bool:
    return os.environ.get(VARIABLE) == "zh"


def translate(catalogue: Path, text: str, /, **values: object) -> str:
    """`text` in the reader's language, with each `{name}` filled in. Other braces stay."""
    text = messages(catalogue).get(text, text) if in_chinese() else text
    return re.sub(r"\{(\w+)\}", lambda field: str(values.get(field[1], field[0])), text)


def lang_attribute() -> str:
    """For a tag. It gives Chinese its own fonts and voice on a page in another language."""
    return ' lang="zh-CN"' * in_chinese()
