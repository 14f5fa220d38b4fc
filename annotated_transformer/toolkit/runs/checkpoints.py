"""Checkpoints: all that a run needs to go on, in one safetensors file. The last two are kept."""

import json
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors
import torch
from torch import Tensor, nn

from annotated_transformer.errors import InputError
from annotated_transformer.training.loop import Average, Progress
from annotated_transformer.training.scale import Learner
from ..model_folder import check_format
from ..system.console import note
from ..system.files import before_writing
from ..system.tensors import bytes_of, write_tensors

_OPTIMISER_STATE = ("step", "exp_avg", "exp_avg_sq", "momentum")


@dataclass
class State:
    """The parts of a run that change as it trains."""

    model: nn.Module
    learner: Learner
    budget: dict[str, float]  # {"steps": n} or {"minutes": m}
    progress: Progress = field(default_factory=Progress)

    def tensors(self) -> dict[str, Tensor]:
        names: dict[Tensor, str] = {p: name for name, p in self.model.named_parameters()}
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        tensors |= {
            f"average/{name}": value for name, value in self.progress.average.weights.items()
        }
        for optimiser in self.learner.optimisers:
            for parameter, state in optimiser.state.items():
                tensors |= {
                    f"optimiser/{names[parameter]}/{key}": value for key, value in state.items()
                }
        return {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}


def _checksum(tensors: dict[str, Tensor]) -> int:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(bytes_of(tensors[name]), total)
    return total


def _seal(tensors: dict[str, Tensor], metadata: dict[str, Any]) -> int:
    """A checksum of all that `_checksum` leaves out. Early checkpoints have none."""
    layout = {name: [str(tensor.dtype), *tensor.shape] for name, tensor in tensors.items()}
    rest = {key: value for key, value in metadata.items() if key != "seal"}
    return zlib.crc32(json.dumps([layout, rest], sort_keys=True).encode())


def saved(run: Path) -> list[Path]:
    """The paths of a run's checkpoints, oldest first."""
    return sorted(run.glob(f"checkpoints/step-{'[0-9]' * 9}.safetensors"))


def step_of(path: Path) -> int:
    return int(path.stem.removeprefix("step-"))


def save(run: Path, state: State) -> None:
    """Write a checkpoint. If a value is not finite, raise FloatingPointError instead."""
    tensors = state.tensors()
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise FloatingPointError("a weight is not finite")
    metadata = {
        "format": 1,  # format 2 changed nothing in here
        "step": state.progress.step,
        "seconds": state.progress.seconds,
        "averaged": state.progress.average.count,
        "budget": state.budget,
        "scaler": state.learner.scaler.state_dict(),
        "checksum": _checksum(tensors),
    }
    path = run / "checkpoints" / f"step-{state.progress.step:09}.safetensors"
    metadata["seal"] = _seal(tensors, metadata)
    before_writing()
    path.parent.mkdir(exist_ok=True)
    write_tensors(path, tensors, {"state": json.dumps(metadata)})
    earlier = [other for other in saved(run) if other < path]
    for other in saved(run):  # a later one is one that could not be read
        if other != path and other not in earlier[-1:]:
            _discard(other)


def _discard(path: Path) -> None:
    """Empty a checkpoint and delete it. Google Drive's Trash would otherwise keep its size."""
    if not path.is_symlink() and path.stat().st_nlink == 1:  # else somebody's backup shares it
        with suppress(PermissionError):
            os.truncate(path, 0)
    path.unlink()


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safetensors.safe_open(path, "pt") as file:
        metadata = json.loads((file.metadata() or {})["state"])
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    seal = _seal(tensors, metadata)
    if metadata["checksum"] != _checksum(tensors) or metadata.get("seal", seal) != seal:
        raise ValueError("its checksum is wrong")
    return tensors, metadata


def _check(path: Path, state: State, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
    """Raise ValueError unless this is the step in the file's name, of the model in `state`."""
    if (
        metadata["step"] != step_of(path)
        or {"seconds", "averaged", "budget", "scaler"} - metadata.keys()
    ):
        raise ValueError("its step or its description is wrong")
    shapes = {name: weight.shape for name, weight in state.model.state_dict().items()}
    parts = ["model", "average"] if metadata["averaged"] else ["model"]
    wanted = {f"{part}/{name}": shape for part in parts for name, shape in shapes.items()}
    for name, tensor in tensors.items():
        part, *place = name.split("/")
        if part == "optimiser" and place[0] in shapes and place[-1] in _OPTIMISER_STATE:
            stacked = tensor.shape[:1] if place[-1] == "momentum" else torch.Size()  # by Muon
            wanted[name] = torch.Size() if place[-1] == "step" else stacked + shapes[place[0]]
        if wanted.pop(name, None) != tensor.shape:
            raise ValueError(f"it holds a tensor {name}, which this run has no place for")
    if wanted:
        raise ValueError(f"it lacks {min(wanted)}")


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): value
        for name, value in tensors.items()
        if name.startswith(prefix)
    }


def _apply(state: State, tensors: dict[str, Tensor], metadata: dict[str, Any]) -> None:
    state.model.load_state_dict(_under("model/", tensors))
    names = {parameter: name for name, parameter in state.model.named_parameters()}
    for optimiser in state.learner.optimisers:
        parameters = [p for group in optimiser.param_groups for p in group["params"]]
        learnt = {i: names[p] for i, p in enumerate(parameters) if p in names}
        found = {i: _under(f"optimiser/{name}/", tensors) for i, name in learnt.items()}
        optimiser.load_state_dict(
            optimiser.state_dict() | {"state": {i: s for i, s in found.items() if s}}
        )
    if metadata["scaler"]:
        state.learner.scaler.load_state_dict(metadata["scaler"])
    mean = {
        name: value.to(state.learner.device) for name, value in _under("average/", tensors).items()
    }
    # Under another budget, the checkpoints to average lie elsewhere.
    average = (
        Average(metadata["averaged"], mean) if metadata["budget"] == state.budget else Average()
    )
    state.progress = Progress(metadata["step"], metadata["seconds"], average)


def restore(run: Path, state: State) -> dict[str, float] | None:
    """Load the newest whole checkpoint, if any, and return the budget it was made under."""
    paths = saved(run)
    for path in reversed(paths):
        try:
            tensors, metadata = _read(path)
            check_format(metadata, path)  # `run.json` has refused a later format: this is damage
            _check(path, state, tensors, metadata)
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            note(f"{path} is damaged or cut off ({error}), so it is passed over")
            continue
        _apply(state, tensors, metadata)
        return dict(metadata["budget"])
    if paths:
        raise InputError(
            f"no checkpoint in {run} can be read. To go on from its last saved weights, "
            f"train with --init {run} and another --out"
        )
    return None
