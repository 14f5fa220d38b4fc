"""Writing a model in another library's format."""

import os
from pathlib import Path

from annotated_transformer.errors import InputError
from .. import model_folder
from ..families import family_of
from ..system.files import new_folder
from .common import refuse
from .ctranslate2 import write_ctranslate2
from .marian import write_marian
from .onnx import write_onnx


def export(model: str | os.PathLike[str], to: str, out: Path, int8: bool = False) -> None:
    """Write `model` to the new or empty folder `out`, with its card if it has one."""
    if int8 and to != "ctranslate2":
        raise InputError("--int8 goes with --to ctranslate2")
    folder = model_folder.locate(model)
    if own := model_folder.architecture_of(folder):  # it could not be opened without its class
        raise refuse(to, f"its own architecture, {own.name},", "only the paper's layers can")
    stored = model_folder.load(folder)
    if not (family := family_of(stored.model)).exportable:
        raise InputError(f"{family.name} cannot be exported: only the paper's layers can")
    with new_folder(out) as draft:
        if to == "ctranslate2":
            write_ctranslate2(stored, draft, int8)
        else:
            {"marian": write_marian, "onnx": write_onnx}[to](stored, draft)
        model_folder.save_card(stored, draft)
