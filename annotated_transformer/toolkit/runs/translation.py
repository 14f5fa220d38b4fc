"""Training a translator: its model, its data and its folder."""

import copy
import os
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from annotated_transformer.data.batches import Pairs
from annotated_transformer.errors import InputError, TrainingError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernConfig
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.lora import merge_lora
from annotated_transformer.training.scale import Learner
from .. import model_folder
from ..architecture import building, identity
from ..corpus import languages
from ..corpus.pairs import Corpus, ReadOptions
from ..corpus.read import Data, items_of
from ..families import family_of
from ..hub.t5_import import ImportedT5
from ..search import search
from ..settings import Preset, Recipe, flatten, parse, resolve, tuning_preset
from ..system.console import note
from ..system.device import is_out_of_memory, resolve_precision
from ..system.files import writing_to
from ..translator import Translator
from ..views.dashboard import Dashboard
from . import prepare, process_group, run_folder, trial
from .finetuning import open_initial_model, ready_to_train
from .learner import choose_micro_tokens, make_learner
from .task import Request
from .trainer import Trainer
from .validation import Validator


@dataclass
class Translation:
    """It meets `task.Task`."""

    stored: model_folder.StoredModel
    data: prepare.Prepared
    recipe: Recipe
    dtype: torch.dtype
    kind: type[Transformer]

    def __post_init__(self) -> None:
        self.model, self.d_model = self.stored.model, self.stored.model.config.d_model
        at_once = 8192 if self.model.embedding.weight.is_cuda else 2048
        tokens = min(self.recipe.micro_tokens or at_once, at_once)
        self.validator = Validator(self.stored, self.data.valid, self.dtype, tokens)

    @property
    def examples(self) -> Pairs:
        return self.data.pairs

    def learner(self) -> Learner:
        return make_learner(self.model, self.recipe, self.dtype)

    def micro_tokens(self, processes: int) -> int:
        return choose_micro_tokens(self.model, self.recipe, self.dtype, processes)

    def validate(self) -> dict[str, float]:
        return self.validator()

    def show_sample(self, dashboard: Dashboard, text: str | None) -> None:
        dashboard.follow(text or self.data.valid[0][0][:200], self.validator.translate)

    def save(self, folder: Path) -> None:
        model = merge_lora(self.model) if self.recipe.lora else self.model
        model_folder.save(replace(self.stored, model=model), folder)

    def mismatch(self, folder: Path) -> str | None:
        pairs = self.validator.pairs
        ordered = pairs.lengths.argsort()
        batch = pairs.batch(ordered[np.linspace(0, len(ordered) - 1, 4).astype(int)])
        reopened = model_folder.load(folder, self.kind).model
        return identity.mismatch(self.model, reopened, batch.source, batch.target)

    def opener(self, folder: Path) -> str:
        kind = "" if self.kind is Transformer else f", architecture={self.kind.__name__}"
        return f"Translator.load({str(folder)!r}{kind})"


def _validation_set(out: Path, corpus: Corpus, valid: Data | None) -> Corpus | None:
    if valid is None:
        own = corpus.valid
        return own() if own else None
    options = ReadOptions(corpus.source_lang, corpus.target_lang)
    found = run_folder.open_data(out, "valid", items_of(valid), options)
    languages.check_same("the training data", corpus, found.name, found)
    return found


def _check_fits(config: ModelConfig, device: torch.device, recipe: Recipe) -> None:
    # Beside the weights there are their gradients and at least one average of those.
    copies = 1 if device.type == "cuda" else 2 if recipe.lora else 3
    building.check_fits(config, "the model", copies)


def _build(
    kind: type[Transformer],
    config: ModelConfig,
    start: model_folder.StoredModel | None,
    recipe: Recipe,
    request: Request,
) -> Transformer:
    _check_fits(config, request.device, recipe)
    model: Transformer
    try:
        if start and isinstance(start.model, ImportedT5):
            model = ready_to_train(copy.deepcopy(start.model).float(), config.dropout)
        else:
            model = building.build(config, request.seed, kind)
            if start:
                model.load_state_dict(start.model.state_dict())
        return ready_to_train(model, None, recipe.lora, request.seed).to(request.device)
    except (RuntimeError, MemoryError) as error:
        if is_out_of_memory(error):
            raise InputError(
                "the model does not fit in memory: lower d_model, d_ff or layers"
            ) from error
        raise


