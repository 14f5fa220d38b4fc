"""A published model's own tokenizer."""

from collections.abc import Sequence
from os.path import commonprefix
from typing import Any

from annotated_transformer.errors import InputError
from ..corpus.pairs import check_text
from .repository import Repository, library

_CHARACTERS = 100  # for each token allowed: a longer text is refused unread


class Tokenizer:
    def __init__(self, source: Repository, vocab_size: int) -> None:
        path, tokenizers = source.file("tokenizer.json"), library("tokenizers")
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # it raises nothing narrower
            raise InputError(f"{path} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._vocab_size = vocab_size
        added = self._tokenizer.get_added_tokens_decoder()
        self._special = {i: token.content for i, token in added.items() if token.special}

    def encode(self, text: Any, place: str, limit: int) -> list[int]:
        check_text(text, place)
        too_long = InputError(f"{place} is longer than the limit of {limit:,} tokens")
        if len(text) > _CHARACTERS * limit:
            raise too_long
        ids: list[int] = self._tokenizer.encode(text).ids
        if len(ids) > limit:
            raise too_long
        if unknown := [i for i in ids if i >= self._vocab_size]:
            raise InputError(
                f"{place} has {self.decode(unknown[:1])!r}, which the model has no row for"
            )
        return ids

    def decode(self, ids: Sequence[int]) -> str:
        if wrong := [i for i in ids if not 0 <= i < 2**32]:
            raise InputError(f"{wrong[0]} is not the id of a token")
        return str(self._tokenizer.decode(list(ids), skip_special_tokens=False))

    def continued(self, before: Sequence[int], ids: Sequence[int]) -> str:
        """What `ids` add to the text of `before`, in whole characters.

        Decoded alone, they might lose their first space. And some tokenizers spoil a whole run of
        bytes if its last character is unfinished, so up to three of those are left off.
        """
        start = self.decode(before)
        texts = []
        for stop in range(len(ids), max(len(ids) - 4, -1), -1):
            text = self.decode([*before, *ids[:stop]])
            text = text[len(start) :] if text.startswith(start) else self.decode(ids[:stop])
            texts.append(text.rstrip("\ufffd"))
        return max(texts, key=len)

    def names(self, ids: Sequence[int]) -> list[str]:
        """As a reader would name them: `-s` continues a word, and `🙂 1/2` is a part of 🙂."""
        names, start = list[str](), 0
        for stop in range(1, len(ids) + 1):
            context = max(0, start - 4)  # a space may belong to neither of two tokens alone
            before, after = self.decode(ids[context:start]), self.decode(ids[context:stop])
            if after.endswith("\ufffd") and stop < len(ids) and stop - start < 4:
                continue
            added = after[len(commonprefix([before, after])) :]  # noqa: RUF071
            continues = added[:1].isalpha() and before[-1:].isalpha() and added[0] < "\u2e80"
            name = "-" * continues + added.strip(" ") or "␣"
            name, parts = self._special.get(ids[start], name), stop - start
            names += [name + f" {n + 1}/{parts}" * (parts > 1) for n in range(parts)]
            start = stop
        return names
