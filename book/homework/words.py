"""The words of an assignment and of its feedback, from `homework.md` or its translation."""

import re
from functools import cache

from book.translation.catalogue import Catalogue


@cache
def _sections(chinese: bool) -> dict[str, str]:
    page = Catalogue("homework")
    return {
        passage.key: ((chinese and page.entry(passage)) or {"text": passage.english})["text"]
        for passage in page.passages()
    }


def shown(value: object) -> str:
    """A number, a vector or some vectors, as the book writes them."""
    if isinstance(value, tuple | list):
        parts = ", ".join(map(shown, value))
        return parts if value and isinstance(value[0], tuple) else f"({parts})"
    if isinstance(value, int | float):
        return (f"{value:,}" if isinstance(value, int) else f"{value:.4g}").replace("-", "−")
    return str(value)


def say(key: str, chinese: bool, /, **fields: object) -> str:
    _heading, _, text = _sections(chinese)[key].strip().partition("\n")
    return re.sub(
        r"\{(\w+)\}", lambda f: shown(fields[f[1]]) if f[1] in fields else f[0], text.strip()
    )
