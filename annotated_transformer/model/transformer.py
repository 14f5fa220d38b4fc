from typing import NamedTuple

from torch import Tensor, nn

from annotated_transformer.model.decoder import Decoder
from annotated_transformer.model.embeddings import Embedding, LearnedPositions, SinusoidalPositions
from annotated_transformer.model.encoder import Encoder, ModelConfig
from annotated_transformer.model.masks import Kernel, literal, padding_mask, target_mask
from annotated_transformer.model.multihead import KeysValues


class Memory(NamedTuple):
    """All that the decoder needs to know about the source."""

    keys_values: list[KeysValues]  # one pair for each decoder layer
    mask: Tensor  # (batch, 1, 1, src)


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Linear):
        nn.init.normal_(module.weight, std=(3 * module.in_features) ** -0.5)
        nn.init.zeros_(module.bias)


class Transformer(nn.Module):
    """Figure 1. One matrix embeds the source, embeds the target and scores the next token."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        kind = LearnedPositions if config.learned_positions else SinusoidalPositions
        positions = kind(config.positions, config.d_model)
        self.embedding = Embedding(config.vocab_size, config.d_model, positions, config.dropout)
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.apply(_initialise)

    def encode(self, source: Tensor, kernel: Kernel = literal) -> Memory:
        """Read the ids (batch, src)."""
        mask = padding_mask(source)
        return Memory(self.decoder.read(self.encoder(self.embedding(source), kernel(mask))), mask)

    def decode(self, target: Tensor, memory: Memory, kernel: Kernel = literal) -> Tensor:
        """(batch, tgt) -> (batch, tgt, d_model). Row t has seen target tokens 0 to t."""
        own = [kernel(target_mask(target))] * len(self.decoder.layers)
        return self.decoder(self.embedding(target), memory.keys_values, own, kernel(memory.mask))

    def logits(self, hidden: Tensor) -> Tensor:
        """(..., d_model) -> (..., vocab_size)"""
        return nn.functional.linear(hidden, self.embedding.weight)

    def forward(self, source: Tensor, target: Tensor, kernel: Kernel = literal) -> Tensor:
        """Scores (batch, tgt, vocab_size) for the token that follows each token of `target`."""
        return self.logits(self.decode(target, self.encode(source, kernel), kernel))
