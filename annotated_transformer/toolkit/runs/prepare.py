"""Turning a corpus into arrays of ids on disk, in memory that does not grow with the corpus."""

import hashlib
import json
import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from annotated_transformer.data.batches import Integers, Pairs, Sentences
from annotated_transformer.data.subwords import Subwords, learn_subwords
from annotated_transformer.errors import InputError
from .. import model_folder
from ..corpus.augment import variants
from ..corpus.holdout import hold_out, source_key
from ..corpus.pairs import Corpus, Pair
from ..corpus.profile import SourceProfile, profile_of
from ..system.console import note, progress_bar
from ..system.files import atomic, read_json, sha256, write_bytes, write_json

FOLDER = "prepared"

_ARRAYS = ("source", "target", "lengths")
_SAMPLE_CHARACTERS = 30_000_000  # the vocabulary is learnt from at most about this much text
_MAX_VALID = 3000
_MAX_VARIANTS, _MAX_ROUNDS = 300_000, 30  # after so many, an epoch meets the first ones again


@dataclass
class Prepared:
    subwords: Subwords
    pairs: Pairs
    valid: list[Pair]
    report: list[str]
    profile: SourceProfile


class _Augmented(Pairs):
    """The corpus's own pairs, then their variants. An epoch has the former and one round."""

    def __init__(self, source: Sentences, target: Sentences, own: int, rounds: int) -> None:
        super().__init__(source, target)
        self.own, self.rounds = own, rounds

    def _batches(self, tokens: int, seed: int, number: int) -> list[Integers]:
        extra = np.arange(self.own + number % self.rounds, len(self.lengths), self.rounds)
        rows = np.concatenate([np.arange(self.own), extra])
        part = Pairs(*(Sentences(s.tokens, s.lengths[rows]) for s in (self.source, self.target)))
        return [rows[batch] for batch in part.epoch(tokens, seed, number)]

    def epoch(self, tokens: int, seed: int, number: int) -> list[Integers]:
        count = len(self._batches(tokens, seed, 0))  # resuming needs every epoch to have as many
        return list(islice(cycle(self._batches(tokens, seed, number)), count))


def _sample(corpus: Corpus, held: set[bytes]) -> list[Pair]:
    characters = sum(length * n for side in corpus.statistics.lengths for length, n in side.items())
    chance, share = random.Random(0), _SAMPLE_CHARACTERS / characters
    return [pair for pair in corpus if chance.random() < share and source_key(pair[0]) not in held]


