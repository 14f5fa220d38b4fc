"""The model folder: `model.json`, `weights.safetensors` and `subwords.model`. No pickles."""

import os
import shlex
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from . import settings
from .architecture import building, identity
from .corpus.profile import SourceProfile
from .families import family_of
from .hub.checkpoint import read_all
from .hub.t5_import import T5Subwords, rebuild
from .system.files import interpreting, read_json, user_path, write_bytes, write_json

FORMAT = 4  # the latest that this release reads
MODEL, WEIGHTS, SUBWORDS = "model.json", "weights.safetensors", "subwords.model"
CARD = "README.md"
CODE = "architecture.py"  # a reader's own model. It runs only if the user names it.
MISMATCH = "mismatch.txt"  # why the folder does not hold all of the model that was trained
SHIPPED = Path(__file__).parents[1] / "models"


@dataclass
class StoredModel:
    """What a model folder holds."""

    model: Transformer
    subwords: Subwords
    source_lang: str | None = None
    target_lang: str | None = None
    beam_size: int = 4
    length_penalty: float = 0.6
    card: bytes | None = None  # it holds the credit that the data's licence asks for
    length_ratio: float = 1.0  # how many times its source's length a translation may need
    profile: SourceProfile = field(default_factory=SourceProfile)


def check_format(description: dict[str, Any], path: Path) -> None:
    found = description.get("format")
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(
            f"{path} was not written by annotated-transformer: it has no format version"
        )
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, and this release reads up to {FORMAT}: upgrade the package"
        )


def locate(model: str | os.PathLike[str]) -> Path:
    """The folder of that path or, failing that, the shipped model of that name."""
    shipped = sorted(path.parent.name for path in SHIPPED.glob(f"*/{MODEL}"))
    path = user_path(model, "a model")
    if (path / MODEL).is_file():
        return path
    if str(model) in shipped:
        return SHIPPED / model
    if (path / "run.json").is_file() and (path / "config.json").is_file():
        raise InputError(f"{path} is a language model, and no translator: use generate or chat")
    if (path / "run.json").is_file():
        raise InputError(f"{path} is a run that has not saved a model yet: let it train further")
    if (path / "config.json").is_file():
        raise InputError(
            f"{path} holds a published model, and no {MODEL}. If it is a T5, the command "
            "`annotated-transformer import` makes a model folder of it"
        )
    problem = (
        f"holds no {MODEL}, so it is not a model folder"
        if path.is_dir()
        else "is not a model folder"
    )
    raise InputError(
        f"{path} {problem}" + (f"; the shipped models are {', '.join(shipped)}" if shipped else "")
    )


def serialised(model: Transformer, dtype: torch.dtype = torch.float32) -> bytes:
    """The bytes of `weights.safetensors`."""
    weights, seen = {}, set()
    for name, weight in family_of(model).weights().items():
        memory = weight.untyped_storage().data_ptr()  # safetensors refuses two names for one
        kind = dtype if weight.is_floating_point() else None
        weights[name] = weight.to("cpu", kind, copy=memory in seen).contiguous()
        seen.add(memory)
    return safetensors.torch.save(weights)


def save_card(stored: StoredModel, folder: Path) -> None:
    if stored.card and not (folder / CARD).exists():  # in a run's folder, the user may edit it
        write_bytes(folder / CARD, stored.card)


def save(stored: StoredModel, folder: Path, dtype: torch.dtype = torch.float32) -> None:
    write_bytes(folder / WEIGHTS, serialised(stored.model, dtype))
    save_card(stored, folder)
    write_bytes(folder / SUBWORDS, stored.subwords.serialised)
    description = {
        **family_of(stored.model).description(),
        "source_lang": stored.source_lang,
        "target_lang": stored.target_lang,
        "beam_size": stored.beam_size,
        "length_penalty": stored.length_penalty,
        "length_ratio": stored.length_ratio,
        "profile": asdict(stored.profile),
    }
    write_json(folder / MODEL, description)  # last: it is what marks the folder as a model


