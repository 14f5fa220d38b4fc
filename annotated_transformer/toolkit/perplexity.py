"""How well a language model predicts a text: its loss, perplexity and bits per character."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from annotated_transformer.data.batches import Integers
from annotated_transformer.errors import InputError
from annotated_transformer.today.gpt2 import LanguageModel
from annotated_transformer.training.language import batch_loss, next_token_batch, text_loss
from .corpus.texts import Conversation, Passage, Texts
from .hub.chat import ChatTemplate
from .hub.tokenizer import Tokenizer
from .pretrained import Pretrained

MAX_WINDOW = 1024  # tokens
_AT_ONCE = 2_000_000  # characters


@dataclass(frozen=True)
class Perplexity:
    """A language model's scores. Only `bits_per_character` compares two vocabularies."""

    loss: float  # nats for each token
    perplexity: float
    bits_per_character: float
    tokens: int
    characters: int

    @classmethod
    def of(cls, nats: float, tokens: int, characters: int) -> "Perplexity":
        loss = nats / tokens
        perplexity = math.exp(loss) if loss < 700 else math.inf
        return cls(loss, perplexity, nats / math.log(2) / characters, tokens, characters)

    def __str__(self) -> str:
        return (
            f"loss {self.loss:.3f}, perplexity {self.perplexity:,.1f}, "
            f"{self.bits_per_character:.3f} bits per character"
        )


class Encoded(NamedTuple):
    """A stretch of text, or one conversation with a mark on each token of its answers."""

    ids: Integers
    marks: Integers | None
    characters: int  # of the text, or of the answers


def _stretch(passages: list[Passage], tokenizer: Tokenizer) -> Encoded:
    each = tokenizer.encode_all([passage.text for passage in passages])
    whole = (tokenizer.opening * p.opens + ids for p, ids in zip(passages, each, strict=True))
    ids = np.fromiter(chain.from_iterable(whole), np.int32)
    return Encoded(ids, None, sum(len(passage.text) for passage in passages))


def encode(
    texts: Iterable[Passage | Conversation],
    tokenizer: Tokenizer,
    template: ChatTemplate | None,
    max_length: int,
) -> Iterator[Encoded]:
    passages, size = list[Passage](), 0
    for item in texts:
        if isinstance(item, Conversation):
            assert template
            ids, marks = template.encode(item.messages, item.place)
            if len(ids) > max_length:
                raise InputError(
                    f"{item.place} has {len(ids):,} tokens, and the limit is max_length="
                    f"{max_length:,}: shorten that conversation"
                )
            answers = (m["content"] for m in item.messages if m["role"] == "assistant")
            yield Encoded(np.array(ids), np.array(marks, np.uint8), sum(map(len, answers)))
            continue
        passages.append(item)
        if (size := size + len(item.text)) > _AT_ONCE:
            yield _stretch(passages, tokenizer)
            passages, size = [], 0
    if passages:
        yield _stretch(passages, tokenizer)


def score(model: Pretrained, texts: Texts) -> Perplexity:
    network = model.network
    if not isinstance(network, LanguageModel):
        raise InputError(
            f"a {type(network).__name__} is no model of the next token, so it has no perplexity. "
            "To score a T5 as a translator, import it"
        )
    template, context = model.template if texts.is_chat else None, network.config.positions
    nats, tokens, characters = 0.0, 0, 0
    last: Integers = np.zeros(0, np.int32)  # the token before this chunk
    for chunk in encode(texts, model.tokenizer, template, context):
        if chunk.marks is None:
            ids, last = np.concatenate([last, chunk.ids]), chunk.ids[-1:]
            nats += text_loss(network, ids, min(context, MAX_WINDOW))
            tokens += len(ids) - 1
        else:
            batch = next_token_batch(*(torch.tensor(x)[None] for x in (chunk.ids, chunk.marks)))
            nats, tokens = nats + batch_loss(network, batch), tokens + len(batch.labels)
        characters += chunk.characters
    if not tokens:
        raise InputError(f"{texts.name} is too short to score: it has a single token")
    return Perplexity.of(nats, tokens, characters)
