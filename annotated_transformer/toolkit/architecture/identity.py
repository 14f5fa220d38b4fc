"""Fingerprints of a user's subclass of `Transformer`, which identify it without its code."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernTransformer
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS
from ..system.files import interpreting
from . import attributes, building

TRIAL_VOCABULARY = 300  # a class is tried before its vocabulary has been learnt
_PRINT = 16  # the numbers in a fingerprint
_LENGTHS = (64, 128, 256)
# Another build of PyTorch may draw other numbers for dropout.
_TRAINING = f"training, in {torch.__version__} on {platform.machine()}"


@dataclass(frozen=True)
class Identity:
    name: str
    module: str  # only for the advice on what to type
    fingerprint: list[float] | None = None  # it changes when what the class computes does
    trials: dict[str, list[float]] = field(default_factory=dict)  # further fingerprints, by name

    def how_to_give(self) -> str:
        if self.module == "__main__":
            return (
                f"In Python, define the class and pass architecture={self.name}. For a command, "
                f"put it in a file and add --architecture FILE.py:{self.name}"
            )
        return (
            f"Add --architecture {self.module}:{self.name} to the command, or pass "
            f"architecture={self.name} in Python"
        )


def checked(architecture: object) -> type[Transformer]:
    if architecture in (None, ModernTransformer):
        return Transformer
    if not (isinstance(architecture, type) and issubclass(architecture, Transformer)):
        given = "one of its instances" if isinstance(architecture, Transformer) else architecture
        raise InputError(f"architecture is a subclass of Transformer, not {given!s:.80}")
    return architecture


def _rounded(logits: Tensor) -> list[float]:
    return [round(value, 5) for value in logits.nan_to_num().tolist()]


def _fixed_pair(config: ModelConfig, length: int) -> tuple[Tensor, Tensor]:
    place = torch.arange(length)[None]
    source, target = (4 + place * step % (config.vocab_size - 4) for step in (37, 53))
    source[0, -1], target[0, 0] = EOS, BOS
    return source, target


def _trials(model: Transformer) -> dict[str, list[float]]:
    """A logit at each of 16 places, for the lengths that the class can take, and with dropout."""
    found = {}
    for name, length in [*((f"{n} tokens", n) for n in _LENGTHS), (_TRAINING, _LENGTHS[0])]:
        length = building.longest_input(model.config, length)
        with suppress(Exception), building.seeded(0):  # the user's code may fail in any way
            logits = model.train(name == _TRAINING)(*_fixed_pair(model.config, length))
            found[name] = _rounded(logits[0, torch.linspace(0, length - 1, _PRINT).long(), -1])
    return found


@torch.no_grad()
def identify(kind: type[Transformer], config: ModelConfig) -> Identity | None:
    """Some logits for fixed pairs, under fixed weights. How this is done is part of format 2.

    None stands for the paper's model.
    """
    if kind is Transformer:
        return None
    module = kind.__module__ if _is_name(kind.__module__) else "__main__"
    if not kind.__name__.isidentifier():
        raise InputError(f"the class needs a name that can be typed, not {kind.__name__!r}")
    model = building.build(replace(config, vocab_size=TRIAL_VOCABULARY), 0, kind).eval()
    for name, weight in model.state_dict().items():
        if weight.is_floating_point():
            is_gain = weight.dim() < 2 and not name.endswith("bias")
            weight.copy_(building.noise(name, weight) + is_gain)
    source, target = (
        torch.tensor([ids[: config.positions]])
        for ids in ([11, 12, 13, 14, 15, 16, EOS], [BOS, 21, 22, 23, 24, 25])
    )
    with building.seeded(0), building.wrap_errors(kind.__name__, "reading a short pair"):
        fingerprint = _rounded(model(source, target)[0, -1, -_PRINT:])
    return Identity(kind.__name__, module, fingerprint, _trials(model))


@torch.no_grad()
def mismatch(model: Transformer, reopened: Transformer, *ids: Tensor) -> str | None:
    """Why `reopened` does not give the logits of `model` for a source and a target, if so."""
    table = model.embedding.weight
    wanted, found = (
        each.eval()(*(x.to(table.device) for x in ids)).float()
        for each in (model, reopened.to(table))
    )
    if found.allclose(wanted, rtol=max(1e-3, 4 * torch.finfo(table.dtype).eps), atol=2e-3):
        return None
    why = f"the logits differ by up to {(found - wanted).abs().max():.3g}"
    if names := attributes.differences(model, reopened):
        return (
            f"{why}, since {attributes.listed(names)} would not be saved. Keep modules in an "
            "nn.ModuleList, and whatever is random or changes in training in an nn.Parameter or "
            "a persistent buffer (register_buffer)"
        )
    return why


def check_rebuilds(model: Transformer) -> None:
    """Refuse a model that would come back as another, when its class is given its sizes."""
    kind, config = type(model), model.config
    rebuilt, why = building.build(config, 0, kind), None
    try:
        rebuilt.load_state_dict(model.state_dict())
        why = mismatch(model, rebuilt, *_fixed_pair(config, min(5, config.positions)))
    except RuntimeError:
        why = "it has other weights"
    with suppress(IndexError, RuntimeError, ValueError, AssertionError):  # it may be too long
        why = why or mismatch(model, rebuilt, *_fixed_pair(config, _LENGTHS[0]))
    if why:
        raise InputError(
            f"{kind.__name__}(model.config) does not build this model again, so it could never be "
            f"reopened: {why}. Make every change inside the __init__ of a subclass of "
            "Transformer, and hand the config on as it came"
        )


def _is_name(dotted: str) -> bool:
    return all(part.isidentifier() for part in dotted.split("."))


def to_json(identity: Identity | None) -> dict[str, Any]:
    """Its keys in `model.json` and `run.json`. The paper's model stays in format 1."""
    if not identity:
        return {"format": 1}
    described = asdict(identity)
    trials = described.pop("trials")  # beside it, where earlier releases pass over it
    return {"format": 2, "architecture": described, "trials": trials}


