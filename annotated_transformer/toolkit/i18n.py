"""The words that code shows, in the language of the book's edition.

`zh.toml` is keyed by the English, so a text that changes stays English until it is translated.
"""

import json
import os
import re
import tomllib
from functools import cache
from pathlib import Path

VARIABLE = "ANNOTATED_TRANSFORMER_BOOK_LANGUAGE"
FIELD = re.compile(r"\{(\w+)\}")


@cache
def tables() -> dict[str, dict[str, str]]:
    """English to Chinese: under `"scripts"` what a browser looks up, and the rest in `"python"`."""
    return tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))


@cache
def entries() -> dict[str, str]:
    return tables()["python"] | tables()["scripts"]


def in_chinese() -> bool:
    return os.environ.get(VARIABLE) == "zh"


def filled(text: str, /, **values: object) -> str:
    """Braces that name none of `values` stay as they are, and so do those inside a value."""
    return FIELD.sub(lambda field: str(values.get(field[1], field[0])), text)


def tr(text: str, /, **values: object) -> str:
    """`text` in the reader's language, with each `{name}` filled in."""
    return filled(entries().get(text, text) if in_chinese() else text, **values)


def lang_attribute() -> str:
    """For a tag. It gives Chinese its own fonts and voice on a page that is in another language."""
    return ' lang="zh-CN"' * in_chinese()


def script() -> str:
    """JavaScript that turns the views, figures and playground Chinese, if it runs before them."""
    table = json.dumps(tables()["scripts"], ensure_ascii=False, indent=0).replace("<", r"\u003c")
    return f"globalThis.annotatedTransformerWords = {table};\n"
