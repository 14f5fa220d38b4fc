"""The families of model that can translate: those trained here, and an imported T5.

A new family is a subclass of `Transformer` that meets `Family`, as `hub/t5_import.py` has one.
Name it in `family_of`, and give `model_folder.load` a reader for what its `description` writes.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Protocol

from torch import Tensor

from annotated_transformer.data.subwords import Subwords
from annotated_transformer.model.modern import ModernConfig
from annotated_transformer.model.transformer import Transformer
from .architecture import identity
from .hub.t5_import import ImportedT5


class Family(Protocol):
    """What the toolkit needs to know of a model, beyond the methods of `Transformer`."""

    name: str  # for messages
    vocabulary: type[Subwords]
    prefix: Sequence[int]  # ids that it puts before every source
    search_cost: int  # the memory of a token in search, where the paper's model takes 1
    fits_float16: bool
    uses_kernel: bool  # whether all its attention goes through the kernel that it is given
    rebuilt_from_sizes: bool  # whether its class and its `ModelConfig` are all that it needs
    exportable: bool

    def description(self) -> dict[str, Any]:
        """Its part of `model.json`, with the format's version."""

    def weights(self) -> dict[str, Tensor]:
        """What goes into `weights.safetensors`."""


class _Trained:
    """The paper's model, or a user's subclass of it."""

    vocabulary, search_cost = Subwords, 1
    prefix: Sequence[int] = ()
    fits_float16 = uses_kernel = rebuilt_from_sizes = True

    def __init__(self, model: Transformer) -> None:
        self.model, self.exportable = model, identity.checked(type(model)) is Transformer
        own = f"a model with its own architecture, {type(model).__name__},"
        self.name = "the paper's model" if self.exportable else own

    def description(self) -> dict[str, Any]:
        own = identity.identify(identity.checked(type(self.model)), config := self.model.config)
        later = {"format": 4} if isinstance(config, ModernConfig) else {}
        return identity.to_json(own) | later | {"model": asdict(config)}

    def weights(self) -> dict[str, Tensor]:
        return self.model.state_dict()


def family_of(model: Transformer) -> Family:
    return model if isinstance(model, ImportedT5) else _Trained(model)
