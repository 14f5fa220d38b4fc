"""Opening the initial model of a run that fine-tunes."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from torch import nn

from annotated_transformer.errors import InputError
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.lora import add_lora
from .. import model_folder
from ..architecture.building import seeded
from ..architecture.identity import checked
from ..corpus.pairs import Corpus, ReadOptions
from ..corpus.read import Data, items_of
from ..hub import t5_import
from ..hub.repository import is_published
from ..system.files import sha256
from ..translator import Translator
from . import checkpoints
from .run_folder import open_data, read_run

_PREFACE = b"""# A fine-tuned model

It began as the model that is described below. That model's credit and licence hold for this one
too. Its scores do not.

---

"""
# The hashes of weights that earlier releases shipped under these names, with the same sizes.
_RETIRED = {
    "tatoeba-en-de": [
        "44f73ba5308e9bbc586b1160a8c4c057639b02f6da102264b8b440bc7a4dbede",
        "43a2580dda25e8f7036a1056dca73fd0b2bcf6e0633f36d724a244690dd2dccc",
    ],
    "tatoeba-zh-en": [
        "4c7156bfed4c72f6fd59850ebfa7375ac4b4ab89f8ffb88bc176fe69786706d0",
        "0760708e4badab58a279905e9972a536193b2e455e8d10613b114a0562ae46b5",
    ],
}


_Model = TypeVar("_Model", bound=nn.Module)


def card_after(card: bytes) -> bytes:
    return _PREFACE + card.removeprefix(_PREFACE)


def ready_to_train(model: _Model, dropout: float | None, lora: int = 0, seed: int = 0) -> _Model:
    """With a `dropout`, it is a published model, which was built frozen and without any."""
    if dropout is not None:
        for module in model.requires_grad_(True).modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout
    if lora:
        with seeded(seed):
            add_lora(model, lora)
    return model


@dataclass(frozen=True)
class InitialModel:
    stored: model_folder.StoredModel
    digest: str  # of its weights, for `run.json`

    @property
    def card(self) -> bytes | None:
        """The model card of the fine-tuned model."""
        return self.stored.card and card_after(self.stored.card)


def _held(stored: model_folder.StoredModel) -> InitialModel:
    return InitialModel(stored, hashlib.sha256(model_folder.serialised(stored.model)).hexdigest())


def _published_t5(name: str | os.PathLike[str], pairs: Corpus) -> InitialModel:
    if not (pairs.source_lang and pairs.target_lang):
        raise InputError(
            f"{name} is told which languages it translates, and {pairs.name} does not name them: "
            "give --source-lang and --target-lang"
        )
    langs = pairs.source_lang, pairs.target_lang
    model, subwords, card, _ = t5_import.fetch(name, *langs)
    return _held(model_folder.StoredModel(model, subwords, *langs, card=card.encode()))


def open_initial_model(
    init: str | os.PathLike[str] | Translator, out: Path, kind: type[Transformer], corpus: Data
) -> InitialModel:
    if isinstance(init, Translator):
        imported = isinstance(init.model, t5_import.ImportedT5)
        if kind is not (Transformer if imported else checked(type(init.model))):
            raise InputError(
                f"init holds a {type(init.model).__name__}, which is not this {kind.__name__}: "
                "leave the architecture out"
            )
        return _held(init.stored)
    if kind is Transformer and is_published(init):
        return _published_t5(init, open_data(out, "data", items_of(corpus), ReadOptions()))
    folder = model_folder.locate(init)
    if folder.resolve() == out.resolve():
        raise InputError(f"--init and --out are both {out}: fine-tune into another folder")
    digest, stored = sha256(folder / model_folder.WEIGHTS), model_folder.load(folder, kind)
    if folder.parent == model_folder.SHIPPED and checkpoints.saved(out):
        run = read_run(out) or {}
        if run.get("init") in _RETIRED.get(folder.name, []):  # its checkpoint holds the weights
            digest = run["init"]
            stored.model.config = replace(stored.model.config, dropout=run["settings"]["dropout"])
    return InitialModel(stored, digest)
