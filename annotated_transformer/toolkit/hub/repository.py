"""Where a published model's files are: in a folder, or on the Hugging Face Hub."""

import importlib
import os
import re
import warnings
from pathlib import Path
from typing import Any

from tqdm import TqdmWarning

from annotated_transformer.errors import InputError
from ..corpus.download import is_offline
from ..system.files import user_path

CONFIG, CARD = "config.json", "README.md"
_AUTHORS = {
    "openai-community/gpt2": "OpenAI (Radford et al., 2019)",
    "google-bert/bert-base-uncased": "Google (Devlin et al., 2019)",
    "google-t5/t5-small": "Google (Raffel et al., 2020)",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "Hugging Face (Allal et al., 2025)",
}


def library(name: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TqdmWarning)  # a notebook without widgets gets plain bars
        importlib.import_module("tqdm.auto")
        return importlib.import_module(name)


def is_hub_name(given: object) -> bool:
    """`owner/name`, unless a folder called `owner` is here: then it is a mistyped path."""
    return (
        isinstance(given, str)
        and bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", given, re.ASCII))
        and not Path(given).parent.exists()
    )


def is_published(given: str | os.PathLike[str]) -> bool:
    """Whether it is laid out as on the Hub, as a language model's run is too."""
    return is_hub_name(given) or (user_path(given, "a model") / CONFIG).is_file()


def _unreachable(error: BaseException) -> str:
    return f"It cannot be had from the Hugging Face Hub: {' '.join(str(error).split()):.300}"


class Repository:
    """Fetches a model's files one by one, as they are needed, all from one commit."""

    def __init__(self, given: str | os.PathLike[str]) -> None:
        self.name, self.revision = str(given), "main"
        # Why only the cache is read, if so.
        self.offline = "ANNOTATED_TRANSFORMER_OFFLINE forbids downloads" if is_offline() else ""
        self.folder = None if is_hub_name(given) else user_path(given, "a model")
        if self.folder and not self.folder.is_dir():
            raise InputError(
                f"{given} is no folder. A name on the Hugging Face Hub has its owner in front, as "
                "in openai-community/gpt2, and no folder here may have that owner's name"
            )
        if self.folder and (self.folder / "model.json").is_file():
            raise InputError(f"{given} is a translator's folder: use translate, or Translator.load")
        self.is_run = bool(self.folder and (self.folder / "run.json").is_file())
        self.config = self.file(CONFIG)
        if not self.folder:
            self.revision = self.config.parent.name

    def find(self, name: str) -> Path | None:
        if self.folder:
            return self.folder / name if (self.folder / name).is_file() else None
        hub = library("huggingface_hub")
        try:
            options = {"revision": self.revision, "local_files_only": bool(self.offline)}
            return Path(hub.hf_hub_download(self.name, name, **options))
        except hub.errors.LocalEntryNotFoundError as error:
            cause = error.__cause__ or error
            status = getattr(getattr(cause, "response", None), "status_code", None)
            if status != 404:  # which is how some mirrors say that the model has no such file
                self.offline = self.offline or _unreachable(cause)
            return None
        except hub.errors.EntryNotFoundError:
            return None
        except Exception as error:  # its HTTP library, and so the classes, vary with its version
            raise InputError(f"{self.name} is no folder. {_unreachable(error)}") from error

    def lacks(self, what: str, advice: str = "") -> InputError:
        if not self.folder and self.offline:
            return InputError(
                f"{self.name} is no folder, and its {what} is not in the Hugging Face cache. "
                f"{self.offline}"
            )
        return InputError(f"{self.name} has no {what}{advice}")

    def file(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise self.lacks(name)

    def card(self) -> str:
        path = self.find(CARD)
        return path.read_text("utf-8", "replace") if path else ""

    def credit(self) -> str:
        """The model's authors, and the licence that its card names."""
        if self.is_run and not self.card():
            return f"{self.name}, trained from random weights."
        named = re.search(r"^license: *[\"']?([\w.-]+)", self.card(), re.MULTILINE)
        owner = "the authors that its card names" if self.folder else self.name.split("/")[0]
        unread = self.offline and not self.folder and not self.card()
        licence = named[1] if named else "see its card on the Hub" if unread else "not stated"
        return f"{self.name}, by {_AUTHORS.get(self.name, owner)}. Licence: {licence}."
