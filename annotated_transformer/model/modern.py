from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional as F

from annotated_transformer.model.decoder import DecoderLayer
from annotated_transformer.model.encoder import EncoderLayer, ModelConfig
from annotated_transformer.model.masks import Attend
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.today.llama import rotate


@dataclass(frozen=True)
class ModernConfig(ModelConfig):
    """The paper's sizes, and a switch for each of three later layers."""

    rms_norm: bool = False
    rotary: bool = False  # RoPE, in the place of the sinusoids
    gated: bool = False


class NarrowRMSNorm(nn.RMSNorm):
    """PyTorch's RMS norm. In mixed precision, its output stays as narrow as its input."""

    def forward(self, x: Tensor) -> Tensor:
        return F.rms_norm(x, self.normalized_shape, self.weight.to(x.dtype), 1e-5)


class SwiGLU(nn.Module):
    """(SiLU(x W_gate) ⊙ x W_1) W_2, with biases, and the first weights of the other layers."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.w_gate, self.w_1 = nn.Linear(d_model, d_ff), nn.Linear(d_model, d_ff)
        self.w_2 = nn.Linear(d_ff, d_model)
        for linear in (self.w_gate, self.w_1, self.w_2):
            nn.init.normal_(linear.weight, std=(3 * linear.in_features) ** -0.5)
            nn.init.zeros_(linear.bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.w_2(F.silu(self.w_gate(x)) * self.w_1(x))


class NoPositions(nn.Module):
    def forward(self, start: int, stop: int) -> int:
        return 0


class ModernTransformer(Transformer):
    """The paper's translator, with the later layers that its config switches on."""

    config: ModernConfig

    def __init__(self, config: ModernConfig) -> None:
        super().__init__(config)
        if config.rotary:
            self.embedding.positions = NoPositions()
        for module in list(self.modules()):
            if config.gated and isinstance(module, EncoderLayer | DecoderLayer):
                module.feed_forward = SwiGLU(config.d_model, config.d_ff)
            if config.rms_norm and isinstance(getattr(module, "norm", None), nn.LayerNorm):
                module.norm = NarrowRMSNorm(config.d_model)

    def self_attend(self, attend: Attend, positions: Tensor) -> Attend:
        def turned(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            return attend(rotate(q, positions, 10_000), rotate(k, positions, 10_000), v)

        return turned if self.config.rotary else attend
