"""A corpus: cleaned sentence pairs that can be read many times, and what is known of them."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import overload

from annotated_transformer.errors import InputError, printable
from ..system.files import sha256

Pair = tuple[str, str]
Row = tuple[int, Pair | str]  # a line's number, and its pair or the reason why it has none

_IN_MEMORY = 50_000_000  # characters; a larger corpus is read from its files each time


@dataclass(frozen=True)
class ReadOptions:
    """The user's options for reading files."""

    source_lang: str | None = None
    target_lang: str | None = None
    columns: tuple[str, str] | None = None
    encoding: str | None = None
    quotes: str | None = None
    part: str | None = None
    header: bool | None = None
    more_files: bool = False  # `encoding` is also for files that are read apart from these


def choose_part(names: list[str], options: ReadOptions, holds: str) -> str:
    """Choose among a file's sheets, members or lists, by `--part` if there are several."""
    chosen = [name for name in names if options.part in (None, name)]
    if len(chosen) != 1:
        advice = f"none is {options.part!r}" if options.part else "choose one with --part"
        raise InputError(f"{holds} {names[:10]}: {advice}")
    return chosen[0]


@dataclass
class Reading:
    """What a format's reader returns: the rows, the languages, and metadata for `inspect`."""

    rows: Callable[[], Iterable[Row]]
    source_lang: str | None
    target_lang: str | None
    metadata: dict[str, str] = field(default_factory=dict)
    unit: str = "line"  # what a row's number counts
    by_line: bool = False  # whether a row's number says which sentence it is, as in aligned files


@dataclass
class Statistics:
    """What one pass over a corpus found."""

    count: int = 0
    digest: str = ""  # of the cleaned pairs, whatever files they came from
    dropped: Counter[str] = field(default_factory=Counter)
    first_dropped: dict[str, int] = field(default_factory=dict)
    lengths: tuple[Counter[int], Counter[int]] = field(
        default_factory=lambda: (Counter(), Counter())
    )
    pairs: list[Pair] | None = field(default_factory=list)


def check_text(text: object, place: str) -> None:
    """Refuse what is not a string of valid Unicode."""
    if not isinstance(text, str):
        raise InputError(f"{place} is not a string: {text!r:.60}")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{place} is not valid Unicode, at character {error.start + 1}") from error


def clean(text: str) -> str:
    """Compose accents, and trim the edges. The text is otherwise as it was written."""
    return unicodedata.normalize("NFC", text.strip().strip("\ufeff").strip())


def _cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    for number, row in rows:
        if not isinstance(row, str):
            source, target = clean(row[0]), clean(row[1])
            if source and target:
                row = source, target
            else:
                row = "blank on one side" if source or target else "empty"
        yield number, row


@dataclass(eq=False)
class Corpus:
    """Sentence pairs, as `read_corpus` returns them: a read-only sequence of (source, target).

    `source_lang` and `target_lang` are language codes, or None where nothing named them.
    `print(corpus)` shows what was understood.
    """

    name: str
    reading: Reading
    files: Callable[[], Sequence[Path]] = tuple  # a named set's are fetched when first needed
    valid: Callable[[], "Corpus"] | None = None  # a named set's own validation pairs
    by_name: bool = False  # whether a run that has prepared it need look at nothing but its name

    def __post_init__(self) -> None:
        self.source_lang, self.target_lang = self.reading.source_lang, self.reading.target_lang

    @cached_property
    def statistics(self) -> Statistics:
        statistics, digest, characters = Statistics(), hashlib.sha256(), 0
        for number, row in _cleaned(self.reading.rows()):
            if isinstance(row, str):
                statistics.dropped[row] += 1
                statistics.first_dropped.setdefault(row, number)
                continue
            source, target = row
            try:
                digest.update(f"{source}\0{target}\0".encode())
            except UnicodeEncodeError as error:
                place = f"{self.name}, {self.reading.unit} {number}"
                raise InputError(f"{place}: half of a surrogate pair, which is not text") from error
            statistics.count += 1
            statistics.lengths[0][len(source)] += 1
            statistics.lengths[1][len(target)] += 1
            characters += len(source) + len(target)
            if statistics.pairs is not None:
                statistics.pairs.append(row)
                statistics.pairs = statistics.pairs if characters < _IN_MEMORY else None
        if not statistics.count:
            why = ", ".join(f"{n} {reason}" for reason, n in statistics.dropped.items())
            raise InputError(
                f"{self.name} holds no sentence pairs" + (why and f" (dropped: {why})")
            )
        statistics.digest = digest.hexdigest()
        return statistics

    @cached_property
    def hashes(self) -> list[str]:
        return [sha256(path) for path in self.files()]

    def signature(self) -> str:
        # It is the same for the same files read the same way, and quick to work out.
        parts = [self.name, self.reading.metadata, *self.hashes]
        return (
            hashlib.sha256(repr(parts).encode()).hexdigest()
            if self.hashes
            else self.statistics.digest
        )

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows gave no pair, by reason."""
        return dict(self.statistics.dropped)

    def __len__(self) -> int:
        return self.statistics.count

    def __iter__(self) -> Iterator[Pair]:
        if self.statistics.pairs is not None:
            return iter(self.statistics.pairs)
        return (row for _, row in _cleaned(self.reading.rows()) if not isinstance(row, str))

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pair]: ...
    def __getitem__(self, index: int | slice) -> Pair | list[Pair]:
        if self.statistics.pairs is not None:
            return self.statistics.pairs[index]
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return next(islice(self, chosen, None))
        upto = islice(self, max(chosen, default=-1) + 1)
        return [pair for i, pair in enumerate(upto) if i in chosen][:: 1 if chosen.step > 0 else -1]

    def __repr__(self) -> str:
        langs = f"{self.source_lang} to {self.target_lang}"
        return f"<Corpus {self.name}: {len(self):,} pairs, {langs}>"

    def __str__(self) -> str:
        statistics, unit = self.statistics, self.reading.unit
        lines = {"data": self.name, **self.reading.metadata}
        lines["languages"] = f"{self.source_lang or 'unnamed'} to {self.target_lang or 'unnamed'}"
        lines["pairs"] = f"{statistics.count:,}"
        for side, lengths in zip(("source", "target"), statistics.lengths, strict=True):
            mean = sum(length * n for length, n in lengths.items()) / statistics.count
            lines[side] = f"{min(lengths)} to {max(lengths):,} characters, {mean:.0f} on average"
        lines["dropped"] = "; ".join(
            f"{n:,} {reason} (first at {unit} {statistics.first_dropped[reason]})"
            for reason, n in statistics.dropped.items()
        ) or "nothing"  # fmt: skip
        return printable("\n".join(f"{key + ':':11}{value}" for key, value in lines.items()))