def load_subwords(folder: Path, kind: type[Subwords] = Subwords) -> Subwords:
    try:
        subwords = kind((folder / SUBWORDS).read_bytes())
        subwords.encode(["."])
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{folder / SUBWORDS} is missing or damaged") from error
    return subwords


def architecture_of(folder: Path) -> identity.Identity | None:
    description = read_json(folder / MODEL)
    check_format(description, folder / MODEL)
    return None if "imported" in description else identity.from_json(description, folder / MODEL)


def _misfit(folder: Path) -> InputError:
    return InputError(f"{folder / WEIGHTS} does not fit the sizes in {MODEL}")


def _check_vocabulary(folder: Path, subwords: Subwords, config: ModelConfig) -> None:
    if len(subwords) != config.vocab_size:
        raise InputError(
            f"{folder / SUBWORDS} has {len(subwords)} pieces, but the model has {config.vocab_size}"
        )


def _read_trained(
    folder: Path, description: dict[str, Any], kind: type[Transformer]
) -> tuple[Transformer, Subwords]:
    trained_as = identity.from_json(description, folder / MODEL)
    with interpreting(folder / MODEL):
        config = settings.model_config(settings.parse(description["model"]))
        size = building.count_weights(config)
    _check_vocabulary(folder, subwords := load_subwords(folder), config)
    try:
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS} is missing or damaged: {error}") from error
    if not trained_as and sum(weight.numel() for weight in weights.values()) != size:
        raise _misfit(folder)
    building.check_fits(config, str(folder / MODEL))
    if why := identity.difference(trained_as, identity.identify(kind, config), folder / MODEL):
        if trained_as and kind is Transformer and (folder / CODE).is_file():
            why = (
                f"it was trained as {trained_as.name}, whose code is in the folder. If you trust "
                f"that code, add --architecture {shlex.quote(f'{folder / CODE}:{trained_as.name}')}"
            )
        raise InputError(f"cannot open {folder}: {why}")
    with nullcontext() if trained_as else building.SkipInitialisation():
        model = (
            building.build(config, kind=kind) if trained_as else building.class_for(config)(config)
        )
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise _misfit(folder) from error
    building.check_finite(model, folder / WEIGHTS)
    return model, subwords


def _read_t5(
    folder: Path, description: dict[str, Any], kind: type[Transformer]
) -> tuple[Transformer, Subwords]:
    if kind is not Transformer:
        raise InputError(f"cannot open {folder}: it is an imported T5. Leave the architecture out")
    subwords, weights = load_subwords(folder, T5Subwords), read_all(folder / WEIGHTS)
    try:
        model = rebuild(description["imported"], subwords, weights, folder / MODEL)
    except (RuntimeError, KeyError) as error:
        raise _misfit(folder) from error
    _check_vocabulary(folder, subwords, model.config)
    return model, subwords


def load(folder: Path, kind: type[Transformer] = Transformer) -> StoredModel:
    """Open a model folder, in float32 on the CPU."""
    check_format(description := read_json(folder / MODEL), folder / MODEL)
    if (folder / MISMATCH).is_file():
        raise InputError(
            f"{folder} is not the model that was trained: {folder / MISMATCH} says why. Delete "
            "that file to open it as it is"
        )
    with interpreting(folder / MODEL):
        search = settings.parse({key: description[key] for key in ("beam_size", "length_penalty")})
        ratio = settings.checked("length_ratio", description.get("length_ratio", 1.0), float)
        profile = SourceProfile(**description.get("profile", {}))
        langs = description["source_lang"], description["target_lang"]
        if not all(isinstance(lang, str | None) for lang in langs):
            raise TypeError("a language is not a string")
    read = _read_t5 if "imported" in description else _read_trained
    model, subwords = read(folder, description, kind)
    card = (folder / CARD).read_bytes() if (folder / CARD).is_file() else None
    return StoredModel(
        model.eval(), subwords, *langs, **search, card=card, length_ratio=ratio, profile=profile
    )
