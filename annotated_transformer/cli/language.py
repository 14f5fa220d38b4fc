"""What the commands do with a language model."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import annotated_transformer as at
from annotated_transformer.cli.streaming import read_lines
from annotated_transformer.errors import InputError, printable
from annotated_transformer.today.t5 import T5
from annotated_transformer.toolkit import perplexity
from annotated_transformer.toolkit.corpus.texts import Texts, open_texts
from annotated_transformer.toolkit.system.console import note

_FOR_TRANSLATORS = "source_lang target_lang columns header quotes part architecture"
_FOR_SEARCH = "against beam length_penalty no_split raw"


def _refuse(given: Namespace, flags: str) -> None:
    for flag in flags.split():
        if (value := getattr(given, flag)) is not None and value is not False:
            raise InputError(
                f"--{flag.replace('_', '-')} is for a translator, not a language model"
            )


def read_texts(given: Namespace) -> tuple[Texts, Texts | None]:
    _refuse(given, _FOR_TRANSLATORS)
    valid = open_texts(given.valid, "test", given.encoding) if given.valid else None
    return open_texts(given.data, "train", given.encoding), valid


def _sampling(given: Namespace) -> dict[str, Any]:
    return {key: getattr(given, key) for key in ("max_tokens", "temperature", "top_p", "seed")}


def _show(pieces: Iterable[str], start: str = "") -> str:
    """Print the pieces as they come, and end the line even after Ctrl-C."""
    shown = []
    try:
        print(printable(start), end="", flush=True)
        for piece in pieces:
            print(printable(piece), end="", flush=True)
            shown.append(piece)
    finally:
        print(flush=True)
    return "".join(shown)


def generate(given: Namespace) -> None:
    model, sampling = at.load_pretrained(given.model, device=given.device), _sampling(given)
    if given.temperature is None:  # a greedy text soon repeats itself
        sampling["temperature"] = 1.0
    continues = not isinstance(model.network, T5)
    _show(model.stream(given.prompt, **sampling), given.prompt * continues)


def chat(given: Namespace) -> None:
    model, sampling = at.load_pretrained(given.model, device=given.device), _sampling(given)
    messages = [] if given.system is None else [{"role": "system", "content": given.system}]
    # Refuse bad options, or a model that cannot chat, before waiting for input.
    model.stream([*messages, {"role": "user", "content": "."}], **sampling)
    first, typed = len(messages), sys.stdin.isatty()
    lines = (line for line in read_lines(None, None) if line is not None)
    while True:
        print("> " * typed, end="", file=sys.stderr, flush=True)
        if (line := next(lines, None)) is None:
            return
        if not line.strip():
            continue
        messages.append({"role": "user", "content": line})
        try:
            model.encode_chat(messages[:first] + messages[-1:])
        except InputError as error:
            if not typed:
                raise
            note(f"note: {error}")  # a typed conversation is not lost over one line
            messages.pop()
            continue
        while not _fits(model, messages):
            note("note: the context is full, so the oldest turn is forgotten")
            del messages[first : first + 2]
        if (answer := _show(model.stream(messages, **sampling))).strip():
            messages.append({"role": "assistant", "content": answer})
        else:
            messages.pop()


def _fits(model: at.Pretrained, messages: list[dict[str, str]]) -> bool:
    try:
        model.encode_chat(messages)
    except InputError:
        return False
    return True


def evaluate(given: Namespace) -> None:
    _refuse(given, f"{_FOR_TRANSLATORS} {_FOR_SEARCH}")
    if (given.precision, given.engine) != ("float32", "torch"):
        raise InputError("a language model is scored in float32, by PyTorch")
    texts = open_texts(given.data, "test", given.encoding)
    note(f"{'text:':11}{texts}")
    scores = perplexity.score(at.load_pretrained(given.model, device=given.device), texts)
    print(json.dumps(asdict(scores)) if given.json else scores)
