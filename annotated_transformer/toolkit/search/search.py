"""Encoding a sentence, searching or sampling within the length limits, and decoding to text."""

import codecs
import math
import re
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from annotated_transformer.data.batches import Pairs
from annotated_transformer.data.subwords import Subwords
from annotated_transformer.decoding.beam import Hypothesis, in_batches, n_best
from annotated_transformer.decoding.greedy import length_limits
from annotated_transformer.decoding.sampling import sample
from annotated_transformer.errors import InputError
from annotated_transformer.model.kernels import training_kernel
from annotated_transformer.model.masks import PAD
from annotated_transformer.training.learning import EOS
from ..architecture import building
from ..corpus.pairs import check_text, clean
from ..families import family_of
from ..model_folder import StoredModel
from .engine import Engine
from .options import MAX_BEAM, DecodeOptions

MAX_TOKENS = 1024  # in a sentence to translate
_MAX_WRITTEN = 2 * MAX_TOKENS

BYTES = range(4, 4 + 256)  # the ids that spell a character which has no piece
_BYTE_SET = frozenset(BYTES)
_CONTROLS = re.compile("[\0\x08\n-\r\x16-\x1f\x7f-\x9f\u2028\u2029]")  # but for the placeholders


class Decoded(NamedTuple):
    text: str  # one line
    score: float
    ids: list[int]
    cut: bool = False  # whether it reached the limit on its length before it had ended


def byte_ids(subwords: Subwords) -> range:
    """The ids that stand for single bytes. T5's vocabulary has none, and uses UNK."""
    return BYTES if subwords.pieces(BYTES[:1]) == ["<0x00>"] else BYTES[:0]


def encode(stored: StoredModel, text: str, place: str) -> list[int]:
    check_text(text, place)
    limit = building.longest_input(stored.model.config, MAX_TOKENS)
    (ids,) = stored.subwords.encode([clean(text)[: 20 * limit]])  # a piece has up to 16 characters
    if len(ids) > limit:
        raise InputError(f"{place} is longer than the limit of {limit:,} subwords: break it up")
    return ids


def length_ratio(pairs: Pairs) -> float:
    """Fit the ratio for `limits`, with 25 tokens to spare for 999 in 1,000 of `pairs`."""
    ratios = (pairs.target.lengths - 25) / pairs.source.lengths
    return max(1.0, round(float(np.quantile(ratios, 0.999)), 2))


def limits(stored: StoredModel, source: Tensor) -> Tensor:
    """The book's limits on the tokens to write, or more if the model learnt longer targets."""
    length = (source != PAD).sum(dim=1)
    most = building.longest_input(stored.model.config, _MAX_WRITTEN)
    fitted = (length * stored.length_ratio + 50).clamp(max=most).long()
    return fitted.maximum(length_limits(stored.model, source))


def check_penalty(alpha: float, longest: int = 51) -> None:
    """The penalty of the `longest` translation allowed must be a number in float32."""
    most = math.log(torch.finfo().max) / math.log((5 + max(longest, 2)) / 6)
    if alpha > most:
        raise InputError(
            f"length_penalty {alpha:g} overflows: here it can be at most {int(most)}. Values from "
            "0 to 2 are usual"
        )


def _unfinished(ids: list[int]) -> bytes | None:
    """The bytes of a character that is still being spelt at the end. None: not valid UTF-8."""
    if _BYTE_SET.isdisjoint(ids):
        return b""
    spelt = bytes(BYTES.index(i) if i in BYTES else ord("x") for i in ids)
    try:
        return spelt[codecs.utf_8_decode(spelt, "strict", False)[1] :]
    except UnicodeDecodeError:
        return None


@cache
def _may_follow(unfinished: bytes, vocab_size: int) -> Tensor:
    endings = [fill * count for fill in (b"\x80", b"\xbf") for count in range(4)]
    allowed = torch.full((vocab_size,), not unfinished)
    for byte, token in enumerate(BYTES):
        texts = ((unfinished + bytes([byte]) + end).decode(errors="replace") for end in endings)
        allowed[token] = any("\ufffd" not in text for text in texts)
    return allowed


def _whole_characters(written: Tensor, vocab_size: int) -> Tensor:
    ends = (_unfinished(ids) or b"" for ids in written.flatten(0, 1).tolist())
    allowed = torch.stack([_may_follow(end, vocab_size) for end in ends])
    return allowed.view(*written.shape[:2], -1).to(written.device)


