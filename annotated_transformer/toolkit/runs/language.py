"""Training a language model. Its run's folder is laid out as a published model's is."""

import hashlib
import os
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
import torch
from torch import Tensor, nn

from annotated_transformer.data.batches import Examples
from annotated_transformer.errors import InputError, TrainingError
from annotated_transformer.model.dropout import use_thrifty_dropout
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.kernels import products
from annotated_transformer.model.masks import causal_mask
from annotated_transformer.today.gpt2 import LanguageModel, sampler
from annotated_transformer.training.language import (
    NextToken,
    Windows,
    batch_loss,
    causal_attention,
    initialise,
    text_loss,
)
from annotated_transformer.training.lora import merge_lora
from annotated_transformer.training.scale import Learner
from ..architecture import building
from ..corpus.texts import Texts
from ..hub import checkpoint, llama, loading, saving
from ..hub.chat import ChatTemplate
from ..hub.config import HubConfig
from ..hub.repository import CARD, CONFIG, Repository
from ..perplexity import Perplexity
from ..pretrained import Pretrained, load_pretrained
from ..settings import MODERN_KEYS, Preset, Recipe, flatten, parse, resolve, tuning_preset
from ..system.console import note
from ..system.device import resolve_precision
from ..system.files import read_json, sha256, write_bytes, write_json, writing_to
from ..views.dashboard import Dashboard
from . import process_group, run_folder, sizes, tokens
from .finetuning import card_after, ready_to_train
from .learner import make_optimisers, share_of
from .task import Request
from .trainer import Trainer

_CPU = torch.device("cpu")
_SHORT = 128  # tokens
_TRANSLATORS_ONLY = {"augment", "r_drop", "label_smoothing", "beam_size", "length_penalty"}
_TRANSLATORS_ONLY |= {"decoder_layers", "pre_norm", "learned_positions", "positions", "d_k", "d_v"}
_TRANSLATORS_ONLY |= set(MODERN_KEYS)


def _attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """On a CPU the fused kernel is slow to differentiate, and pays only by saving memory."""
    if q.is_cuda or (q.is_cpu and q.size(-2) > _SHORT):
        return causal_attention(q, k, v)
    return products(causal_mask(q.size(-2), q.device))(q, k, v)


def _blank_tokens(share: float, table: nn.Module, ids: object, vectors: Tensor) -> Tensor:
    """Word dropout: in training, the model must do without some of the tokens that it reads."""
    if not table.training:
        return vectors
    return vectors * (torch.rand(*vectors.shape[:-1], 1, device=vectors.device) > share)


def make_learner(model: LanguageModel, recipe: Recipe, dtype: torch.dtype) -> Learner:
    if (device := model.output.weight.device).type == "cpu":
        use_thrifty_dropout(model)
    optimisers = make_optimisers(model, recipe, dtype, device.type)
    return Learner(NextToken(model, _attend), optimisers, dtype, clip=recipe.clip)


def _tokens_that_fit(network: LanguageModel, lora: int, device: torch.device) -> int:
    """How many tokens a pass may hold. It raises if the weights leave room for none."""
    config, weights = network.config, sum(weight.numel() for weight in network.parameters())
    # The weights and a merged copy; or else gradients, Adam's two averages and the final average.
    state = 4 * weights * (3 if lora else 5)
    logits = 12 * (256 if device.type == "cpu" else 4096) * config.vocab_size
    in_a_layer = 14 * config.d_model + 5 * config.d_ff + 2 * config.heads * _SHORT
    per_token = 4 * config.encoder_layers * in_a_layer
    cuda = device.type == "cuda"
    free = torch.cuda.mem_get_info(device)[0] if cuda else psutil.virtual_memory().available
    if (needed := state + logits) > free:
        raise InputError(
            f"this run does not fit in memory: {weights:,} weights need {needed / 1e9:.1f} GB to "
            f"train, and {free / 1e9:.1f} GB are free. Choose a smaller model"
            + ", or tune with --set lora=8"
            * (not lora)
        )
    return int(0.8 * (free - needed) / per_token)


