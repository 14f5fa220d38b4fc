"""The log-probability of each token of a given translation."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from annotated_transformer.data.batches import Pairs, Sentences, cut_by_tokens
from annotated_transformer.decoding.greedy import next_log_probs
from annotated_transformer.model.kernels import training_kernel
from ..architecture.building import wrap_user_errors
from ..model_folder import StoredModel

_TOKENS = 2048  # in a batch. Each has a logit for the whole vocabulary.


class LogProbs(NamedTuple):
    """A translation's subwords, the last of which is `</s>`, and the natural log of the
    probability of each, given the source and the subwords before it."""

    tokens: list[str]
    log_probs: list[float]


@torch.inference_mode()
def log_probs(
    stored: StoredModel, sources: list[list[int]], targets: list[list[int]]
) -> list[LogProbs]:
    model, device = stored.model.eval(), stored.model.embedding.weight.device
    pairs, kernel = Pairs(Sentences.of(sources), Sentences.of(targets)), training_kernel(device)
    found: dict[int, Tensor] = {}
    for rows in cut_by_tokens(np.argsort(pairs.lengths), pairs.lengths, _TOKENS):
        source, target, places, labels = (tensor.to(device) for tensor in pairs.batch(rows))
        with wrap_user_errors(model, "reading a pair"):
            hidden = model.decode(target, model.encode(source, kernel), kernel).flatten(0, 1)
        each = next_log_probs(model, hidden[places]).gather(1, labels[:, None])[:, 0].cpu()
        found.update(
            zip(rows.tolist(), each.split(pairs.target.lengths[rows].tolist()), strict=True)
        )
    return [
        LogProbs(stored.subwords.pieces(ids), found[i].tolist()) for i, ids in enumerate(targets)
    ]
