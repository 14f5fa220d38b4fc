"""`train`: check the arguments, lock the folder, prepare the data, and train."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from annotated_transformer.errors import InputError, TrainingError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from .. import model_folder
from ..architecture import building, identity
from ..corpus import languages
from ..corpus.pairs import Corpus, ReadOptions
from ..corpus.read import Data, items_of
from ..search import search
from ..settings import Preset, checked, flatten, resolve
from ..system.console import SCREEN, in_notebook, note
from ..system.device import is_out_of_memory, resolve_device, resolve_precision, tune_cpu
from ..system.extras import require
from ..system.files import setting, user_path, writing_to
from ..translator import Translator
from ..views.dashboard import Dashboard, interruption
from . import prepare, process_group, run_folder, trial
from .finetuning import open_initial_model
from .trainer import Trainer


def _length(steps: int | None, epochs: int | None, minutes: float | None) -> dict[str, float]:
    given = {"steps": steps, "epochs": epochs, "minutes": minutes}
    length = {
        k: checked(k, v, float if k == "minutes" else int)
        for k, v in given.items()
        if v is not None
    }
    if len(length) > 1:
        raise InputError(f"give one of steps, epochs and minutes, not {' and '.join(length)}")
    return length


def _budget(
    length: dict[str, float], preset: Preset, steps_per_epoch: int, tuning: bool
) -> dict[str, float]:
    if "epochs" in length:
        return {"steps": length["epochs"] * steps_per_epoch}
    if tuning:
        return length or {"steps": max(200, 5 * steps_per_epoch)}
    return length or {"steps": max(preset.steps, preset.epochs * steps_per_epoch)}


def _validation_set(out: Path, corpus: Corpus, valid: Data | None) -> Corpus | None:
    if valid is None:
        own = corpus.valid
        return own() if own else None
    options = ReadOptions(corpus.source_lang, corpus.target_lang)
    found = run_folder.open_data(out, "valid", items_of(valid), options)
    languages.check_same("the training data", corpus, found.name, found)
    return found


def _check_fits(config: ModelConfig, device: torch.device) -> None:
    # Beside the weights there are their gradients and at least one average of those.
    building.check_fits(config, "the model", copies=1 if device.type == "cuda" else 3)


def _run_folder(out: object) -> Path:
    path = user_path(out, "out")
    if re.search("[\ud800-\udfff]", str(path)):  # safetensors could not open its checkpoints
        raise InputError(f"{path}: this name is not valid UTF-8. Choose another --out")
    return path


def _random_state_kept(device: torch.device) -> AbstractContextManager[None]:
    """Restore the device's random state afterwards, since each step seeds it for dropout."""
    if device.type == "cpu":
        return torch.random.fork_rng([])
    return torch.random.fork_rng([device], device_type=device.type)


def _build(
    kind: type[Transformer],
    config: ModelConfig,
    start: model_folder.StoredModel | None,
    seed: int,
    device: torch.device,
) -> Transformer:
    _check_fits(config, device)
    try:
        model = building.build(config, seed, kind)
        if start:
            model.load_state_dict(start.model.state_dict())
        return model.to(device)
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise InputError(
                "the model does not fit in memory: lower d_model, d_ff or layers"
            ) from error
        raise


@contextmanager
def _dashboard() -> Iterator[Dashboard | None]:
    """In a notebook, send the run's output to one dashboard, and show a stop as one line."""
    if not in_notebook():
        yield None
        return
    try:
        with closing(Dashboard()) as dashboard, setting(SCREEN, dashboard):
            yield dashboard
    except KeyboardInterrupt as error:
        advice = str(error) or "Stopped. Run this cell again to go on from the last save."
        raise interruption(advice) from None


