"""Scoring a model on the validation set while it trains."""

from dataclasses import replace

import torch

from annotated_transformer.data.batches import Pairs, Sentences
from annotated_transformer.decoding.scores import bleu_metric
from annotated_transformer.training.learning import Batch
from ..architecture.attributes import copy_of
from ..corpus.pairs import Pair
from ..model_folder import StoredModel
from ..search import search
from ..search.options import DecodeOptions
from .learner import objective_for

_GREEDY = DecodeOptions(beam_size=1, length_penalty=0)


class Validator:
    """Call it for the loss per token, without smoothing, and the BLEU of greedy decoding."""

    def __init__(
        self, stored: StoredModel, valid: list[Pair], dtype: torch.dtype, tokens: int
    ) -> None:
        self.stored, self.dtype, self.tokens = stored, dtype, tokens
        self.references = [target for _, target in valid]
        self.sources = stored.subwords.encode([source for source, _ in valid])
        self.pairs = Pairs(
            Sentences.of(self.sources), Sentences.of(stored.subwords.encode(self.references))
        )
        self.bleu = bleu_metric(self.references, stored.target_lang)

    @torch.no_grad()
    def __call__(self) -> dict[str, float]:
        self.stored.model.zero_grad()
        model = copy_of(self.stored.model).to(self.dtype).eval()
        objective, device = objective_for(model, smoothing=0.0), model.embedding.weight.device
        batches = (self.pairs.batch(rows) for rows in self.pairs.epoch(self.tokens, 0, 0))
        loss = sum(float(objective(Batch(*(t.to(device) for t in batch)))) for batch in batches)
        translations = search.texts(replace(self.stored, model=model), self.sources, _GREEDY)
        return {
            "valid_loss": round(loss / int(self.pairs.target.lengths.sum()), 4),
            "valid_bleu": round(self.bleu.corpus_score(translations, [self.references]).score, 2),
        }

    def translate(self, text: str) -> str:
        """Translate one text greedily, with the model as it is between two steps."""
        model, training = self.stored.model, self.stored.model.training
        try:
            source = search.encode(self.stored, text, "sample")
            return search.texts(self.stored, [source], _GREEDY)[0]
        finally:
            model.train(training)