def from_json(description: Mapping[str, Any], path: Path) -> Identity | None:
    if "architecture" not in description and description["format"] in (1, 4):
        return None
    with interpreting(path):
        found = Identity(**description["architecture"], trials=description.get("trials", {}))
        # These go into a line for the user to type.
        if not (found.name.isidentifier() and _is_name(found.module)):
            raise ValueError("its architecture is not the name of a class")
        for numbers in (found.fingerprint, *found.trials.values()):
            if numbers is not None:
                torch.tensor(numbers, dtype=torch.float64).view(_PRINT)
    return found


def difference(
    stored: Identity | None, given: Identity | None, path: Path, resuming: bool = False
) -> str | None:
    """Why `given` will not do for what `path` describes. A class may change its module.

    What it does only in training, such as dropout, counts only for `resuming`.
    """
    if stored is None:
        return (
            None
            if given is None
            else (
                f"it was trained as the standard Transformer, not as {given.name}. Leave the "
                "architecture out"
            )
        )
    if given is None or given.name != stored.name:
        other = given.name if given else "the standard Transformer"
        return f"it was trained as {stored.name}, not as {other}. {stored.how_to_give()}"
    ours, theirs = ({"a short pair": one.fingerprint, **one.trials} for one in (given, stored))
    for name in ours if stored.fingerprint else ():
        if theirs.get(name) and (resuming or name != _TRAINING):
            found, wanted = (torch.tensor(one[name]).float() for one in (ours, theirs))
            if not found.allclose(wanted, 2e-3, 2e-3):
                return (
                    f"this {given.name} does not compute what the {stored.name} that was trained "
                    f"did (the trial that shows it: {name}). Put the class back as it was or, if "
                    f'you mean to change it, delete "fingerprint" from {path}'
                )
    return None