def train(
    corpus: Data,
    out: str | os.PathLike[str],
    preset: str = "quick",
    *,
    valid: Data | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 1,
    device: str | torch.device = "auto",
    settings: Mapping[str, Any] | None = None,
    init: str | os.PathLike[str] | Translator | None = None,
    tensorboard: bool = False,
    sample: str | None = None,
    architecture: type[Transformer] | None = None,
) -> Translator:
    """Train a translator in the folder `out`. The same call resumes a run that was stopped.

    Args:
        corpus: A `Corpus`, or what `read_corpus` takes.
        out: A new or empty folder, or that of the same run. It becomes a model folder.
        preset: `"quick"`, `"best"`, `"gpu"`, or the paper's `"base"` and `"big"`.
        valid: Pairs to validate on. The default is a named data set's own; failing that, some
            sources are held out of `corpus`.
        steps: Train for this many updates. Give at most one of `steps`, `epochs` and `minutes`.
        epochs: Train for this many passes over the corpus.
        minutes: Train for this long, summed over all resumptions.
        seed: It decides the first weights, the order of the data, and dropout.
        device: `"auto"`, `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        settings: Changes to the preset, such as `{"heads": 2}`.
        init: A model to fine-tune, as a folder, a name or a `Translator`, which is not changed.
            Its sizes and its vocabulary are kept.
        tensorboard: Also write the metrics to `out/tensorboard`.
        sample: In a notebook, the sentence whose translation is shown as the run goes. The
            default is the first of the validation set.
        architecture: Your own subclass of `Transformer`, which is built from a `ModelConfig`
            alone. It must pass `check_model`.

    Raises:
        InputError: An argument, the data or the folder cannot be used.
        TrainingError: The run could not go on, or its folder does not open as the model that was
            trained. The message says what is intact.
        KeyboardInterrupt: The run was stopped. It has been saved, unless stopped twice.
    """
    tune_cpu()
    out, length = _run_folder(out), _length(steps, epochs, minutes)
    seed = checked("seed", seed, int, (lambda x: 0 <= x < 2**63, "from 0 to 2^63 - 1"))
    inherited = type(init.model) if isinstance(init, Translator) else None
    kind = identity.checked(inherited if architecture is None else architecture)
    initial = None if init is None else open_initial_model(init, out, kind)
    start = initial.stored if initial else None
    values = run_folder.preset_for(out, preset)
    config, recipe = resolve(values, settings or {}, start.model.config if start else None)
    chosen = resolve_device(device)
    dtype = resolve_precision(recipe.precision, chosen)
    _check_fits(replace(config, vocab_size=1), chosen)  # the text decides the vocabulary's size
    search.check_penalty(recipe.length_penalty)
    if tensorboard:
        require("tensorboard", "tensorboard", "--tensorboard")
    if sample is not None and not (isinstance(sample, str) and 0 < len(sample.strip()) <= 200):
        raise InputError(f"sample is one sentence of at most 200 characters, not {sample!r:.60}")

    with _dashboard() as dashboard, ExitStack() as stack:
        stack.enter_context(_random_state_kept(chosen))
        own, dtype = trial.try_class(kind, config, recipe, chosen, dtype)
        options = ReadOptions(start.source_lang, start.target_lang) if start else ReadOptions()
        pairs = run_folder.open_data(out, "data", items_of(corpus), options)
        langs = [
            pairs.source_lang or (start.source_lang if start else None),
            pairs.target_lang or (start.target_lang if start else None),
        ]
        processes = stack.enter_context(process_group.join(chosen))
        if processes.is_main:
            valid_pairs = _validation_set(out, pairs, valid)
            if not (out / run_folder.RUN).exists():
                len(pairs), valid_pairs and len(valid_pairs)  # bad data leaves no folder behind
            stack.enter_context(run_folder.lock_folder(out))
            description = {
                **identity.to_json(own),
                "preset": preset,
                "preset_values": asdict(values),
                "settings": flatten(config, recipe),
                "seed": seed,
                "init": initial and initial.digest,
                "languages": langs,
            }
            with writing_to(out, TrainingError):
                run_folder.register(out, description, pairs, valid_pairs)
                if not prepare.is_prepared(out):
                    subwords = start.subwords if start else None
                    if run_folder.has_begun(out):
                        subwords = model_folder.load_subwords(out)
                    limit = building.longest_input(config, recipe.max_length)
                    sizes = config.vocab_size, limit, recipe.augment
                    known = start.profile if start else None
                    prepare.prepare(out, pairs, valid_pairs, subwords, *sizes, known)
        processes.wait_for_data()

        data = prepare.open_prepared(out)
        note("\n".join(data.report))
        model = _build(kind, replace(config, vocab_size=len(data.subwords)), start, seed, chosen)
        stored = model_folder.StoredModel(
            model, data.subwords, langs[0], langs[1], recipe.beam_size, recipe.length_penalty
        )
        stored.card = initial.card if initial else None
        stored.profile = run_folder.profile_so_far(out) or data.profile
        stored.length_ratio = max(
            search.length_ratio(data.pairs), start.length_ratio if start else 1
        )
        if own:
            trial.check_lengths(stored, data)
        steps_per_epoch = len(data.pairs.epoch(recipe.batch_tokens, seed, 0))
        budget = _budget(length, values, steps_per_epoch, start is not None)
        if sample:
            search.encode(stored, sample, "sample")  # refuse it now, not some steps later
        parts = out, stored, data, recipe, budget, steps_per_epoch, seed, dtype, processes
        Trainer(*parts, tensorboard, dashboard, sample).run()
    return Translator.load(out, device=chosen, architecture=kind)
