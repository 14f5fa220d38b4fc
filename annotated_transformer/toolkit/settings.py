"""Presets, and the settings that `--set KEY=VALUE` changes."""

import difflib
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, get_args, get_type_hints

from annotated_transformer.errors import InputError
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.modern import ModernConfig


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults are the paper's, for its base model."""

    batch_tokens: int = 25_000
    max_length: int = 256
    augment: float = 0.0
    optimizer: str = "adam"
    lr: float | None = None  # the peak; None: that of Equation 3
    warmup: int = 4000
    decay: float = 0.0
    weight_decay: float = 0.0
    muon_rounds: int = 5
    clip: float = 0.0
    lora: int = 0
    label_smoothing: float = 0.1
    r_drop: float = 0.0
    average: int = 5
    average_gap: float = 0.015  # ten minutes in twelve hours, as near as matters
    beam_size: int = 4
    length_penalty: float = 0.6
    micro_tokens: int | None = None  # None: what the device holds
    precision: str = "auto"
    valid_every: int | None = None
    save_seconds: float = 60.0


# These do not change what is learnt, so they may differ when a run is resumed.
FREE = ("micro_tokens", "precision", "valid_every", "save_seconds", "beam_size", "length_penalty")


@dataclass(frozen=True)
class Preset:
    settings: dict[str, Any]
    steps: int  # with `epochs`, the least number of steps: a small corpus needs more passes
    epochs: int = 0
    most_epochs: int = 0  # if not 0, a run of some minutes ends sooner once it has made these
    tuning: bool = False  # whether it is made for a trained model


_SMALL = {
    "vocab_size": 4000, "encoder_layers": 4, "decoder_layers": 2, "d_model": 128, "d_ff": 256,
    "heads": 4, "batch_tokens": 2048, "optimizer": "muon", "lr": 3e-3, "warmup": 150,
    "decay": 0.6, "weight_decay": 0.05, "average_gap": 0.03, "length_penalty": 1.0,
}  # fmt: skip
_BEST = _SMALL | {
    "vocab_size": 6000, "decoder_layers": 3, "d_model": 192, "d_ff": 384, "dropout": 0.25,
    "batch_tokens": 3072, "lr": 5e-3, "warmup": 200, "decay": 0.8, "weight_decay": 0.1,
    "r_drop": 1.0, "average": 8, "average_gap": 0.02, "beam_size": 5,
}  # fmt: skip
_BIG = {
    "d_model": 1024, "d_ff": 4096, "heads": 16, "dropout": 0.3, "average": 20,
    "average_gap": 0.002,
}  # fmt: skip
_MODERN = _SMALL | {
    "vocab_size": 8000, "encoder_layers": 3, "pre_norm": True, "rotary": True, "gated": True,
    "dropout": 0.05, "lr": 8e-3, "decay": 0.8, "weight_decay": 0.1, "muon_rounds": 2,
}  # fmt: skip
PRESETS = {
    "quick": Preset(_SMALL, steps=600, epochs=10),
    "modern": Preset(_MODERN, steps=600, epochs=9),
    "best": Preset(_BEST, steps=1500, epochs=34),
    "gpu": Preset(_BEST, steps=1500, epochs=60),
    "base": Preset({}, steps=100_000),
    "big": Preset(_BIG, steps=300_000),
}


def tuning_preset(d_model: int, lora: bool) -> Preset:
    """For a published model, and for LoRA on any. A wider model needs smaller steps."""
    values = {"optimizer": "adamw", "lr": round((0.5 if lora else 0.06) / d_model, 6), "clip": 1.0}
    values |= {"warmup": 10, "decay": 0.8, "batch_tokens": 1024, "average": 1}
    return Preset(values, steps=40, epochs=2, tuning=True)


MODEL_KEYS = [field.name for field in fields(ModernConfig)]
MODERN_KEYS = MODEL_KEYS[len(fields(ModelConfig)) :]
TYPES = get_type_hints(ModernConfig) | get_type_hints(Recipe) | {"layers": int}
_SHARE = (lambda x: 0 <= x < 1), "from 0 up to, but not including, 1"
_NOT_NEGATIVE = (lambda x: x >= 0), "0 or more"
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "dropout": _SHARE,
    "label_smoothing": _SHARE,
    "decay": ((lambda x: 0 <= x <= 1), "from 0 to 1"),
    "augment": ((lambda x: 0 <= x <= 10), "from 0 to 10"),
    "optimizer": ((lambda x: x in ("adam", "adamw", "muon")), "adam, adamw or muon"),
    "lora": ((lambda x: 0 <= x <= 1024), "a rank from 1 to 1,024, or 0 for none"),
    "precision": (
        (lambda x: x in ("auto", "float32", "bfloat16", "float16")),
        "auto, float32, bfloat16 or float16",
    ),
    "muon_rounds": ((lambda x: 1 <= x <= 20), "from 1 to 20"),
    "beam_size": ((lambda x: 1 <= x <= 256), "from 1 to 256"),
    "vocab_size": ((lambda x: 0 < x <= 1_000_000), "from 1 to 1,000,000"),
    "lr": ((lambda x: 0 < x <= 1e6), "above 0, and at most 1,000,000"),
    **dict.fromkeys(("weight_decay", "r_drop"), ((lambda x: 0 <= x <= 1e6), "from 0 to 1,000,000")),
    **dict.fromkeys(("length_penalty", "save_seconds", "clip"), _NOT_NEGATIVE),
}


