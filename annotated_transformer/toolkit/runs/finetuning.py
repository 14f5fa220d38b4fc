"""Opening the initial model of a run that fine-tunes."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from annotated_transformer.errors import InputError
from annotated_transformer.model.transformer import Transformer
from .. import model_folder
from ..families import family_of
from ..system.files import sha256
from ..translator import Translator
from . import checkpoints
from .run_folder import read_run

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


@dataclass(frozen=True)
class InitialModel:
    stored: model_folder.StoredModel
    digest: str  # of its weights, for `run.json`

    def __post_init__(self) -> None:
        if not (family := family_of(self.stored.model)).trainable:
            raise InputError(f"{family.name} cannot be fine-tuned")

    @property
    def card(self) -> bytes | None:
        """The model card of the fine-tuned model."""
        return self.stored.card and _PREFACE + self.stored.card.removeprefix(_PREFACE)


def open_initial_model(
    init: str | os.PathLike[str] | Translator, out: Path, kind: type[Transformer]
) -> InitialModel:
    if isinstance(init, Translator):
        if kind is not type(init.model):
            raise InputError(
                f"init holds a {type(init.model).__name__}, which is not this {kind.__name__}: "
                "leave the architecture out"
            )
        return InitialModel(
            init.stored, hashlib.sha256(model_folder.serialised(init.model)).hexdigest()
        )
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
