"""Laying out a conversation by a model's own chat template, in Jinja's sandbox."""

import json
import re
from collections.abc import Sequence
from datetime import date
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from annotated_transformer.errors import InputError
from ..corpus.texts import Message
from ..system.files import interpreting, read_json
from .repository import Repository
from .tokenizer import Tokenizer

TEMPLATE, TOKENIZER_CONFIG = "chat_template.jinja", "tokenizer_config.json"


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _environment() -> ImmutableSandboxedEnvironment:
    """With what templates on the Hub expect of it."""
    made = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    made.globals |= {"raise_exception": _refuse, "strftime_now": date.today().strftime}
    made.filters["tojson"] = lambda value, **how: json.dumps(value, **{"ensure_ascii": False} | how)
    return made


class ChatTemplate:
    def __init__(self, source: Repository, tokenizer: Tokenizer) -> None:
        path = source.find(TOKENIZER_CONFIG)
        config = read_json(path) if path else {}
        self.name, self.tokenizer = f"the chat template of {source.name}", tokenizer
        with interpreting(path or source.config):
            own = source.find(TEMPLATE)
            text = own.read_text("utf-8") if own else config.get("chat_template")
            if isinstance(text, list):  # several, by name
                text = {each["name"]: each["template"] for each in text}["default"]
            self._tokens = {
                key: value["content"] if isinstance(value, dict) else value
                for key, value in config.items()
                if key.endswith("_token") and isinstance(value, str | dict)
            }
        if not isinstance(text, str):
            raise source.lacks(
                "chat template",
                ", so it takes no conversations. Use a model that was tuned for chat, such as "
                "HuggingFaceTB/SmolLM2-135M-Instruct",
            )
        # `generation` is a tag of transformers' own, which marks a span and writes nothing.
        text = re.sub(r"(\{%-?\s*)generation\b", r"\1if true", text)
        try:
            self._template = _environment().from_string(text.replace("endgeneration", "endif"))
        except TemplateError as error:
            raise InputError(f"{self.name} is damaged: {error}") from error

    def render(self, messages: Sequence[Message], place: str = "the conversation") -> str:
        """The conversation as a text. After the user's turn, it opens the assistant's."""
        for number, message in enumerate(messages, 1):
            if special := self.tokenizer.special_ids(message["content"]):
                raise InputError(
                    f"{place}, message {number}, has {self.tokenizer.decode(special[:1])}, which "
                    "the model would read as a marker of its own, and not as text"
                )
        opens = messages[-1]["role"] != "assistant"
        given: dict[str, Any] = {"messages": messages, "add_generation_prompt": opens}
        try:
            return self._template.render(self._tokens | given)
        except Exception as error:  # a template is a program, which may fail in any way
            raise InputError(f"{place}: {self.name} fails on it: {error}") from error

    def encode(
        self, messages: Sequence[Message], place: str = "the conversation"
    ) -> tuple[list[int], list[int]]:
        """The ids, and a 1 for each that the assistant wrote, the end of its turn included."""
        text, spans = self.render(messages, place), []
        for turn in (n for n, message in enumerate(messages) if message["role"] == "assistant"):
            before, after = (self.render(messages[:n], place) for n in (turn, turn + 1))
            if not (after.startswith(before) and text.startswith(after.rstrip())):
                raise InputError(
                    f"{place}: {self.name} rewrites earlier turns, so its answers cannot be told "
                    "from the rest"
                )
            spans.append((len(before), len(after.rstrip())))
        ids, offsets = self.tokenizer.with_offsets(text)
        return ids, [any(a < stop and start < b for a, b in spans) for start, stop in offsets]
