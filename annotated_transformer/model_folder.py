"""The model folder: `model.json`, `weights.safetensors` and `subwords.model`. No pickles."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch

from annotated_transformer import settings
from annotated_transformer.architecture import building, identity
from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.pretrained.checkpoint import read_all
from annotated_transformer.pretrained.translating import Imported, Origin, T5Subwords, rebuild
from annotated_transformer.system.files import read_json, user_path, write_bytes, write_json

FORMAT = 3  # the latest that this release reads
MODEL, WEIGHTS, SUBWORDS = "model.json", "weights.safetensors", "subwords.model"
CARD = "README.md"
MISMATCH = "mismatch.txt"  # why the folder does not hold all of the model that was trained
SHIPPED = Path(__file__).parent / "models"


@dataclass
class Stored:
    """What a model folder holds."""

    model: Transformer
    subwords: Subwords
    source_lang: str | None = None
    target_lang: str | None = None
    beam_size: int = 4
    length_penalty: float = 0.6
    card: bytes | None = None  # it holds the credit that the data's licence asks for
    architecture: identity.Identity | None = None  # None: the paper's
    length_ratio: float = 1.0  # how many times its source's length a translation may need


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


def _storable(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """With tied weights copied: safetensors refuses two names for one memory."""
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    uses = Counter(tensor.untyped_storage().data_ptr() for tensor in plain.values())
    return {
        n: t.clone() if uses[t.untyped_storage().data_ptr()] > 1 else t for n, t in plain.items()
    }


def serialised(model: Transformer, dtype: torch.dtype = torch.float32) -> bytes:
    state = model.stored_weights() if isinstance(model, Imported) else model.state_dict()
    weights = {
        name: weight.to("cpu", dtype) if weight.is_floating_point() else weight
        for name, weight in state.items()
    }
    return safetensors.torch.save(_storable(weights))


def save_card(stored: Stored, folder: Path) -> None:
    if stored.card and not (folder / CARD).exists():  # in a run's folder, the user may edit it
        write_bytes(folder / CARD, stored.card)


def save(stored: Stored, folder: Path, dtype: torch.dtype = torch.float32) -> None:
    write_bytes(folder / WEIGHTS, serialised(stored.model, dtype))
    save_card(stored, folder)
    write_bytes(folder / SUBWORDS, stored.subwords.serialised)
    description = {
        **identity.to_json(stored.architecture),
        "source_lang": stored.source_lang,
        "target_lang": stored.target_lang,
        "beam_size": stored.beam_size,
        "length_penalty": stored.length_penalty,
        "length_ratio": stored.length_ratio,
        "model": asdict(stored.model.config),
    }
    if isinstance(stored.model, Imported):
        description |= {"format": 3, "imported": asdict(stored.model.origin)}
        del description["model"]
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


@contextmanager
def _describing(folder: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError, InputError) as error:
        raise InputError(f"{folder / MODEL} is damaged: {error!r}") from error


def _misfit(folder: Path) -> InputError:
    return InputError(f"{folder / WEIGHTS} does not fit the sizes in {MODEL}")


def _check_vocabulary(folder: Path, subwords: Subwords, config: ModelConfig) -> None:
    if len(subwords) != config.vocab_size:
        raise InputError(
            f"{folder / SUBWORDS} has {len(subwords)} pieces, but the model has {config.vocab_size}"
        )


def _trained(
    folder: Path, description: dict[str, Any], kind: type[Transformer]
) -> tuple[Transformer, Subwords, identity.Identity | None]:
    trained_as = identity.from_json(description, folder / MODEL)
    with _describing(folder):
        config = ModelConfig(**settings.parse(description["model"]))
        size = building.count_weights(config)
    _check_vocabulary(folder, subwords := load_subwords(folder), config)
    try:
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS} is missing or damaged: {error}") from error
    if not trained_as and sum(weight.numel() for weight in weights.values()) != size:
        raise _misfit(folder)
    building.check_fits(config, str(folder / MODEL))
    given = identity.identify(kind, config)
    if difference := identity.difference(trained_as, given, folder / MODEL):
        raise InputError(f"cannot open {folder}: {difference}")
    model = building.build(config, kind=kind)
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise _misfit(folder) from error
    building.check_finite(model, folder / WEIGHTS)
    return model, subwords, given


def _imported(
    folder: Path, description: dict[str, Any], kind: type[Transformer]
) -> tuple[Transformer, Subwords, None]:
    if kind is not Transformer:
        raise InputError(f"cannot open {folder}: it is an imported T5. Leave the architecture out")
    with _describing(folder):
        origin = Origin(**description["imported"])
        if not isinstance(origin.task, str) or not isinstance(origin.config, dict):
            raise TypeError("its task is not a string, or its config is not an object")
    subwords = load_subwords(folder, T5Subwords)
    try:
        model = rebuild(origin, subwords, read_all(folder / WEIGHTS), folder / MODEL)
    except (RuntimeError, KeyError) as error:
        raise _misfit(folder) from error
    _check_vocabulary(folder, subwords, model.config)
    return model, subwords, None


def load(folder: Path, kind: type[Transformer] = Transformer) -> Stored:
    """Open a model folder, in float32 on the CPU."""
    check_format(description := read_json(folder / MODEL), folder / MODEL)
    if (folder / MISMATCH).is_file():
        raise InputError(
            f"{folder} is not the model that was trained: {folder / MISMATCH} says why. Delete "
            "that file to open it as it is"
        )
    with _describing(folder):
        search = settings.parse({key: description[key] for key in ("beam_size", "length_penalty")})
        ratio = description.get("length_ratio", 1.0)
        search["length_ratio"] = settings.checked("length_ratio", ratio, float)
        langs = description["source_lang"], description["target_lang"]
        if not all(isinstance(lang, str | None) for lang in langs):
            raise TypeError("a language is not a string")
    opener = _imported if "imported" in description else _trained
    model, subwords, architecture = opener(folder, description, kind)
    card = (folder / CARD).read_bytes() if (folder / CARD).is_file() else None
    return Stored(model.eval(), subwords, *langs, **search, card=card, architecture=architecture)
