"""Fitting a model to its device: which speed-ups it gets, and how many tokens go in at once."""

import math

import torch
from torch import Tensor, nn

from annotated_transformer.model.dropout import use_thrifty_dropout
from annotated_transformer.model.linear import use_onednn
from annotated_transformer.model.transformer import Transformer, is_plain
from annotated_transformer.today.gpt2 import LanguageModel
from annotated_transformer.today.t5 import T5
from annotated_transformer.training.language import adamw
from annotated_transformer.training.launches import CastOnce, use_joined_projections
from annotated_transformer.training.learning import BOS, Batch, make_batch, paper_adam
from annotated_transformer.training.muon import muon_and_adam
from annotated_transformer.training.precision import use_narrow_stream
from annotated_transformer.training.scale import Learner, Objective
from ..architecture import attributes
from ..hub.t5_import import ImportedT5
from ..settings import Recipe


class _T5Objective(Objective):
    model: T5

    def table(self) -> Tensor:
        return self.model.output.weight


def objective_for(model: Transformer, smoothing: float, r_drop: float = 0.0) -> Objective:
    return (_T5Objective if isinstance(model, ImportedT5) else Objective)(model, smoothing, r_drop)


def make_optimisers(
    model: nn.Module, recipe: Recipe, dtype: torch.dtype, device_type: str
) -> list[torch.optim.Optimizer]:
    fused = device_type in ("cpu", "cuda") or None
    if recipe.optimizer == "adam":
        return [paper_adam(model.parameters(), fused)]
    if recipe.optimizer == "adamw":
        return [adamw(model, recipe.weight_decay, fused)]
    inner = torch.bfloat16 if dtype == torch.bfloat16 else torch.float32  # float16 is too narrow
    if not isinstance(model, LanguageModel):
        return muon_and_adam(model, recipe.weight_decay, inner, fused, recipe.muon_rounds)
    tables = nn.ModuleList(part for part in model.children() if part is not model.stack)
    in_layers = muon_and_adam(model.stack, recipe.weight_decay, inner, fused, recipe.muon_rounds)
    of_tables = adamw(tables, recipe.weight_decay, fused)
    # A token that the text lacks has a tiny gradient, always the same way. With the usual ε, Adam
    # makes full steps of it, and the row runs off, until meeting that token costs tens of nats.
    of_tables.param_groups[0]["eps"] = 1e-5
    return [*in_layers, of_tables]


def make_learner(
    model: Transformer, recipe: Recipe, dtype: torch.dtype, device_type: str | None = None
) -> Learner:
    """Fit `model` with the speed-ups for its device, and give it its loss and its optimisers."""
    device_type = device_type or model.embedding.weight.device.type
    objective: nn.Module = objective_for(model, recipe.label_smoothing, recipe.r_drop)
    plain = all(map(is_plain, model.modules()))
    if device_type == "cpu":
        if dtype == torch.float32:
            use_onednn(model)
        # A list or a lambda of the user's would go on pointing at the dropout that was replaced.
        if not any(
            isinstance(value, nn.Dropout) for value in attributes.unsaved_attributes(model).values()
        ):
            use_thrifty_dropout(model)
        use_narrow_stream(model)  # CUDA's autocast widens the output of every LayerNorm again
    if device_type == "cuda" and plain:
        use_joined_projections(model)
        objective = objective if dtype == torch.float32 else CastOnce(objective)
    optimisers = make_optimisers(model, recipe, dtype, device_type)
    return Learner(objective, optimisers, dtype, idle_weights=not plain, clip=recipe.clip)


def bytes_per_token(model: Transformer, recipe: Recipe, dtype: torch.dtype) -> float:
    """What a forward pass keeps for the backward one, found by trying one sentence and two."""
    device, length = model.embedding.weight.device, min(32, model.config.positions)
    objective = objective_for(model.train(), recipe.label_smoothing, recipe.r_drop)

    def kept(sentences: int) -> int:
        held: dict[int, torch.UntypedStorage] = {}

        def note(tensor: Tensor) -> None:  # nothing is handed back: there is no backward pass
            held[id(tensor.untyped_storage())] = tensor.untyped_storage()

        ids = torch.full((sentences, length), BOS)
        batch = make_batch(ids, ids)
        with (
            torch.autograd.graph.saved_tensors_hooks(note, lambda nothing: nothing),
            torch.autocast(device.type, dtype, enabled=dtype != torch.float32),
        ):
            objective(Batch(*(tensor.to(device) for tensor in batch)))
        return sum(storage.nbytes() for storage in held.values())

    return (kept(2) - kept(1)) / length


def tokens_that_fit(model: Transformer, recipe: Recipe, dtype: torch.dtype, free: float) -> int:
    """How many tokens a pass may hold, on a GPU with `free` bytes beside the weights."""
    # In float32: gradients, the optimiser's two averages, the checkpoints' average, and copies.
    state = 7 * 4 * sum(weight.numel() for weight in model.parameters())
    logits = 3 * 4 * 4096 * model.config.vocab_size  # one chunk, and its temporaries
    # The rest is for the backward pass, and for the gaps that batches of many shapes leave.
    return max(512, int(0.6 * (free - state - logits) / bytes_per_token(model, recipe, dtype)))


def share_of(recipe: Recipe, processes: int) -> int:
    """The most tokens of an update that fall to one process."""
    return math.ceil(recipe.batch_tokens / processes) + recipe.max_length * (processes > 1)


def choose_micro_tokens(
    model: Transformer, recipe: Recipe, dtype: torch.dtype, processes: int = 1
) -> int:
    """The user's setting, else what the GPU holds, and never more than one process's share."""
    device, tokens = model.embedding.weight.device, recipe.micro_tokens
    if tokens is None and device.type == "cuda":
        torch.cuda.empty_cache()
        tokens = tokens_that_fit(model, recipe, dtype, torch.cuda.mem_get_info(device)[0])
    elif tokens is None:  # other devices share their memory, and gain little from a large pass
        tokens = 6250 * 512 // max(512, model.config.d_model)
    return min(tokens, share_of(recipe, processes))
