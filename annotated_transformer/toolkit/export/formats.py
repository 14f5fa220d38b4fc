"""Writing a model in another library's format."""

import os
from pathlib import Path

from annotated_transformer.errors import InputError
from .. import model_folder
from ..families import family_of
from ..hub.repository import Repository, is_published
from ..hub.t5_import import ImportedT5
from ..system.files import new_folder
from .common import refuse
from .ctranslate2 import write_ctranslate2
from .marian import write_marian
from .onnx import write_onnx
from .transformers import write_published, write_t5


def export(model: str | os.PathLike[str], to: str, out: Path, int8: bool = False) -> None:
    """Write `model` to the new or empty folder `out`, with its card if it has one."""
    if int8 and to != "ctranslate2":
        raise InputError("--int8 goes with --to ctranslate2")
    if is_published(model):
        if to != "transformers":
            raise InputError(f"{model} is no translator of ours: export it --to transformers")
        with new_folder(out) as draft:
            return write_published(Repository(model), draft)
    folder = model_folder.locate(model)
    if own := model_folder.architecture_of(folder):  # it could not be opened without its class
        raise refuse(to, f"its own architecture, {own.name},", "only the paper's layers can")
    stored = model_folder.load(folder)
    if not (family := family_of(stored.model)).exportable and to != "transformers":
        raise InputError(f"{family.name} cannot be exported to {to}: only --to transformers")
    with new_folder(out) as draft:
        if isinstance(stored.model, ImportedT5):
            write_t5(stored, stored.model, draft)
        elif to == "ctranslate2":
            write_ctranslate2(stored, draft, int8)
        else:  # the paper's model is a Marian in `transformers`
            (write_onnx if to == "onnx" else write_marian)(stored, draft)
        model_folder.save_card(stored, draft)