def batch_tokens(device: torch.device) -> int:
    return 32_768 if device.type == "cuda" else 8192


def _limit_of_each(stored: StoredModel, sources: list[list[int]]) -> list[int]:
    lengths = set(map(len, sources))
    found = {n: int(limits(stored, torch.full((1, n), EOS))) for n in lengths}
    return [found[len(ids)] for ids in sources]


def _hypotheses(
    stored: StoredModel,
    sources: list[list[int]],
    decoding: DecodeOptions,
    seeds: list[int],
    engine: Engine | None,
    force_valid_utf8: bool,
) -> list[list[Hypothesis]]:
    """Search or sample. `force_valid_utf8` is slow: it allows only whole characters."""
    n = min(4 * decoding.n, MAX_BEAM) if force_valid_utf8 and decoding.n > 1 else decoding.n
    width = 1 if decoding.temperature else max(n, decoding.beam_size or stored.beam_size)
    alpha = stored.length_penalty if decoding.length_penalty is None else decoding.length_penalty
    check_penalty(alpha, max(_limit_of_each(stored, sources), default=51))
    if engine and not force_valid_utf8:
        return engine.n_best(sources, n, width, alpha, partial(limits, stored))
    model, device = stored.model.eval(), stored.model.embedding.weight.device
    kernel = training_kernel(device)
    spells = force_valid_utf8 and byte_ids(stored.subwords)
    allowed = partial(_whole_characters, vocab_size=len(stored.subwords)) if spells else None

    def work(source: Tensor, rows: list[int]) -> list[list[Hypothesis]]:
        most = limits(stored, source)
        if not decoding.temperature:
            return n_best(model, source, n, width, alpha, most, kernel, allowed)
        own = [seeds[row] for row in rows]
        drawn = sample(
            model, source, own, decoding.temperature, decoding.top_p, kernel, allowed, most
        )
        return [[Hypothesis(ids, 0.0)] for ids in drawn]

    share = family_of(model).search_cost
    with building.wrap_user_errors(model, "translating"):
        return in_batches(work, sources, batch_tokens(device) // (share * width), device)


def _distinct(
    stored: StoredModel, hypotheses: list[Hypothesis], limit: int, force_valid_utf8: bool
) -> list[Decoded]:
    """Decode hypotheses to text, keeping the best of those that spell the same text."""
    found: dict[str, Decoded] = {}
    for ids, score in hypotheses:
        cut = len(ids) >= limit
        rest = _unfinished(ids) if byte_ids(stored.subwords) else b""
        if (
            rest == b"" or force_valid_utf8
        ):  # the limit on its length can still cut a character short
            ids = ids[: len(ids) - len(rest or b"")]
            text = _CONTROLS.sub(" ", stored.subwords.decode(ids)).strip()
            found.setdefault(text, Decoded(text, score, ids, cut))
    return list(found.values())


def ranked(
    stored: StoredModel,
    sources: list[list[int]],
    decoding: DecodeOptions,
    seeds: Sequence[int] = (),
    engine: Engine | None = None,
) -> list[list[Decoded]]:
    """Up to `decoding.n` different texts for each source, best first. Sampling takes seeds."""
    if engine and decoding.temperature:
        raise InputError("the ctranslate2 engine does not sample: leave the engine out")
    found = [[Decoded("", 0.0, [])] for _ in sources]
    rows = [row for row, ids in enumerate(sources) if len(ids) > 1]  # more than EOS
    most = _limit_of_each(stored, sources)
    for force_valid_utf8 in (False, True):  # few sentences need the second pass
        own = [seeds[row] for row in rows] if decoding.temperature else []
        results = _hypotheses(
            stored, [sources[row] for row in rows], decoding, own, engine, force_valid_utf8
        )
        for row, hypotheses in zip(rows, results, strict=True):
            found[row] = _distinct(stored, hypotheses, most[row], force_valid_utf8)[: decoding.n]
        rows = [row for row in rows if len(found[row]) < decoding.n]
    return [some or [Decoded("", -math.inf, [])] for some in found]


def texts(stored: StoredModel, sources: list[list[int]], decoding: DecodeOptions) -> list[str]:
    """The best line for each source."""
    return [best.text for best, *_ in ranked(stored, sources, decoding)]
