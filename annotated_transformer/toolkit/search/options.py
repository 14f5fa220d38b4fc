"""`DecodeOptions`: the options of beam search and of sampling."""

from dataclasses import dataclass, replace

from annotated_transformer.errors import InputError
from .. import settings

MAX_BEAM = 256

_RULES = {
    "temperature": (float, (lambda x: 0 <= x <= 100, "from 0 to 100")),
    "top_p": (float, (lambda x: 0 < x <= 1, "above 0, and at most 1")),
    "seed": (int, (lambda x: 0 <= x < 2**63, "from 0 to 2^63 - 1")),
    "n": (int, (lambda x: 1 <= x <= MAX_BEAM, f"from 1 to {MAX_BEAM}")),
}


@dataclass(frozen=True)
class DecodeOptions:
    """How to decode. A beam size or length penalty of None means the model's own."""

    beam_size: int | None = None
    length_penalty: float | None = None
    n: int = 1  # translations to find
    temperature: float | None = None  # None: search, and do not sample
    top_p: float = 1.0
    seed: int | None = None
    split: bool = True  # a line into sentences
    raw: bool = False  # the model alone, with nothing around it


def decode_options(split: bool = True, raw: bool = False, **options: object) -> DecodeOptions:
    """Check a user's options. None stands for one that was left out."""
    around = DecodeOptions(split=split and not raw, raw=raw)
    given = {key: value for key, value in options.items() if value is not None}
    chosen = settings.parse({key: value for key, value in given.items() if key not in _RULES})
    chosen |= {k: settings.checked(k, v, *_RULES[k]) for k, v in given.items() if k in _RULES}
    if not chosen.keys() & {"temperature", "top_p"}:
        if "seed" in chosen:
            raise InputError("a seed is for sampling: give a temperature or top_p too")
        return replace(around, **chosen)
    if chosen.get("beam_size", 1) > 1 or chosen.keys() & {"length_penalty", "n"}:
        raise InputError(
            "a temperature or top_p means sampling, which has no beam, length penalty or n-best "
            "list: give one kind of option"
        )
    if chosen.setdefault("temperature", 1.0) < 1e-6:  # nothing but the likeliest token is left
        return replace(around, beam_size=1)
    return replace(around, **chosen)
