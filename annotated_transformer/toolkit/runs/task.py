"""What `Trainer` needs of a task, and the arguments of `train` that every task takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn

from annotated_transformer.data.batches import Examples
from annotated_transformer.training.lora import LoRA
from annotated_transformer.training.scale import Learner
from ..settings import Recipe
from ..views.dashboard import Dashboard


@dataclass(frozen=True)
class Request:
    """The arguments of `train`, checked as far as they can be without knowing the task."""

    out: Path
    preset: str
    length: dict[str, float]  # steps, epochs or minutes; empty for the preset's own
    seed: int
    device: torch.device
    settings: Mapping[str, Any]
    tensorboard: bool
    sample: str | None


class Task(Protocol):
    """A model with its data: a translator, or a language model."""

    @property
    def model(self) -> nn.Module: ...

    @property
    def examples(self) -> Examples: ...

    @property
    def recipe(self) -> Recipe: ...

    @property
    def d_model(self) -> int: ...

    def learner(self) -> Learner: ...

    def micro_tokens(self, processes: int) -> int:
        """How many tokens a pass may hold."""

    def validate(self) -> dict[str, float]:
        """`valid_loss`, and `valid_bleu` or `valid_bits`."""

    def show_sample(self, dashboard: Dashboard, text: str | None) -> None: ...

    def save(self, folder: Path) -> None: ...

    def mismatch(self, folder: Path) -> str | None:
        """Open the folder as a user would. If that gives another model, say how it differs."""

    def opener(self, folder: Path) -> str:
        """The Python that opens the folder."""


class Adapters(nn.Module):
    """A model whose state is its adapters alone, so that checkpoints leave out what is frozen."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        adapters = [module for module in model.modules() if isinstance(module, LoRA)]
        self.a = nn.ModuleList(adapter.a for adapter in adapters)
        self.b = nn.ModuleList(adapter.b for adapter in adapters)
        self._train_whole = model.train

    def train(self, mode: bool = True) -> "Adapters":
        self._train_whole(mode)
        return self
