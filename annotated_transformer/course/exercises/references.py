"""For each exercise that is a pure function: our answer, and its arguments at given sizes."""

import math
import random
import re
from collections.abc import Callable
from types import SimpleNamespace as Weights
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.course.exercises import backward, scale, speed
from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.course.exercises.linking import STAND_INS
from annotated_transformer.course.exercises.weights import random_weights
from annotated_transformer.decoding.beam import length_penalty
from annotated_transformer.model.attention import attention
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.masks import PAD, causal_mask, padding_mask, target_mask
from annotated_transformer.model.multihead import join_heads
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import make_batch


class Sizes(NamedTuple):
    batch: int
    length: int
    keys: int
    heads: int
    d: int
    e: int  # a second number of dimensions
    scale: float  # of the inputs whose size matters: to softmax, or beside a norm's ε
    rng: random.Random

    def weights(self) -> Weights:
        layers, width = (1 + self.e % 3, 1 + self.d % 3), 2 * self.heads * self.d
        return random_weights(ModelConfig(20, *layers, width, 10 + self.e, self.heads), True)

    def vectors(self, length: int = 0) -> Tensor:
        return _x(self.batch, length or self.length, 2 * self.heads * self.d)

    def numbers(self, count: int, most: int) -> list[int]:
        return [self.rng.randint(1, most) for _ in range(count)]

    def words(self, count: int) -> list[str]:
        return self.rng.choices(["die", "der", "Hund", "Katze", "sieht"], k=count)

    def share(self) -> float:
        return self.rng.uniform(0.05, 0.95)

    def source_mask(self) -> Tensor:
        return padding_mask(ids(self.batch, self.keys))


def ids(batch: int, length: int) -> Tensor:
    """Sentences in a vocabulary of 20. All but the first may be padded."""
    lengths = torch.randint(1, length + 1, (batch, 1))
    lengths[0] = length
    return torch.randint(1, 20, (batch, length)).where(torch.arange(length) < lengths, PAD)


def _x(*shape: int, scale: float = 1) -> Tensor:
    """Numbers that training would want the gradient of."""
    return (scale * torch.randn(shape)).requires_grad_()


def _qkv(s: Sizes, *front: int, keys: int = 0) -> tuple[Tensor, Tensor, Tensor]:
    keys = keys or s.keys
    return _x(*front, s.length, s.d, scale=s.scale), _x(*front, keys, s.d), _x(*front, keys, s.e)


def _matrices(s: Sizes) -> list[Tensor]:
    return [_x(10, width, scale=0.3) for width in (s.d, s.d, s.e)]


def _masked(s: Sizes) -> tuple[Tensor, ...]:
    mask = s.source_mask() & (torch.arange(s.keys) <= torch.arange(s.length)[:, None])
    return *_qkv(s, s.batch, s.heads), mask


def _cache(s: Sizes) -> list[Tensor]:
    return [torch.randn(s.batch, s.heads, n, s.d) for n in (1, 1, 1, s.keys, s.keys)]


def _cache_step(q: Tensor, k: Tensor, v: Tensor, *old: Tensor) -> tuple[Tensor, ...]:
    k, v = torch.cat([old[0], k], dim=2), torch.cat([old[1], v], dim=2)
    return attention(q, k, v), k, v


def _through(y: Tensor, sublayers: list[Answer]) -> Tensor:
    for sublayer in sublayers:
        y = F.layer_norm(y + sublayer(y), y.shape[-1:])
    return y


def _translation_loss(model: Transformer, source: Tensor, translation: Tensor) -> Tensor:
    batch = make_batch(source, translation)
    return F.cross_entropy(model(source, batch.target).flatten(0, 1)[batch.places], batch.labels)


def _padding_share(lengths: list[int], size: int) -> float:
    longest = [max(lengths[i - i % size :][:size]) for i in range(len(lengths))]
    return 1 - sum(lengths) / sum(longest)


def _word_precision(translation: str, reference: str) -> float:
    words, wanted = translation.split(), reference.split()
    return sum(min(words.count(word), wanted.count(word)) for word in set(words)) / len(words)


def _nucleus_size(p: list[float], top_p: float) -> int:
    return 1 + int((torch.tensor(p).sort(descending=True).values.cumsum(0) <= top_p).sum())


def _add_bias(scores: Tensor, bias: Tensor) -> Tensor:
    return scores + bias.unfold(0, len(scores), 1).flip(0)