def checked(
    key: str, value: Any, kind: type, rule: tuple[Callable[[Any], bool], str] | None = None
) -> Any:
    """`value` as a `kind`, from the value itself or from its text. Numbers default to above 0."""
    text = str(value).strip().lower()
    try:
        result = (
            {"true": True, "false": False, "1": True, "0": False}[text]
            if kind is bool
            else kind(text)
        )
        if kind is float and not math.isfinite(result):
            raise ValueError(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
        raise InputError(f"{key} must be {wanted}, not {value!r}") from None
    allowed, wanted = rule or ((lambda x: kind is bool or x > 0), "above 0")
    if not allowed(result):
        raise InputError(f"{key} must be {wanted}, not {value!r}")
    if kind is int and result >= 2**63:
        raise InputError(f"{key} must be below 2^63, not {value!r:.40}")
    return result


def parse(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Check each setting and give it its type. `layers` sets both depths."""
    parsed: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in TYPES:
            close = difflib.get_close_matches(str(key), TYPES, n=1)
            hint = f"did you mean {close[0]}?" if close else f"there are {', '.join(TYPES)}"
            raise InputError(f"there is no setting {key!r}: {hint}")
        kinds = get_args(TYPES[key]) or (TYPES[key],)
        unset = len(kinds) > 1 and str(value).lower() == "none"
        parsed[key] = None if unset else checked(key, value, kinds[0], _RULES.get(key))
    layers = parsed.pop("layers", None)
    return ({"encoder_layers": layers, "decoder_layers": layers} if layers else {}) | parsed


def model_config(values: Mapping[str, Any]) -> ModelConfig:
    """A `ModernConfig` if one of its switches is on, and otherwise the paper's."""
    if not any(values.get(key) for key in MODERN_KEYS):
        return ModelConfig(**{key: values[key] for key in values if key not in MODERN_KEYS})
    config = ModernConfig(**values)
    if config.rotary and config.learned_positions:
        raise InputError("rotary takes the place of learned_positions: set only one of them")
    if config.rotary and (d_k := config.head_sizes()[0]) % 2:
        raise InputError(f"d_k is {d_k}, and rotary turns pairs: make it even")
    return config


def preset_named(name: str) -> Preset:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}: there are {', '.join(PRESETS)}")
    return PRESETS[name]


def resolve(
    preset: str | Preset, settings: Mapping[str, Any], inherited: ModelConfig | None = None
) -> tuple[ModelConfig, Recipe]:
    """A preset with the user's changes. When fine-tuning, the sizes are the `inherited` ones."""
    preset = preset_named(preset) if isinstance(preset, str) else preset
    values, own = parse(preset.settings), parse(settings)
    if own.get("lora") and not inherited:
        raise InputError("lora adapts a trained model: name one with --init")
    if inherited:
        values |= dict.fromkeys(MODERN_KEYS, False) | asdict(inherited)
        for key in own.keys() & set(MODEL_KEYS) - {"dropout"}:
            if own[key] != values[key]:
                raise InputError(
                    f"{key} is {values[key]} in the model given to --init, and cannot change"
                )
    if inherited and not preset.tuning:  # it needs smaller steps, or it forgets what it knew
        peak = values.get("lr") or (inherited.d_model * Recipe.warmup) ** -0.5
        values |= {"lr": peak / 5, "warmup": 50, "decay": 0.8}
    values |= own
    config = model_config({key: values.pop(key) for key in MODEL_KEYS if key in values})
    recipe = Recipe(**values)
    config.head_sizes()
    if (recipe.average - 1) * recipe.average_gap >= 1:
        raise InputError(
            f"average={recipe.average} checkpoints, average_gap={recipe.average_gap} of the run "
            "apart, do not fit in it"
        )
    if recipe.weight_decay and recipe.optimizer == "adam" and "weight_decay" in own:
        raise InputError(
            "weight_decay is a setting of optimizer=muon or adamw; the paper's Adam has none"
        )
    return config, recipe


def flatten(config: ModelConfig, recipe: Recipe) -> dict[str, Any]:
    return dict.fromkeys(MODERN_KEYS, False) | asdict(config) | asdict(recipe)
