"""A T5 as a translator: its vocabulary in our ids, and its task put before every source."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError
from annotated_transformer.model.masks import Kernel, literal
from annotated_transformer.model.transformer import Memory
from annotated_transformer.today.t5 import T5
from ..corpus.languages import primary
from . import checkpoint, loading, t5
from .config import HubConfig
from .repository import Repository

_CPU = torch.device("cpu")
_PREFACE = """# An imported model

{credit}

Its weights were renamed and rescaled for the layers of annotated-transformer, and the tokens that
only its pre-training uses were left out. Its own card follows.

---

"""


class T5Subwords(Subwords):
    """T5's ids plus 1. Its start, end and unknown tokens are then our BOS, EOS and UNK."""

    def __len__(self) -> int:
        return super().__len__() + 1

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return [[i + 1 for i in ids] for ids in super().encode(texts)]

    def decode(self, ids: Sequence[int]) -> str:
        return super().decode([max(i - 1, 0) for i in ids])

    def pieces(self, ids: Sequence[int]) -> list[str]:
        return super().pieces([max(i - 1, 0) for i in ids])


class ImportedT5(T5):
    """A T5 with one task. It meets `families.Family`."""

    name, search_cost = "an imported T5", 3  # its cache and its logits are far wider
    vocabulary: type[Subwords] = T5Subwords
    fits_float16 = uses_kernel = rebuilt_from_sizes = exportable = False
    prefix: Sequence[int]
    imported: dict[str, Any]  # its `task`, and its published `config` with our vocab_size

    def encode(self, source: Tensor, kernel: Kernel = literal) -> Memory:
        task = source.new_tensor(self.prefix).expand(len(source), -1)
        return super().encode(torch.cat([task, source], dim=1), kernel)

    def description(self) -> dict[str, Any]:
        return {"format": 3, "imported": self.imported}

    def weights(self) -> dict[str, Tensor]:
        tied = self.output.weight is self.embedding.weight  # it is then stored once
        return {n: w for n, w in self.state_dict().items() if n != "output.weight" or not tied}


def _build_on_meta(settings: HubConfig) -> ImportedT5:
    return loading.build_on_meta(partial(t5.build_as, ImportedT5), settings, _CPU)


def rebuild(
    imported: Any, subwords: Subwords, weights: Mapping[str, Tensor], place: Path
) -> ImportedT5:
    """Make the model from its weights and the entry `imported` of the file `place`."""
    match imported:
        case {"task": str(task), "config": dict(config)}:
            model = _build_on_meta(HubConfig(config, str(place)))
        case _:
            raise InputError(f"{place} is damaged: `imported` needs a task and a config")
    checkpoint.assign(model, {"output.weight": weights["embedding.weight"], **weights}.items())
    model.imported, model.prefix = imported, subwords.encode([task])[0][:-1]
    return model


def _task(settings: HubConfig, source_lang: str, target_lang: str) -> str:
    listed = settings.get("task_specific_params", {})
    tasks = {
        name.removeprefix("translation_").replace("_", " "): task["prefix"]
        for name, task in (listed.items() if isinstance(listed, dict) else ())
        if name.startswith("translation_")
        and isinstance(task, dict)
        and isinstance(task.get("prefix"), str)
    }
    if (pair := f"{primary(source_lang)} to {primary(target_lang)}") not in tasks:
        raise InputError(
            f"{settings.place} has no task for {pair}, under task_specific_params. It has "
            f"{', '.join(tasks) or 'none for translation'}"
        )
    return str(tasks[pair])


def _subwords(source: Repository, vocab_size: int) -> T5Subwords:
    path = source.file("spiece.model")
    try:
        subwords = T5Subwords(path.read_bytes())
        if subwords.pieces([1, 2, 3]) != ["<pad>", "</s>", "<unk>"] or len(subwords) > vocab_size:
            raise ValueError("it is not the vocabulary of this T5")
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    return subwords


def fetch(
    name: str | os.PathLike[str], source_lang: str, target_lang: str
) -> tuple[ImportedT5, T5Subwords, str, str]:
    """The model, its vocabulary, its card and its credit."""
    source = Repository(name)
    settings = loading.read_config(source)
    if settings.values["model_type"] != "t5":
        raise settings.refuse("model_type", "no translator: only a t5 can be imported")
    task, whole = _task(settings, source_lang, target_lang), _build_on_meta(settings)
    subwords = _subwords(source, whole.config.vocab_size)
    loading.fill(whole, settings, source)
    imported = {"task": task, "config": {**settings.values, "vocab_size": len(subwords) - 1}}
    weights = whole.weights()
    for table in weights.keys() & {"embedding.weight", "output.weight"}:
        weights[table] = weights[table][: len(subwords)]
    card = _PREFACE.format(credit=source.credit()) + source.card()
    return rebuild(imported, subwords, weights, source.config), subwords, card, source.credit()
