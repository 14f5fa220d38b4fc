"""Trying a user's own class before a run, as that run will train, validate and reopen it."""

from dataclasses import replace

import torch

from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.kernels import training_kernel
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import make_batch
from annotated_transformer.training.loop import Update
from ..architecture import attributes, building, check, identity
from ..model_folder import StoredModel
from ..search import search
from ..settings import Recipe
from ..system.console import note
from .learner import make_learner
from .prepare import Prepared


def _small(kind: type[Transformer], config: ModelConfig) -> Transformer:
    """Build it with a small vocabulary, and not with reopening's seed, so unsaved weights show."""
    return building.build(replace(config, vocab_size=identity.TRIAL_VOCABULARY), 1, kind)


def _rehearse(
    model: Transformer, recipe: Recipe, device: torch.device, dtype: torch.dtype
) -> Transformer:
    """Two steps with the run's speed-ups and optimisers, then a search as validation makes it."""
    doing = (
        f"running on {device} in {str(dtype).removeprefix('torch.')} (a tensor that it makes "
        "needs the device and dtype of its input, which .to(x) gives it)"
    )
    with building.seeded(0), building.wrap_errors(type(model).__name__, doing):
        batch = make_batch(*building.random_ids(model.config, 3, 8))
        learner = make_learner(model.to(device).train(), recipe, dtype)
        for step in range(2):
            learner(Update([batch], len(batch.labels), step), 1e-3)
        source, narrow = batch.source.to(device), attributes.copy_of(model).to(dtype).eval()
        limits = torch.full_like(source[:, 0], 2)
        beam_search(narrow, source, 2, limits=limits, kernel=training_kernel(device))
    return model


def try_class(
    kind: type[Transformer],
    config: ModelConfig,
    recipe: Recipe,
    device: torch.device,
    dtype: torch.dtype,
) -> tuple[identity.Identity | None, torch.dtype]:
    """The class's identity, and the precision that it can be trained in."""
    if kind is Transformer:
        return None, dtype
    model = _small(kind, config)
    check.check_at_length(model, min(max(recipe.max_length, check.LONG), search.MAX_TOKENS))
    identity.check_rebuilds(model)
    try:
        trained = _rehearse(model, recipe, device, dtype)
    except InputError as error:
        if recipe.precision != "auto" or dtype == torch.float32:
            raise
        trained, dtype = (
            _rehearse(_small(kind, config), recipe, device, torch.float32),
            torch.float32,
        )
        note(f"Training in float32, since {error}")
    identity.check_rebuilds(trained.cpu())
    return identity.identify(kind, config), dtype


def check_lengths(stored: StoredModel, data: Prepared) -> None:
    """Refuse a class that cannot take the longest pair, or all that validation may write."""
    model, sides = stored.model, (data.pairs.source, data.pairs.target)
    valid = [stored.subwords.encode(side) for side in zip(*data.valid, strict=True)]
    source, target = (
        max(int(side.lengths.max()), *map(len, ids)) for side, ids in zip(sides, valid, strict=True)
    )
    target = max(target, int(search.limits(stored, torch.tensor([max(valid[0], key=len)]))))
    doing = (
        f"reading {source} tokens and writing {target}, as this run may need to ({check.TOO_SHORT})"
    )
    with torch.no_grad(), building.seeded(0), building.wrap_errors(type(model).__name__, doing):
        trial = _small(type(model), model.config).eval()
        sources, targets = building.random_ids(trial.config, 1, max(source, target))
        trial(sources[:, -source:], targets[:, :target])
