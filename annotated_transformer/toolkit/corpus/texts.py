"""What a language model learns from: plain text, or conversations."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from annotated_transformer.errors import InputError
from ..system.files import user_path
from . import download
from .columns import from_header
from .file import File
from .pairs import ReadOptions, check_text

SHAKESPEARE_URL = (
    "https://raw.githubusercontent.com/karpathy/char-rnn/"
    "6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare/input.txt"
)
SHAKESPEARE_SHA256 = "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed"
_SHAKESPEARE_SPLITS = {"train": (0, 1_003_854), "test": (1_003_854, None)}  # the last tenth
_ROLES = ("system", "user", "assistant")
_JSON_LINES = (".jsonl", ".ndjson")
_MAX_RECORD = 50_000_000  # characters
_PIECE = 1 << 16

Message = dict[str, str]


class Passage(NamedTuple):
    """A document, or a part of one, of about 65,000 characters at most."""

    text: str
    opens: bool  # whether the document begins here


class Conversation(NamedTuple):
    messages: list[Message]
    place: str


def checked_messages(messages: object, place: str, ends_with: str) -> list[Message]:
    """An optional system message, and then turns of the user and the assistant, in that order."""
    if not isinstance(messages, list | tuple) or not messages:
        raise InputError(
            f'{place}: messages must be a list, such as [{{"role": "user", "content": "Hello"}}]'
        )
    found: list[Message] = []
    for number, message in enumerate(messages, 1):
        at = f"{place}, message {number}"
        fields = _lowered(message)
        if not {"role", "content"} <= fields.keys():
            raise InputError(f'{at} needs a "role" and a "content": it is {message!r:.80}')
        role, last = str(fields["role"]).strip().lower(), found[-1]["role"] if found else None
        if role not in _ROLES:
            raise InputError(f"{at} has the role {role!r:.40}: the roles are {', '.join(_ROLES)}")
        due = "assistant" if last == "user" else "user"
        if role != due and (role != "system" or found):
            raise InputError(f"{at} has the role {role}, but it is the {due}'s turn")
        check_text(fields["content"], f"{at}: its content")
        if role != "system" and not fields["content"].strip():
            raise InputError(f"{at} is empty")
        found.append({"role": role, "content": fields["content"]})
    if found[-1]["role"] != ends_with:
        raise InputError(f"{place}: the last message must be the {ends_with}'s")
    return found


def _lowered(record: object) -> dict[str, Any]:
    return {str(k).strip().lower(): v for k, v in record.items()} if type(record) is dict else {}


def _passages(blocks: Iterable[str]) -> Iterator[Passage]:
    """One document, cut before a space where there is one, so that no cut falls inside a token."""
    held, opens = "", True
    for block in blocks:
        if len(held) >= _PIECE // 2:
            space = re.search(r"(?<=\S) ", block)
            cut = space.start() if space else 0
            yield Passage(held + block[:cut], opens)
            held, block, opens = "", block[cut:], False
        held += block
    if held:
        yield Passage(held, opens)


def _records(file: File) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(file.lines(_MAX_RECORD), 1):
        if line.strip():
            place = f"{file}, line {number}"
            try:
                yield place, _lowered(json.loads(line))
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "it is nested too deeply")
                raise InputError(f"{place} is not one JSON object: {reason}") from error


def _has_records(file: File) -> bool:
    return file.suffix in (*_JSON_LINES, ".json")


def _items(file: File) -> Iterator[Passage | Conversation]:
    if not _has_records(file):
        yield from _passages(file.blocks())
        return
    for place, record in _records(file):
        if record.get("messages") is not None:
            yield Conversation(checked_messages(record["messages"], place, "assistant"), place)
        elif "text" in record:
            check_text(text := record["text"] or "", f"{place}: its text")
            yield from _passages(text[i : i + _PIECE] for i in range(0, len(text), _PIECE))
        else:
            raise InputError(f'{place} must be an object with "messages" or "text"')


@dataclass(frozen=True)
class Texts:
    """Documents or conversations, which are read afresh at each pass.

    `start` and `stop` pick a part: of text by its characters, and of conversations by number.
    """

    name: str
    files: Sequence[File] = field(repr=False)
    start: int = 0
    stop: int | None = None

    def __iter__(self) -> Iterator[Passage | Conversation]:
        at = 0
        for item in (item for file in self.files for item in _items(file)):
            if self.stop is not None and at >= self.stop:
                return
            before, at = at, at + (len(item.text) if isinstance(item, Passage) else 1)
            if at > self.start and isinstance(item, Passage):
                first, last = max(0, self.start - before), self.stop and self.stop - before
                yield Passage(item.text[first:last], item.opens or before <= self.start)
            elif at > self.start:
                yield item

    def part(self, start: int, stop: int) -> "Texts":
        return replace(self, start=self.start + start, stop=self.start + stop)

    @cached_property
    def identity(self) -> dict[str, Any]:
        """Its name, size and hash. This reads it all, so a bad line is found here."""
        digest, sizes = hashlib.sha256(), Counter[str]()
        for item in self:
            if isinstance(item, Passage):
                digest.update(b"\xff" * item.opens + item.text.encode())
                sizes["characters"] += len(item.text)
            else:
                digest.update(json.dumps(item.messages).encode())
                sizes["conversations"] += 1
                last = item.place
            if len(sizes) > 1:
                raise InputError(f"{last} is a conversation, among plain text: give one kind")
        if not sizes:
            raise InputError(f"{self.name} holds no text")
        ((unit, size),) = sizes.items()
        return {"name": self.name, "size": size, "unit": unit, "digest": digest.hexdigest()}

    def __len__(self) -> int:
        return int(self.identity["size"])

    @property
    def is_chat(self) -> bool:
        return bool(self.identity["unit"] == "conversations")

    def __str__(self) -> str:
        return f"{self.name}, {len(self):,} {self.identity['unit']}"


def _files_under(path: Path) -> Iterator[Path]:
    """In the order of their names. Hidden files and training runs are passed over."""
    if path.is_file():
        yield path
    elif not path.is_dir():
        raise InputError(f"{path} is neither a file, a folder nor a data set of text (shakespeare)")
    for folder, inner, names in os.walk(path):
        runs = {name for name in inner if Path(folder, name, "run.json").exists()}
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in runs)
        files = (Path(folder, name) for name in sorted(names) if name[0] != ".")
        yield from filter(Path.is_file, files)


def _split_named(data: Sequence[object]) -> str | None:
    name, _, split = data[0].partition(":") if isinstance(data[0], str) else ("", "", "")
    return split if name == "shakespeare" and len(data) == 1 else None


def open_texts(data: Sequence[Any], purpose: str = "train", encoding: str | None = None) -> Texts:
    """Files, folders, or `shakespeare`, whose bare name means the split called `purpose`."""
    if isinstance(data[0], Texts):
        return data[0]
    if (split := _split_named(data)) is not None:
        if (split := split or purpose) not in _SHAKESPEARE_SPLITS:
            raise InputError(f"shakespeare has the parts train and test, and no {split}")
        path = download.fetch("shakespeare/input.txt", SHAKESPEARE_URL, SHAKESPEARE_SHA256)
        return Texts(f"shakespeare:{split}", [File(path)], *_SHAKESPEARE_SPLITS[split])
    paths = [user_path(item, "a language model's text") for item in data]
    files = [File(file, encoding=encoding) for path in paths for file in _files_under(path)]
    return Texts(" and ".join(map(str, paths)), files)


def is_for_language_model(data: Sequence[Any]) -> bool:
    """Whether this is `shakespeare`, or JSON Lines of messages or text that are no pairs."""
    if isinstance(data[0], Texts) or _split_named(data) is not None:
        return True
    with suppress(InputError, StopIteration):
        if (file := File(user_path(data[0], ""))).suffix in _JSON_LINES and file.path.is_file():
            record = next(_records(file))[1]
            nested = any(isinstance(record.get(key), dict) for key in ("translation", "text"))
            turns = record.get("messages")  # a dialogue may be one of pairs, too
            tables = [record, *map(_lowered, turns[:1] if isinstance(turns, list) else [])]
            named = any(from_header(list(keys), ReadOptions(), "") for keys in tables)
            return bool(record.keys() & {"messages", "text"}) and not nested and not named
    return False
