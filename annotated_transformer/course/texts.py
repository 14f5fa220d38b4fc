"""The text and the conversations of the chapters on language models."""

import re
import tomllib
from pathlib import Path

from annotated_transformer.toolkit.corpus.texts import Message, Passage, open_texts

_WRITTEN = tomllib.loads(Path(__file__).with_name("conversations.toml").read_text("utf-8"))
TO_COMPARE: list[str] = _WRITTEN["to_compare"]
UNSEEN: list[str] = _WRITTEN["unseen"]


def shakespeare(split: str) -> str:
    """Tiny Shakespeare: `train` is its first nine tenths, and `test` its last."""
    return "".join(p.text for p in open_texts([f"shakespeare:{split}"]) if isinstance(p, Passage))


def conversations() -> list[list[Message]]:
    """Twenty-five, whose answers all have one format."""
    return [
        [
            {"role": "user", "content": question},
            {"role": "assistant", "content": f"Answer: {answer}.\nBecause: {reason}.\nWoof!"},
        ]
        for question, answer, reason in _WRITTEN["taught"]
    ]


def has_the_format(answer: str) -> bool:
    return bool(re.fullmatch(r"Answer: .+\nBecause: .+\nWoof!", answer))
