"""Setting source sentences aside, so that a model is scored on text it has not seen."""

import hashlib
import heapq
from collections.abc import Iterable

from .pairs import Pair


def source_key(source: str) -> bytes:
    """A hash that is equal for sources that differ only in case, spacing or the final stop."""
    text = "".join(source.casefold().split())
    return hashlib.blake2b((text.rstrip(".!?。！？") or text).encode(), digest_size=8).digest()


def hold_out(pairs: Iterable[Pair], count: int) -> list[Pair]:
    """`count` pairs with distinct sources. The choice follows from the text, not from any seed."""
    chosen: dict[bytes, Pair] = {}
    bound = b"\xff" * 9
    for pair in pairs:
        key = source_key(pair[0])
        if key < bound and key not in chosen:
            chosen[key] = pair
            if len(chosen) > 2 * count:
                chosen = {key: chosen[key] for key in heapq.nsmallest(count, chosen)}
                bound = max(chosen, default=b"")
    return [chosen[key] for key in sorted(chosen)[:count]]