_OF_PARTS: dict[str, Callable[[Sizes], Any]] = {
    "my_embed": lambda s: (ids(s.batch, s.length), _x(20, s.d)),
    "my_sinusoids": lambda s: (300 if s.scale > 1 else s.length, 2 * s.d),
    "my_input": lambda s: (ids(s.batch, s.length), _x(20, 2 * s.d)),
    "my_attention": lambda s: _qkv(s._replace(scale=1), s.batch),
    "my_padding_mask": lambda s: (ids(s.batch, s.length),),
    "my_causal_mask": lambda s: (300 if s.scale > 1 else s.length,),
    "my_masked_attention": _masked,
    "my_split_heads": lambda s: (s.vectors(), s.heads),
    "my_multi_head": lambda s: (
        *(s.vectors(), s.vectors(s.keys), s.source_mask()),
        s.weights().encoder[0].self_attention,
    ),
    "my_layer_norm": lambda s: (s.scale * s.vectors(), s.weights().encoder[0].norm_1),
    "my_feed_forward": lambda s: (s.vectors(), s.weights().encoder[0].feed_forward),
    "my_encoder_layer": lambda s: (s.vectors(s.keys), s.source_mask(), s.weights().encoder[0]),
    "my_decoder_layer": lambda s: (
        *(s.vectors(), s.vectors(s.keys), target_mask(ids(s.batch, s.length)), s.source_mask()),
        s.weights().decoder[0],
    ),
    "my_encode": lambda s: (ids(s.batch, s.length), s.weights()),
    "my_decode": lambda s: (
        ids(s.batch, s.length),
        s.vectors(s.keys),
        s.source_mask(),
        s.weights(),
    ),
    "my_transformer": lambda s: (ids(s.batch, s.keys), ids(s.batch, s.length), s.weights()),
    "my_loss": lambda s: (
        _x(s.batch * s.length, 20, scale=s.scale),
        ids(s.batch, s.length).flatten(),
        s.share(),
    ),
    "my_rate": lambda s: (s.rng.randint(1, 3000), 32 * s.d, 200 * s.e),
}
REFERENCES: dict[str, tuple[Answer, Callable[[Sizes], Any]]] = {
    **{name: (STAND_INS[name], arguments) for name, arguments in _OF_PARTS.items()},
    "sentence_log_prob": (
        lambda p: math.log(math.prod(p)),
        lambda s: ([s.share() for _ in range(s.length)],),
    ),
    "add_positions": (
        lambda x, table: x + table[: x.size(1)],
        lambda s: (_x(s.batch, s.length, s.d), _x(s.length + s.e, s.d)),
    ),
    "my_self_attention": (
        lambda x, *matrices: attention(*(x @ w for w in matrices)),
        lambda s: (_x(s.batch, s.length, 10), *_matrices(s)),
    ),
    "mix_values": (attention, lambda s: _qkv(s._replace(scale=1), s.batch)),
    "attend_to_past": (
        lambda q, k, v: attention(q, k, v, causal_mask(len(q))),
        lambda s: _qkv(s._replace(scale=1), keys=s.length),
    ),
    "window_mask": (lambda n, reach: causal_mask(n).triu(-reach), lambda s: (s.length, s.d - 1)),
    "join_back": (join_heads, lambda s: (_x(s.batch, s.heads, s.length, s.d),)),
    "normalise": (lambda x: F.layer_norm(x, x.shape[-1:]), lambda s: (s.scale * s.vectors(),)),
    "consult": (
        lambda source, target, q, k, v: attention(target @ q, source @ k, source @ v),
        lambda s: (_x(s.keys, 10), _x(s.length, 10), *_matrices(s)),
    ),
    "through_sublayers": (_through, lambda s: (s.vectors(), [torch.sin, torch.tanh, torch.cos])),
    "encoder_layer_parameters": (
        lambda d, d_ff: 4 * (d + 1) * d + (d + 1) * d_ff + (d_ff + 1) * d + 4 * d,
        lambda s: (s.d, s.e),
    ),
    "target_distribution": (
        lambda label, size, share: (1 - share) * torch.eye(size)[label] + share / size,
        lambda s: (s.d, s.d + s.e, s.share()),
    ),
    "translation_loss": (
        _translation_loss,
        lambda s: (
            Transformer(ModelConfig(20, 1, 1, d_model=8, d_ff=12, heads=2, dropout=0)),
            *(ids(s.batch, s.keys), ids(s.batch, s.length)),
        ),
    ),
    "loss_per_token": (
        lambda logits, labels: F.cross_entropy(logits, labels, ignore_index=PAD),
        lambda s: (_x(s.batch * s.length, 20), ids(s.batch, s.length).flatten()),
    ),
    "merge": (
        lambda pieces, a, b: re.sub(rf"\b{a} {b}\b", a + b, " ".join(pieces)).split(),
        lambda s: (s.rng.choices("ab", k=s.length), *s.rng.choices("ab", k=2)),
    ),
    "padding_share": (_padding_share, lambda s: (s.numbers(s.length + 5, 12), s.batch)),
    "should_stop": (
        lambda losses, patience: losses.index(min(losses)) < len(losses) - patience,
        lambda s: (s.numbers(s.length, 5), 1 + s.d % 4),
    ),
    "my_cache_step": (_cache_step, _cache),
    "cache_bytes": (lambda *sizes: 8 * math.prod(sizes), lambda s: (s.batch, s.d, s.length)),
    "penalised": (
        lambda log_p, length, alpha: log_p / length_penalty(length, alpha),
        lambda s: (-9 * s.share(), s.length, s.share()),
    ),
    "word_precision": (
        _word_precision,
        lambda s: (" ".join(s.words(s.length)), " ".join(s.words(s.keys))),
    ),
    "running_mean": (
        lambda mean, new, count: mean.lerp(new, 1 / count),
        lambda s: (*torch.randn(2, s.d, s.e), s.length),
    ),
    "tempered": (
        lambda logits, temperature: (logits / temperature).softmax(-1),
        lambda s: (torch.randn(s.batch, s.d), 2 * s.share()),
    ),
    "nucleus_size": (
        _nucleus_size,
        lambda s: (torch.randn(s.length).softmax(0).tolist(), s.share()),
    ),
    "loss_gradient": (
        lambda logits, label: logits.softmax(0) - torch.eye(len(logits))[label],
        lambda s: (torch.randn(s.d + s.e), s.d),
    ),
    "two_way_kl": (
        lambda a, b: (a.softmax(0) - b.softmax(0)) @ (a - b),
        lambda s: (_x(s.d), _x(s.d)),
    ),
    "training_hours": (
        lambda weights, tokens, peak, share: weights * tokens / (600 * peak * share),
        lambda s: (1e6 * s.d, 1e8 * s.e, 1e12 * s.heads, s.share()),
    ),
    "rms_backward": (
        lambda x, d_y: backward.gradient_of(backward.rms, x, d_y),
        lambda s: tuple(torch.randn(2, s.batch, s.length, s.d)),
    ),
    "product_seconds": (
        lambda n, d, e, peak, rate: max(2 * n * d * e / peak, 4 * (n * (d + e) + d * e) / rate),
        lambda s: (s.length, s.d, s.e, s.share(), s.share()),
    ),
    "merge_parts": (
        speed.merged,
        lambda s: [torch.randn(s.length, width) for width in (s.d, 1, s.d, 1)],
    ),
    "on_two_devices": (
        lambda x, first, second: (x @ first).relu() @ second,
        lambda s: (_x(s.length, 2 * s.d), _x(2 * s.d, 2 * s.e), _x(2 * s.e, 2 * s.d)),
    ),
    "gate_table": (scale.gates, lambda s: (_x(s.length, s.d + s.e), s.d)),
    "quadratic_share": (
        lambda n, d, d_ff: n / (n + 2 * d + d_ff),
        lambda s: (s.length, s.d, s.e),
    ),
    "mean_ablate": (
        lambda x, head: x.where(
            torch.arange(x.size(1))[:, None, None] != head, x.mean((0, 2), True)
        ),
        lambda s: (torch.randn(s.batch, s.heads + s.e, s.length, s.d), s.e),
    ),
    "recovery": (
        lambda clean, corrupted, patched: 1 - (clean - patched) / (clean - corrupted),
        lambda s: (s.d + s.share(), -s.e + 0.0, s.share()),
    ),
    "my_gelu": (F.gelu, lambda s: (_x(s.length, s.d),)),
    "text_log_prob": (
        lambda logits, text: -F.cross_entropy(logits[:-1], text[1:], reduction="sum"),
        lambda s: (_x(s.keys, 20), ids(1, s.keys)[0]),
    ),
    "masked_word_loss": (
        lambda logits, text, hidden: F.cross_entropy(logits[hidden], text[hidden]),
        lambda s: (_x(s.keys, 20), ids(1, s.keys)[0], torch.randperm(s.keys) % 3 == 0),
    ),
    "my_rms_norm": (
        lambda x, gamma: F.rms_norm(x, gamma.shape, gamma, 1e-6),
        lambda s: (_x(s.batch, s.length, s.d, scale=s.scale), _x(s.d)),
    ),
    "add_bias": (_add_bias, lambda s: (_x(s.length, s.length), _x(2 * s.length - 1))),
    "my_gated": (
        lambda x, gate, up, down: (F.silu(x @ gate) * (x @ up)) @ down,
        lambda s: (_x(s.length, s.d), _x(s.d, s.e), _x(s.d, s.e), _x(s.e, s.d)),
    ),
    "keys_for_heads": (
        lambda k, heads: k[:, torch.arange(heads) * k.size(1) // heads],
        lambda s: (_x(s.batch, s.heads, s.length, s.d), s.heads * s.e),
    ),
    "lora_layer": (
        lambda x, w, a, b: x @ (w + a @ b),
        lambda s: (_x(s.length, s.d), _x(s.d, s.e), _x(s.d, s.heads), _x(s.heads, s.e)),
    ),
    "merge_adapter": (
        lambda weight, a, b: weight + b.T @ a.T,
        lambda s: (torch.randn(s.e, s.d), torch.randn(s.d, s.heads), torch.randn(s.heads, s.e)),
    ),
    "answer_loss": (
        lambda logits, text, marks: F.cross_entropy(logits[:-1][marks[1:]], text[1:][marks[1:]]),
        lambda s: (_x(s.keys + 1, 20), ids(1, s.keys + 1)[0], torch.arange(s.keys + 1) % 3 == 1),
    ),
    "reward_loss": (
        lambda chosen, rejected: F.softplus(rejected - chosen).mean(),
        lambda s: (_x(s.length), _x(s.length)),
    ),
    "centre_rows": (lambda x: x - x.mean(-1, True), lambda s: (_x(s.length, s.d),)),
}