@dataclass
class LanguageModelling:
    """It meets `task.Task`."""

    model: LanguageModel
    config: dict[str, Any]  # its `config.json`
    source: Repository  # the run's own folder
    examples: Examples
    valid: tokens.Part
    recipe: Recipe
    dtype: torch.dtype
    dropout: float
    room: int  # tokens in a pass

    def __post_init__(self) -> None:
        self.d_model, self.device = self.model.config.d_model, self.model.output.weight.device

    def learner(self) -> Learner:
        if self.dropout:
            self.model.tokens.register_forward_hook(partial(_blank_tokens, self.dropout))
        return make_learner(self.model, self.recipe, self.dtype)

    def micro_tokens(self, processes: int) -> int:
        return min(self.recipe.micro_tokens or self.room, share_of(self.recipe, processes))

    def validate(self) -> dict[str, float]:
        self.model.eval().zero_grad()
        if talks := self.valid.conversations:
            groups = talks.epoch(2048, 0, 0)
            nats = sum(batch_loss(self.model, talks.batch(rows)) for rows in groups)
            count = sum(map(talks.count_labels, groups))
        else:
            nats = text_loss(self.model, self.valid.ids, self.recipe.max_length)
            count = len(self.valid.ids) - 1
        scores = Perplexity.of(nats, count, self.valid.characters)
        return {
            "valid_loss": round(scores.loss, 4),
            "valid_bits": round(scores.bits_per_character, 4),
        }

    def show_sample(self, dashboard: Dashboard, text: str | None) -> None:
        live = Pretrained(self.model, self.source, HubConfig(self.config, CONFIG))
        if talks := self.valid.conversations:
            asked = talks.source.tokens[: talks.target.tokens.argmax()].tolist()
            message = [{"role": "user", "content": text or ""}]
            ids = live.encode_chat(message) if text else asked
        else:
            ids = live.tokenizer.encode_all([text])[0] if text else self.valid.ids[:8].tolist()

        def write(_: str) -> str:
            training = self.model.training
            self.model.eval()
            try:
                coming = live.coming(
                    ids[-self.model.config.positions :], sampler(not talks, seed=1)
                )
                return live.tokenizer.continued(ids, list(islice(coming, 40)))
            finally:
                self.model.train(training)

        dashboard.follow(text or live.tokenizer.plain(ids)[-200:], write, "Prompt", 200)

    def save(self, folder: Path) -> None:
        network = merge_lora(self.model) if self.recipe.lora else self.model
        saving.write_network(network, self.config, folder)

    @torch.no_grad()
    def mismatch(self, folder: Path) -> str | None:
        ids = torch.tensor([self.valid.ids[: min(32, self.recipe.max_length)].tolist()])
        wanted = self.model.eval()(ids.to(self.device)).cpu()
        found = load_pretrained(folder, device=_CPU).network(ids)
        if found.allclose(wanted, rtol=1e-3, atol=0.01):
            return None
        return f"the logits differ by up to {(found - wanted).abs().max():.3g}"

    def opener(self, folder: Path) -> str:
        return f"load_pretrained({str(folder)!r})"


def _new_config(config: ModelConfig, recipe: Recipe) -> dict[str, Any]:
    """The `config.json` of a Llama of these sizes."""
    if (d_k := config.head_sizes()[0]) % 2:
        raise InputError(f"d_model / heads is {d_k}, and RoPE turns pairs: make it even")
    if recipe.max_length < 2:
        raise InputError("max_length must be at least 2")
    if config.vocab_size < 257:
        raise InputError("vocab_size must be at least 257: the 256 bytes, and the end of a text")
    return {
        "model_type": "llama",
        "vocab_size": config.vocab_size,
        "num_hidden_layers": config.encoder_layers,
        "hidden_size": config.d_model,
        "intermediate_size": config.d_ff,
        "num_attention_heads": config.heads,
        "max_position_embeddings": recipe.max_length,
        "rms_norm_eps": 1e-5,
        "rope_theta": 10_000.0,
        "tie_word_embeddings": True,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }


def _outline(config: HubConfig) -> LanguageModel:
    """The network, with no memory for its weights."""
    network = loading.outline(config)
    if not isinstance(network, LanguageModel):
        raise InputError(
            f"{config.place} describes a {type(network).__name__}, and a language model starts "
            "from a GPT-2 or a Llama. A T5 is tuned on pairs"
        )
    return network


def _preset(request: Request, texts: Texts, start: LanguageModel | None) -> Preset:
    if start:
        fresh = tuning_preset(start.config.d_model, bool(parse(request.settings).get("lora")))
        length = min(start.config.positions, 2048 if texts.is_chat else 256)
        fresh = replace(fresh, settings=fresh.settings | {"max_length": length})
    else:
        minutes = request.length.get("minutes") if request.length else sizes.DEFAULT_MINUTES
        fresh = sizes.preset_for(sizes.work_in(minutes, request.device), len(texts))
    return run_folder.preset_for(request.out, request.preset, fresh)


