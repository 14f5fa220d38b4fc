"""Models as a reader would write them, from public names alone: right ones, then wrong ones."""

import torch
from torch import nn

from annotated_transformer.model.encoder import FeedForward
from annotated_transformer.model.masks import literal, padding_mask, target_mask
from annotated_transformer.model.multihead import MultiHeadAttention, split_heads
from annotated_transformer.model.transformer import Memory, Transformer


def swap(model, kind, make):
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, kind):
                setattr(parent, name, make(child))


def rotate(x, positions, base=10_000):
    half = x.size(-1) // 2
    angles = positions[:, None] * base ** -(torch.arange(half, device=x.device) / half)
    cos, sin = angles.cos().to(x), angles.sin().to(x)
    a, b = x.chunk(2, dim=-1)
    return torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


class NoPositions(nn.Module):
    def forward(self, start, stop):
        return 0


class Rotary(Transformer):
    """The fixture of format 2 was trained as this: never change what it computes."""

    base = 10_000

    def __init__(self, config):
        super().__init__(config)
        self.embedding.positions = NoPositions()

    def self_attend(self, attend, positions):
        return lambda q, k, v: attend(*(rotate(x, positions, self.base) for x in (q, k)), v)


class GatedFeedForward(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.up = nn.Linear(config.d_model, 2 * config.d_ff)
        self.down = nn.Linear(config.d_ff, config.d_model)

    def forward(self, x):
        gate, value = self.up(x).chunk(2, dim=-1)
        return self.down(nn.functional.silu(gate) * value)


class Gated(Transformer):
    """RMSNorm, a gated feed-forward net, and no bias anywhere."""

    def __init__(self, config):
        super().__init__(config)
        for layer in [*self.encoder.layers, *self.decoder.layers]:
            layer.feed_forward = GatedFeedForward(config)
        swap(self, nn.LayerNorm, lambda old: nn.RMSNorm(config.d_model, eps=1e-6))
        swap(self, nn.Linear, lambda old: nn.Linear(old.in_features, old.out_features, bias=False))


class GroupedAttention(MultiHeadAttention):
    def __init__(self, config):
        d_k, d_v = config.head_sizes()
        super().__init__(config.d_model, config.heads, d_k, d_v)
        self.groups = config.heads // 2
        self.w_k = nn.Linear(config.d_model, self.groups * d_k)
        self.w_v = nn.Linear(config.d_model, self.groups * d_v)

    def keys_values(self, x):
        return split_heads(self.w_k(x), self.groups), split_heads(self.w_v(x), self.groups)


class Grouped(Transformer):
    def __init__(self, config):
        super().__init__(config)
        swap(self, MultiHeadAttention, lambda old: GroupedAttention(config))


class Odd(Transformer):
    """Its own last layer, layers that share their weights, a frozen one, and whole numbers."""

    def __init__(self, config):
        super().__init__(config)
        self.output = nn.Linear(config.d_model, config.vocab_size)
        self.decoder.layers[0].feed_forward = self.encoder.layers[0].feed_forward
        self.encoder.layers[0].self_attention.w_o.requires_grad_(False)
        self.register_buffer("large", torch.tensor([2**40 + 1]))

    def logits(self, hidden):
        return self.output(hidden)


class QKNorm(Transformer):
    """Norms that hang on `w_q` and `w_k` by hooks, which find them through a closure."""

    def __init__(self, config):
        super().__init__(config)
        self.norms = nn.ModuleList()
        for attention in [m for m in self.modules() if isinstance(m, MultiHeadAttention)]:
            for linear in (attention.w_q, attention.w_k):
                self.hang(linear, nn.LayerNorm(linear.out_features))

    def hang(self, linear, norm):
        self.norms.append(norm)
        linear.register_forward_hook(lambda module, inputs, output: norm(output).to(output.dtype))


class GainedLinear(nn.Linear):
    def __init__(self, old):
        super().__init__(old.in_features, old.out_features)
        self.gain = nn.Parameter(torch.tensor(1.5))

    def forward(self, x):
        return self.gain * super().forward(x)


class Gained(Transformer):
    def __init__(self, config):
        super().__init__(config)
        swap(self, nn.Linear, GainedLinear)


class Experts(nn.Module):
    def __init__(self, config, count):
        super().__init__()
        self.router = nn.Linear(config.d_model, count)
        self.experts = nn.ModuleList(FeedForward(config.d_model, 8) for _ in range(count))

    def forward(self, x):
        gate, choice = self.router(x).softmax(dim=-1).max(dim=-1)
        out = torch.zeros_like(x)
        for number in choice.unique().tolist():
            mine = choice == number
            out[mine] = (gate[mine, None] * self.experts[number](x[mine])).to(out.dtype)
        return out


class Mixture(Transformer):
    """Each token goes to one expert, so a batch leaves some without a gradient."""

    experts = 16

    def __init__(self, config):
        super().__init__(config)
        swap(self, FeedForward, lambda old: Experts(config, self.experts))


class Spectral(Transformer):
    """PyTorch's two spectral norms. Both change their buffers in every pass of training."""

    def __init__(self, config):
        super().__init__(config)
        for layer in [*self.encoder.layers, *self.decoder.layers]:
            nn.utils.parametrizations.spectral_norm(layer.feed_forward.w_1)
            nn.utils.spectral_norm(layer.self_attention.w_q)


class Table(nn.Module):
    def __init__(self, rows, d_model):
        super().__init__()
        self.rows = nn.Embedding(rows, d_model)

    def forward(self, start, stop):
        return self.rows(torch.arange(start, stop, device=self.rows.weight.device))


class Tabled(Transformer):
    rows = 128

    def __init__(self, config):
        super().__init__(config)
        self.embedding.positions = Table(self.rows, config.d_model)


class EncoderWindow(Transformer):
    """A window in the encoder, which search honours, and a dropout of its own."""

    window, dropout = 16, 0.1

    def encode(self, source, kernel=literal):
        place, mask = torch.arange(source.size(1), device=source.device), padding_mask(source)
        near = (place[:, None] - place).abs() < self.window
        x = nn.functional.dropout(self.embedding(source), self.dropout, self.training)
        return Memory(self.encoder(x, kernel(mask & near)), mask)


class WindowInDecode(Transformer):
    window = 16

    def decode(self, target, memory, kernel=literal):
        place = torch.arange(target.size(1), device=target.device)
        own = kernel(target_mask(target) & (place[:, None] - place < self.window))
        return self.decoder(self.embedding(target), memory.encoded, own, kernel(memory.mask))


class Keeps(Transformer):
    """`make` gives something that it keeps in a plain attribute, and `use` applies that."""

    make = staticmethod(lambda d: [nn.Linear(d, d), nn.Dropout(0.1)])
    use = staticmethod(lambda extra, x: x + extra[1](extra[0](x)))

    def __init__(self, config):
        super().__init__(config)
        self.extra = self.make(config.d_model)

    def logits(self, hidden):
        return super().logits(self.use(self.extra, hidden))


def keeping(make, use):
    return type("Keeps", (Keeps,), {"make": staticmethod(make), "use": staticmethod(use)})


class Counts(Transformer):
    """It changes after so many passes of training, and keeps the count in a plain number."""

    after = 0

    def __init__(self, config):
        super().__init__(config)
        self.passes = 0

    def logits(self, hidden):
        self.passes += self.training
        return super().logits(hidden) * (2 if self.passes > self.after else 1)


class Leaking(Transformer):
    def decode(self, target, memory, kernel=literal):
        own = kernel(padding_mask(target))
        return self.decoder(self.embedding(target), memory.encoded, own, kernel(memory.mask))


class CountsFromZero(Rotary):
    def self_attend(self, attend, positions):
        return super().self_attend(attend, torch.arange(len(positions)))


class CountsAlongHypotheses(Rotary):
    def self_attend(self, attend, positions):
        return super().self_attend(attend, positions[0] + torch.arange(len(positions)))


class SentenceNorm(nn.Module):
    def forward(self, x):
        return nn.functional.layer_norm(x, x.shape[1:])


class NormsTheSource(Transformer):
    def __init__(self, config):
        super().__init__(config)
        swap(self.encoder, nn.LayerNorm, lambda old: SentenceNorm())


class NormsTheTarget(Transformer):
    def __init__(self, config):
        super().__init__(config)
        swap(self.decoder, nn.LayerNorm, lambda old: SentenceNorm())


class ChangesForward(Transformer):
    def forward(self, source, target, kernel=literal):
        return 2 * super().forward(source, target, kernel)


class AlwaysDrops(Transformer):
    def logits(self, hidden):
        return super().logits(nn.functional.dropout(hidden, 0.1))


class Forgets(Transformer):
    def __init__(self, config):
        super().__init__(config)
        self.spare = nn.Linear(2, 2)


class Raises(Transformer):
    def self_attend(self, attend, positions):
        return lambda q, k, v: attend(q, k, v) + torch.ones(99)
