"""Turning text into arrays of ids on disk, in memory that does not grow with the text."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from annotated_transformer.data.batches import Integers, Sentences
from annotated_transformer.errors import InputError
from annotated_transformer.training.assistant import Conversations
from ..corpus.texts import Passage, Texts
from ..hub.chat import TOKENIZER_CONFIG, ChatTemplate
from ..hub.repository import library
from ..hub.tokenizer import TOKENIZER, Tokenizer
from ..perplexity import Encoded, encode
from ..system.console import progress_bar
from ..system.files import atomic, read_json, write_bytes, write_json
from .prepare import FOLDER, checksum

END = "<|endoftext|>"  # its id is 0
MIN_CHARACTERS = 2000
_MAX_VALID = {False: 30_000, True: 100}  # characters, or conversations
_SAMPLE_CHARACTERS = 20_000_000  # the vocabulary is learnt from at most about this much text
# No token crosses one of these: a word with the space before it, a digit, signs with the line
# ends after them, or spaces. The bounds keep learning quick on text without spaces, as Chinese is.
_WORDS = (
    r" ?[\p{L}\p{M}]{1,24}|'\p{L}{1,2}|\p{N}| ?[^\s\p{L}\p{M}\p{N}]{1,8}\n{0,4}|\s{1,16}(?!\S)|\s"
)
_ARRAYS = [f"{part}-{name}" for part in ("train", "valid") for name in ("ids", "marks", "lengths")]


Parts = tuple[list[Texts], list[Texts]]  # to train on, and to validate on


def hold_out(texts: Texts, valid: Texts | None) -> Parts:
    """Without `valid`, validate on the middle: a text's ends are often a preface or a licence."""
    size, most = len(texts), _MAX_VALID[texts.is_chat]
    if size < (least := 2 if texts.is_chat else MIN_CHARACTERS):
        raise InputError(f"{texts}, is too little to learn from: give at least {least:,}")
    if valid is None:
        held = min(most, max(1, size // 20))
        start = (size - held + 1) // 2
        rest = [texts.part(0, start), texts.part(start + held, size)]
        return rest, [texts.part(start, start + held)]
    if valid.is_chat != texts.is_chat:
        raise InputError(f"{valid}, cannot validate a run on {texts}: give the same kind")
    return [texts], [valid.part(0, min(most, len(valid)))]


def learn_tokenizer(texts: list[Texts], size: int, vocab_size: int, folder: Path) -> int:
    """Write a byte-level BPE, which can spell any text, and return how many tokens it has."""
    tokenizers, chance = library("tokenizers"), random.Random(0)
    steps = tokenizers.pre_tokenizers
    made = tokenizers.Tokenizer(tokenizers.models.BPE())
    words = steps.Split(tokenizers.Regex(_WORDS), "isolated")
    made.pre_tokenizer = steps.Sequence([words, steps.ByteLevel(False, use_regex=False)])
    made.decoder = tokenizers.decoders.ByteLevel()
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=vocab_size,
        special_tokens=[END],
        initial_alphabet=steps.ByteLevel.alphabet(),
        min_frequency=2,
        show_progress=False,
    )
    sample = (p for p in chain(*texts) if chance.random() < _SAMPLE_CHARACTERS / size)
    made.train_from_iterator((p.text for p in sample if isinstance(p, Passage)), trainer)
    write_bytes(folder / TOKENIZER, made.to_str().encode())
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": END, "eos_token": END}
    write_json(folder / TOKENIZER_CONFIG, config | {"clean_up_tokenization_spaces": False})
    return int(made.get_vocab_size())


def _write(chunks: Iterator[Encoded], folder: Path, part: str, id_type: str) -> dict[str, int]:
    totals = {"tokens": 0, "characters": 0, "conversations": 0}
    with (
        atomic(folder / f"{part}-ids") as ids,
        atomic(folder / f"{part}-marks") as marks,
        atomic(folder / f"{part}-lengths") as lengths,
    ):
        for chunk in chunks:
            ids.write(chunk.ids.astype(id_type).tobytes())
            if chunk.marks is not None:
                marks.write(chunk.marks.astype("u1").tobytes())
                lengths.write(len(chunk.ids).to_bytes(4, "little"))
                totals["conversations"] += 1
            totals["tokens"] += len(chunk.ids)
            totals["characters"] += chunk.characters
    return totals


def prepare(
    run: Path,
    parts: Parts,
    size: int,
    tokenizer: Tokenizer,
    template: ChatTemplate | None,
    max_length: int,
) -> None:
    """Fill `run/prepared` with the training and the validation part. `size` is for the bar."""
    (folder := run / FOLDER).mkdir(exist_ok=True)
    (folder / "done.json").unlink(missing_ok=True)
    done: dict[str, Any] = {"id_type": "<u2" if tokenizer.vocab_size <= 2**16 else "<i4"}
    with progress_bar("Encoding", size, " conversations" if template else " characters") as bar:

        def counted(texts: list[Texts]) -> Iterator[Encoded]:
            for chunk in encode(chain(*texts), tokenizer, template, max_length):
                bar.update(1 if template else chunk.characters)
                yield chunk

        for part, texts in zip(("train", "valid"), parts, strict=True):
            done[part] = _write(counted(texts), folder, part, done["id_type"])
    write_json(folder / "done.json", done | {"checksum": checksum(folder, done, _ARRAYS)})


def is_prepared(run: Path) -> bool:
    try:
        done = read_json(run / FOLDER / "done.json")
        return bool(done.pop("checksum") == checksum(run / FOLDER, done, _ARRAYS))
    except (InputError, OSError, KeyError):
        return False


@dataclass
class Part:
    ids: Integers
    conversations: Conversations | None
    characters: int  # that the labels spell

    def __str__(self) -> str:
        if not self.conversations:
            return f"{self.characters:,} characters in {len(self.ids):,} tokens"
        count, scored = len(self.conversations.lengths), self.conversations.target.tokens.sum()
        return (
            f"{count:,} conversation{'s' * (count > 1)} of {len(self.ids):,} tokens, "
            f"{scored:,} of them in answers"
        )


def open_part(run: Path, part: str) -> Part:
    done, stem = read_json(run / FOLDER / "done.json"), run / FOLDER / part
    ids, conversations = np.memmap(f"{stem}-ids", done["id_type"], "r"), None
    if len(lengths := np.fromfile(f"{stem}-lengths", "<i4")):
        marks = np.memmap(f"{stem}-marks", "u1", "r")
        conversations = Conversations(Sentences(ids, lengths), Sentences(marks, lengths))
    return Part(ids, conversations, done[part]["characters"])
