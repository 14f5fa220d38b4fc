"""Building a model from sizes that came from outside, and wrapping errors in a user's class."""

import contextlib
import random
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernConfig, ModernTransformer
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import BOS, EOS
from ..system.device import is_out_of_memory

_LAYER_BYTES = 50_000  # the Python objects of one layer, however narrow
_LIBRARIES = (str(Path(__file__).parents[2]), str(Path(torch.__file__).parent), contextlib.__file__)


class SkipInitialisation(TorchFunctionMode):
    """Build modules without drawing their first weights, for weights that are about to be loaded.

    On the meta device, drawing them would import PyTorch's compiler: seconds, and 100 MB.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in (nn.init.normal_, nn.init.uniform_, nn.init.kaiming_uniform_):
            return args[0] if args else kwargs["tensor"]
        if func is torch.randn:
            return torch.empty(*args)
        if func in (torch.Tensor.mul, torch.Tensor.div) and args[0].is_meta:
            return args[0]
        return func(*args, **kwargs or {})


def count_weights(config: ModelConfig) -> int:
    """How many numbers the model would learn, without making it."""
    d, (d_k, d_v) = config.d_model, config.head_sizes()
    modern = isinstance(config, ModernConfig) and config
    norm, inputs = d if modern and modern.rms_norm else 2 * d, 2 if modern and modern.gated else 1
    attention = (d + 1) * config.heads * (2 * d_k + d_v) + (config.heads * d_v + 1) * d + norm
    feed_forward = inputs * (d + 1) * config.d_ff + (config.d_ff + 1) * d + norm
    return (
        (config.vocab_size + config.positions * config.learned_positions) * d
        + 2 * norm * config.pre_norm
        + config.encoder_layers * (attention + feed_forward)
        + config.decoder_layers * (2 * attention + feed_forward)
    )


def check_fits(config: ModelConfig, what: str, copies: int = 1) -> None:
    """Refuse sizes whose weights, held `copies` times, exceed all of this machine's memory."""
    sinusoids = 32 * config.positions * config.d_model  # worked out in float64, with temporaries
    layers = _LAYER_BYTES * (config.encoder_layers + config.decoder_layers)
    needed = 4 * copies * count_weights(config) + sinusoids + layers
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"{what} does not fit in memory: its layers, d_model, d_ff, heads and positions need "
            f"{needed / 1e9:,.0f} GB, and this machine has {memory / 1e9:,.0f}"
        )


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the process's generators for the CPU, and put them back afterwards."""
    python, numpy = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def wrap_errors(name: str, doing: str) -> Iterator[None]:
    """Turn an exception in a user's class into a message that names its line."""
    try:
        yield
    except Exception as error:  # the user's own code, which may fail in any way
        if isinstance(error, InputError) or is_out_of_memory(error):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        own = [f for f in frames if not f.filename.startswith((*_LIBRARIES, "<frozen"))]
        place = f" in {own[-1].name}, at `{own[-1].line}`" if own and own[-1].line else ""
        raise InputError(
            f"{name} raised {type(error).__name__} while {doing}{place}: {error}"
        ) from error


def wrap_user_errors(model: Transformer, doing: str) -> AbstractContextManager[None]:
    """`wrap_errors`, if the model's class is the user's."""
    ours = type(model).__module__.startswith("annotated_transformer.")
    return contextlib.nullcontext() if ours else wrap_errors(type(model).__name__, doing)


def class_for(config: ModelConfig, kind: type[Transformer] = Transformer) -> type[Transformer]:
    """The class to build. As a `kind`, `Transformer` stands for either of the book's two."""
    if isinstance(config, ModernConfig) == issubclass(kind, ModernTransformer):
        return kind
    if issubclass(kind, ModernTransformer):
        raise InputError(f"{kind.__name__} is for rms_norm, rotary and gated: switch one on")
    if kind is not Transformer:
        raise InputError(
            f"{kind.__name__} would ignore rms_norm, rotary and gated: switch them off, or make "
            "it a subclass of ModernTransformer"
        )
    return ModernTransformer


def build(config: ModelConfig, seed: int = 0, kind: type[Transformer] = Transformer) -> Transformer:
    """A new model, whose first weights depend on `seed` alone."""
    with seeded(seed), wrap_errors(kind.__name__, "being built from a ModelConfig alone"):
        return class_for(config, kind)(config)


def longest_input(config: ModelConfig, wanted: int) -> int:
    """`wanted` tokens, or fewer if the model has learned positions for fewer."""
    return min(wanted, config.positions) if config.learned_positions else wanted


def random_ids(config: ModelConfig, rows: int, length: int) -> tuple[Tensor, Tensor]:
    """Sources and targets, no longer than any learned positions. They use the process's seed."""
    source, target = torch.randint(4, config.vocab_size, (2, rows, longest_input(config, length)))
    source[:, -1], target[:, 0] = EOS, BOS
    return source, target


def noise(name: str, like: Tensor) -> Tensor:
    """Fixed pseudo-random values for a weight, the same on any machine and in any release."""
    drawn = np.random.RandomState(zlib.crc32(name.encode())).standard_normal(10_007)
    scale = like.size(-1) ** -0.5 if like.dim() > 1 else 0.1
    return torch.from_numpy(np.resize((scale * drawn).astype("float32"), like.shape))


def check_finite(model: nn.Module, what: object) -> None:
    for name, weight in model.named_parameters():
        if not weight.isfinite().all():
            raise InputError(f"{what} is damaged: {name} holds a value that is not a finite number")