def _preset(request: Request, start: model_folder.StoredModel | None) -> Preset:
    lora = parse(request.settings).get("lora")
    if not start or not (lora or isinstance(start.model, ImportedT5)):
        return run_folder.preset_for(request.out, request.preset)
    tuning = tuning_preset(start.model.config.d_model, bool(lora))
    own = {"beam_size": start.beam_size, "length_penalty": start.length_penalty}
    if isinstance(start.model, ImportedT5):  # its weights are large, and learnt without smoothing
        own |= {"lr": 4 * tuning.settings["lr"], "label_smoothing": 0}
    tuning = replace(tuning, settings=tuning.settings | own | {"batch_tokens": 2048})
    return run_folder.preset_for(request.out, request.preset, tuning)


def train_translator(
    request: Request,
    corpus: Data,
    valid: Data | None,
    init: str | os.PathLike[str] | Translator | None,
    architecture: type[Transformer] | None,
    dashboard: Dashboard | None,
) -> Translator:
    out, seed, device = request.out, request.seed, request.device
    inherited = init.model if isinstance(init, Translator) else None
    if architecture is None and inherited and not isinstance(inherited, ImportedT5):
        architecture = type(inherited)
    kind = identity.checked(architecture)
    initial = None if init is None else open_initial_model(init, out, kind, corpus)
    start = initial.stored if initial else None
    preset = _preset(request, start)
    config, recipe = resolve(preset, request.settings, start.model.config if start else None)
    dtype, t5 = resolve_precision(recipe.precision, device), False
    if start and (t5 := isinstance(start.model, ImportedT5)) and recipe.augment:
        raise InputError("augment teaches placeholders that a T5's vocabulary lacks: leave it out")
    if start and dtype == torch.float16 and not (family := family_of(start.model)).fits_float16:
        if recipe.precision != "auto":
            raise InputError(f"{family.name} can overflow float16: use float32 or bfloat16")
        dtype = torch.float32
    if recipe.lora and kind is not Transformer:
        raise InputError(f"lora is for the book's layers, and {kind.__name__} may have others")
    _check_fits(replace(config, vocab_size=1), device, recipe)  # the text decides that size
    search.check_penalty(recipe.length_penalty)

    with ExitStack() as stack:
        own, dtype = trial.try_class(kind, config, recipe, device, dtype)
        options = ReadOptions(start.source_lang, start.target_lang) if start else ReadOptions()
        pairs = run_folder.open_data(out, "data", items_of(corpus), options)
        langs = [
            pairs.source_lang or (start.source_lang if start else None),
            pairs.target_lang or (start.target_lang if start else None),
        ]
        processes = stack.enter_context(process_group.join(device))
        if processes.is_main:
            valid_pairs = _validation_set(out, pairs, valid)
            if not (out / run_folder.RUN).exists():
                len(pairs), valid_pairs and len(valid_pairs)  # bad data leaves no folder behind
            stack.enter_context(run_folder.lock_folder(out))
            description = {
                **identity.to_json(own),
                **({"format": 4} if preset.tuning or isinstance(config, ModernConfig) else {}),
                "preset": request.preset,
                "preset_values": asdict(preset),
                "settings": flatten(config, recipe),
                "seed": seed,
                "init": initial and initial.digest,
                "languages": langs,
                "data": run_folder.identify(out, "data", pairs),
                "valid": run_folder.identify(out, "valid", valid_pairs),
            }
            with writing_to(out, TrainingError):
                run_folder.register(out, description)
                if not prepare.is_prepared(out):
                    subwords = start.subwords if start else None
                    if run_folder.has_begun(out) and not t5:
                        subwords = model_folder.load_subwords(out)
                    limit = building.longest_input(config, recipe.max_length)
                    sizes = config.vocab_size, limit, recipe.augment
                    known = start.profile if start else None
                    prepare.prepare(out, pairs, valid_pairs, subwords, *sizes, known)
        processes.wait_for_data()

        data = prepare.open_prepared(out, start.subwords if start and t5 else None)
        note("\n".join(data.report))
        model = _build(kind, replace(config, vocab_size=len(data.subwords)), start, recipe, request)
        stored = model_folder.StoredModel(
            model, data.subwords, langs[0], langs[1], recipe.beam_size, recipe.length_penalty
        )
        stored.card = initial.card if initial else None
        # A T5 has seen far more than this corpus, which so says nothing of what it knows.
        profile = start.profile if start and t5 else data.profile
        stored.profile = run_folder.profile_so_far(out) or profile
        stored.length_ratio = max(
            search.length_ratio(data.pairs), start.length_ratio if start else 1
        )
        if own:
            trial.check_lengths(stored, data)
        if request.sample:
            search.encode(stored, request.sample, "sample")  # refuse it now, not some steps later
        if start and not preset.tuning:
            preset = replace(preset, steps=200, epochs=5)
        task = Translation(stored, data, recipe, dtype, kind)
        Trainer(task, request, preset, processes, dashboard).run()
    return Translator.load(out, device=device, architecture=kind)
