from collections.abc import Sequence

import numpy as np

from annotated_transformer.data.batches import Sentences, cut_by_tokens
from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.model.masks import Kernel, literal
from annotated_transformer.model.transformer import Transformer


def search_all(
    model: Transformer,
    sources: Sequence[Sequence[int]],
    beam_size: int = 4,
    alpha: float = 0.6,
    tokens: int = 8192,
    kernel: Kernel = literal,
) -> list[list[int]]:
    """Search in batches of like length, and give the results in the order of `sources`."""
    sentences, device = Sentences.of(sources), model.embedding.weight.device
    by_length = np.argsort(sentences.lengths, kind="stable")
    found: dict[int, list[int]] = {}
    for rows in cut_by_tokens(by_length, sentences.lengths, tokens // beam_size):
        source = sentences.padded(rows).to(device)
        best = beam_search(model, source, beam_size, alpha, kernel=kernel)
        found.update(zip(rows.tolist(), best, strict=True))
    return [found[row] for row in range(len(sources))]