def _variants(
    sample: list[Pair], size: int, held: set[bytes], augment: float
) -> tuple[list[Pair], int]:
    """Variants for a corpus of `size` pairs, and how many epochs they are to last."""
    if not augment:
        return [], 1
    note("Making variants")
    each = min(math.ceil(augment * size), _MAX_VARIANTS)
    rounds = min(_MAX_ROUNDS, _MAX_VARIANTS // each)
    made = islice(variants(sample), each * rounds)
    return [pair for pair in made if source_key(pair[0]) not in held], rounds


def _texts_for_subwords(sample: list[Pair]) -> list[str]:
    # SentencePiece keeps ▅ for itself, and skips any text that has one. It is spelt in bytes.
    return [text.replace("▅", "") or "." for text in chain.from_iterable(sample)]


def _chunks(pairs: Iterator[Pair]) -> Iterator[list[Pair]]:
    while chunk := list(islice(pairs, 10_000)):
        yield chunk


def _encode(
    parts: list[Iterator[Pair]], subwords: Subwords, max_length: int, folder: Path
) -> list[Counter[str]]:
    """Write each side's tokens, and the lengths of both, leaving out pairs that are too long."""
    counts = [Counter[str]() for _ in parts]
    chunks = (
        (count, chunk)
        for count, pairs in zip(counts, parts, strict=True)
        for chunk in _chunks(pairs)
    )
    with (
        atomic(folder / "source") as source_file,
        atomic(folder / "target") as target_file,
        atomic(folder / "lengths") as length_file,
    ):
        for count, chunk in chunks:
            sides = [Sentences.of(subwords.encode(side)) for side in zip(*chunk, strict=True)]
            lengths = np.stack([side.lengths for side in sides], axis=1)
            fits = lengths.max(axis=1) <= max_length
            for side, file in zip(sides, (source_file, target_file), strict=True):
                file.write(
                    side.tokens[fits.repeat(side.lengths)].astype(_id_type(subwords)).tobytes()
                )
            length_file.write(lengths[fits].astype("<i4").tobytes())
            count.update(kept=int(fits.sum()), long=int((~fits).sum()))
    return counts


def _id_type(subwords: Subwords) -> str:
    return "<u2" if len(subwords) <= 2**16 else "<i4"


def _choose_valid(corpus: Corpus, valid: Corpus | None) -> tuple[list[Pair], set[bytes], str]:
    """The validation pairs, the sources to keep out of training, and a line on both."""
    if valid is not None:
        pairs = list(valid) if len(valid) <= _MAX_VALID else hold_out(valid, _MAX_VALID)
        return pairs, set(), f"{len(pairs):,} pairs of {valid.name}"
    pairs = hold_out(corpus, max(1, min(1000, len(corpus) // 20)))
    return pairs, {source_key(source) for source, _ in pairs}, f"{len(pairs):,} sources held out"


def prepare(
    run: Path,
    corpus: Corpus,
    valid: Corpus | None,
    subwords: Subwords | None,
    vocab_size: int,
    max_length: int,
    augment: float,
    start: SourceProfile | None,
) -> None:
    """Fill `run/prepared`. Without `subwords`, learn them from the training pairs alone."""
    folder = run / FOLDER
    folder.mkdir(exist_ok=True)
    (folder / "done.json").unlink(missing_ok=True)
    valid_pairs, held, about_valid = _choose_valid(corpus, valid)
    report = [*str(corpus).split("\n"), f"{'valid:':11}{about_valid}"]
    if not (sample := _sample(corpus, held)):
        raise InputError(
            f"{corpus.name} has too few distinct sources to hold any out: add pairs, "
            "or give --valid"
        )
    valid_keys = {source_key(source) for source, _ in valid_pairs}
    extra, rounds = _variants(sample, len(corpus), valid_keys, augment)
    if subwords is None:
        note("Learning subwords")
        subwords = learn_subwords(_texts_for_subwords(sample), vocab_size)
        why = "too little text" if len(subwords) < vocab_size else "a large alphabet"
        change = f", not the {vocab_size:,} asked for: {why}" if len(subwords) != vocab_size else ""
        report.append(f"{'subwords:':11}a vocabulary of {len(subwords):,}{change}")
    profile = profile_of(sample, bool(augment), start)
    del sample
    write_bytes(run / model_folder.SUBWORDS, subwords.serialised)

    with progress_bar("Encoding", len(corpus), " pairs", corpus) as bar:
        rest = (pair for pair in bar if not held or source_key(pair[0]) not in held)
        counts, added = _encode([rest, iter(extra)], subwords, max_length, folder)
    encoded = zip(*(subwords.encode(side) for side in zip(*valid_pairs, strict=True)), strict=True)
    fitting = [
        pair
        for pair, ids in zip(valid_pairs, encoded, strict=True)
        if max(map(len, ids)) <= max_length
    ]
    if not counts["kept"] or not fitting:
        which = "validation" if counts["kept"] else "training"
        raise InputError(
            f"no {which} pair is left within max_length={max_length} subwords: split the text into "
            "sentences, or raise it with --set"
        )
    left_out = {
        "share a source with the validation set": len(corpus) - counts.total(),
        f"are longer than max_length={max_length}": counts["long"],
        "validation pairs are longer than that": len(valid_pairs) - len(fitting),
    }
    report.append(
        f"{'training:':11}{counts['kept']:,} pairs"
        + "".join(f"; {n:,} {why}" for why, n in left_out.items() if n)
    )
    done: dict[str, Any] = {"report": report, "valid": fitting, "profile": asdict(profile)}
    if augment:
        report.append(f"{'variants:':11}{added['kept'] // rounds:,} more in each epoch")
        done["variants"] = {"own": counts["kept"], "rounds": rounds}
    write_json(folder / "done.json", done | {"checksum": checksum(folder, done)})


def checksum(folder: Path, done: dict[str, Any], arrays: Sequence[str] = _ARRAYS) -> str:
    described = json.dumps([done, *(sha256(folder / name) for name in arrays)])
    return hashlib.sha256(described.encode()).hexdigest()


def is_prepared(run: Path) -> bool:
    """Whether the prepared data is complete, and matches its checksum."""
    try:
        done = read_json(run / FOLDER / "done.json")
        whole = done.pop("checksum") == checksum(run / FOLDER, done)
        return bool(whole) and (run / model_folder.SUBWORDS).is_file()
    except (InputError, OSError, KeyError):
        return False


def open_prepared(run: Path, subwords: Subwords | None = None) -> Prepared:
    folder, subwords = run / FOLDER, subwords or model_folder.load_subwords(run)
    done = read_json(folder / "done.json")
    lengths = np.fromfile(folder / "lengths", "<i4").reshape(-1, 2)
    source, target = (
        Sentences(np.memmap(folder / name, _id_type(subwords), "r"), lengths[:, side].copy())
        for side, name in enumerate(("source", "target"))
    )
    pairs = (
        _Augmented(source, target, **done["variants"])
        if "variants" in done
        else Pairs(source, target)
    )
    profile = SourceProfile(**done.get("profile", {}))
    return Prepared(subwords, pairs, [(s, t) for s, t in done["valid"]], done["report"], profile)
