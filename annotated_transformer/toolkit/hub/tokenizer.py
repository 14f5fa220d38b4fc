"""A published model's own tokenizer."""

from collections.abc import Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import Any

from annotated_transformer.errors import InputError
from ..corpus.pairs import check_text
from .repository import Repository, library

TOKENIZER = "tokenizer.json"
_CHARACTERS = 100  # for each token allowed: a longer text is refused unread


class Tokenizer:
    def __init__(self, source: Repository, vocab_size: int, ends: Sequence[int]) -> None:
        path, tokenizers = source.file(TOKENIZER), library("tokenizers")
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # it raises nothing narrower
            raise InputError(f"{path} is damaged: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self.vocab_size, self.ends = vocab_size, list(ends)
        # What stands before a document: the end of the last, and whatever the tokenizer adds.
        known = [end for end in ends[:1] if 0 <= end < vocab_size]
        self.opening: list[int] = list(dict.fromkeys([*known, *self._tokenizer.encode("").ids]))
        added = self._tokenizer.get_added_tokens_decoder()
        self.special = {i: token.content for i, token in added.items() if token.special}

    def encode(self, text: Any, place: str, limit: int, special: bool = True) -> list[int]:
        check_text(text, place)
        too_long = InputError(f"{place} is longer than the limit of {limit:,} tokens")
        if len(text) > _CHARACTERS * limit:
            raise too_long
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=special).ids
        if len(ids) > limit:
            raise too_long
        return self._known(ids, place)

    def _known(self, ids: list[int], place: str) -> list[int]:
        if max(ids, default=0) >= self.vocab_size:
            raise InputError(
                f"{place} has {self.decode([max(ids)])!r}, which the model has no row for"
            )
        return ids

    def encode_all(self, texts: list[str]) -> list[list[int]]:
        """Of any length, and with nothing put around them."""
        each = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [self._known(found.ids, "the text") for found in each]

    def with_offsets(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        return self._known(found.ids, "the text"), found.offsets

    def special_ids(self, text: str) -> list[int]:
        """Those of the special tokens that are spelt out in `text`."""
        return [i for i, content in self.special.items() if content in text]

    def plain(self, ids: Sequence[int]) -> str:
        return self.decode([i for i in ids if i not in self.special])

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

    def pieces(self, before: Sequence[int], ids: Iterable[int]) -> Iterator[str]:
        """What `ids` add to the text of `before`, as soon as its characters are whole."""
        waiting: list[int] = []
        for token in ids:
            waiting.append(token)
            if not self.decode([*before, *waiting]).endswith("\ufffd"):
                yield (piece := self.continued(before, waiting))
                # After tokens that spell nothing, the next would lose its space, as a first does.
                before, waiting = waiting if piece else [*before, *waiting], []
        if waiting:
            yield self.continued(before, waiting)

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
            name, parts = self.special.get(ids[start], name), stop - start
            names += [name + f" {n + 1}/{parts}" * (parts > 1) for n in range(parts)]
            start = stop
        return names