def _prepare(
    out: Path,
    parts: tokens.Parts,
    size: int,
    source: Repository | None,
    values: dict[str, Any],
    template: ChatTemplate | None,
    max_length: int,
) -> None:
    """Give the folder its tokenizer and its config, unless it has begun, and then its ids."""
    if not run_folder.has_begun(out):
        if source:
            saving.copy_companions(source, out)
            credit = "" if source.folder else f"{source.credit()}\n\n"  # it would name a path
            if card := credit + source.card():
                write_bytes(out / CARD, card_after(card.encode()))
        else:
            note("Learning subwords")
            values["vocab_size"] = tokens.learn_tokenizer(parts[0], size, values["vocab_size"], out)
        write_json(out / CONFIG, values)
    folder = Repository(out)
    config = loading.read_config(folder)
    tokenizer = loading.open_tokenizer(folder, config, _outline(config))
    tokens.prepare(out, parts, size, tokenizer, template, max_length)


def train_language_model(
    request: Request,
    texts: Texts,
    valid: Texts | None,
    init: str | os.PathLike[str] | None,
    dashboard: Dashboard | None,
) -> Pretrained:
    out, device = request.out, request.device
    if foreign := sorted(request.settings.keys() & _TRANSLATORS_ONLY):
        raise InputError(f"{foreign[0]} is a setting of translators, and not of a language model")
    source = None if init is None else Repository(init)
    if source and source.folder and source.folder.resolve() == out.resolve():
        raise InputError(f"--init and --out are both {out}: fine-tune into another folder")
    published = source and loading.read_config(source)
    start = _outline(published) if published else None
    parts, template = tokens.hold_out(texts, valid), None
    if texts.is_chat:
        if not (source and published and start):
            raise InputError(
                f"{texts.name} holds conversations, which need a model with a chat template: add "
                "--init HuggingFaceTB/SmolLM2-135M-Instruct, or another"
            )
        template = ChatTemplate(source, loading.open_tokenizer(source, published, start))
    preset = _preset(request, texts, start)
    config, recipe = resolve(preset, request.settings, start.config if start else None)
    if start and recipe.max_length > config.positions:
        raise InputError(f"max_length can be at most {config.positions:,}, this model's context")
    dtype = resolve_precision(recipe.precision, device)
    values = dict(published.values) if published else _new_config(config, recipe)
    room = _tokens_that_fit(start or _outline(HubConfig(values, "--set")), recipe.lora, device)
    files = checkpoint.files_of(source) if source else []
    digest = hashlib.sha256("".join(map(sha256, files)).encode()).hexdigest() if source else None

    with ExitStack() as stack:
        processes = stack.enter_context(process_group.join(device))
        if processes.is_main:
            stack.enter_context(run_folder.lock_folder(out))
            description = {
                "format": 4,
                "task": "lm",
                "preset": request.preset,
                "preset_values": asdict(preset),
                "settings": flatten(config, recipe),
                "seed": request.seed,
                "init": digest,
                "languages": [None, None],
                "data": texts.identity,
                "valid": valid and valid.identity,
            }
            with writing_to(out, TrainingError):
                run_folder.register(out, description)
                if not tokens.is_prepared(out):
                    _prepare(out, parts, len(texts), source, values, template, recipe.max_length)
        processes.wait_for_data()

        train, held = (tokens.open_part(out, part) for part in ("train", "valid"))
        note(f"{'text:':11}{texts}\n{'training:':11}{train}")
        note(
            f"{'valid:':11}{held}, {f'from {valid.name}' if valid else 'held out from its middle'}"
        )
        length = min(recipe.max_length, len(train.ids) // 2)
        examples = train.conversations or Windows(train.ids, length)
        if (longest := int(examples.lengths.max()) if train.conversations else length) > room:
            raise InputError(
                f"this run does not fit in memory: there is room for {room:,} tokens at once, and "
                f"an example has {longest:,}. Lower max_length, or choose a smaller model"
            )
        if source and published and start:
            loading.fill(network := start, published, source)
        else:
            values = read_json(out / CONFIG)
            with building.seeded(request.seed):
                initialise(network := llama.build(HubConfig(values, str(out / CONFIG))))
        network = ready_to_train(network, config.dropout, recipe.lora, request.seed).to(device)
        task = LanguageModelling(
            network, values, Repository(out), examples, held, recipe, dtype, config.dropout, room
        )
        if not (request.length or start):
            request = replace(request, length={"minutes": sizes.DEFAULT_MINUTES})
        Trainer(task, request, preset, processes, dashboard).run()
    return load_pretrained(out, device=device)
