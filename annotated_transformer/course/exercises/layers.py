"""The exercises of the chapters on the encoder and the decoder."""

from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace as Weights

import torch
from torch import Tensor
from torch.nn import functional as F

from annotated_transformer.course.exercises import stand_ins
from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.exercises.stand_ins import (
    my_feed_forward,
    my_layer_norm,
    my_multi_head,
)
from annotated_transformer.course.exercises.weights import changed, random_weights
from annotated_transformer.course.i18n import tr
from annotated_transformer.model.attention import attention
from annotated_transformer.model.masks import causal_mask, padding_mask

_Sublayer = Callable[[Tensor], Tensor]
_PADDING = padding_mask(torch.tensor([[3, 4, 5, 6], [7, 8, 0, 0]]))


def check_normalise(answer: Answer) -> None:
    x, case = torch.tensor([[1.0, 0, 2, 1], [1, 3, 0, 1]]), tr("two tokens of 4 dimensions")
    spread = float(shaped(answer(x), x, case)[0].square().mean())
    if abs(spread - 1) > 1e-3:
        raise WrongAnswerError(
            tr(
                "for the row (1, 0, 2, 1), the squares of the result have a mean of "
                "{spread}, where a variance of 1 would give 1",
                spread=f"{spread:.2f}",
            )
        )
    right, small = F.layer_norm(x / 1000, [4]), answer(x / 1000)
    if not small.allclose(right, atol=1e-3):
        raise WrongAnswerError(
            tr(
                "ordinary rows are now right, but (0.001, 0, 0.002, 0.001) is not: its third "
                "entry becomes {found}, and the equation gives {right}",
                found=f"{small[0, 2]:.2f}",
                right=f"{right[0, 2]:.2f}",
            )
        )
    x = torch.randn(2, 3, 6)
    same(answer(x), F.layer_norm(x, [6]), "x of shape (2, 3, 6)")


def check_my_layer_norm(answer: Answer) -> None:
    w = random_weights().encoder[0].norm_1
    for x in (torch.randn(2, 3, 12), torch.randn(2, 3, 12) / 1000):
        centred, plain = x - x.mean(-1, keepdim=True), F.layer_norm(x, [12])
        variance = centred.square().mean(-1, keepdim=True)
        normalised = {
            "the variance is divided by n - 1": centred / (variance * 12 / 11 + 1e-5).sqrt(),
            "ε belongs inside the root": centred / (variance.sqrt() + 1e-5),
            "ε is missing, or far too small; it is 1e-5": centred / variance.sqrt(),
            "divide by the root of the variance": centred / (variance + 1e-5),
            "each token needs its own mean and variance": F.layer_norm(x, x.shape),
        }
        mistakes = {message: w.gamma * wrong + w.beta for message, wrong in normalised.items()} | {
            "γ and β are not applied": plain,
            "β is not added": w.gamma * plain,
            "multiply by γ first, and then add β": w.gamma * (plain + w.beta),
        }
        found = shaped(answer(x, w), x, "x of shape (2, 3, 12)")
        # If only ε differs, the size of each normalised row says which it was.
        eps = (variance / ((found - w.beta) / w.gamma).square().mean(-1, True) - variance).median()
        if eps > 1e-10:
            message = tr("ε is about {eps}, and the book's is 1e-5", eps=f"{eps:.0e}")
            mistakes[message] = w.gamma * centred / (variance + eps).sqrt() + w.beta
        same(found, my_layer_norm(x, w), "x of shape (2, 3, 12)", mistakes)


def check_my_feed_forward(answer: Answer) -> None:
    w, x = random_weights().encoder[0].feed_forward, torch.randn(2, 3, 12)
    wide, right = x @ w.W_1 + w.b_1, my_feed_forward(x, w)
    mistakes = {
        "max(0, ·) is missing, so this is one linear map": wide @ w.W_2 + w.b_2,
        "max(0, ·) comes between the two maps, not last": (wide @ w.W_2 + w.b_2).relu(),
        "there is no max(0, ·) after the second map": right.relu(),
        "b_1 is added before max(0, ·)": ((x @ w.W_1).relu() + w.b_1) @ w.W_2 + w.b_2,
        "the biases are missing": (x @ w.W_1).relu() @ w.W_2,
        "b_2 is missing": right - w.b_2,
        "the paper's activation function is ReLU; try GELU later, in your file": (
            F.gelu(wide) @ w.W_2 + w.b_2
        ),
        "leave the residual connection to the layer": x + right,
    }
    same(answer(x, w), right, "x of shape (2, 3, 12)", mistakes)


def _wrongly_wrapped(
    x: Tensor, sublayers: dict[str, _Sublayer], norms: Sequence[Weights]
) -> dict[str, Tensor]:
    """What a layer gives for each way of getting "add and norm" wrong, at one step or at all."""
    Step = Callable[[Tensor, _Sublayer, _Sublayer], Tensor]
    slips: dict[str, Step] = {
        "the residual connection is missing around {where}": lambda y, f, norm: norm(f(y)),
        "the norm is missing after {where}": lambda y, f, _: y + f(y),
        "around {where}, add that sub-layer's own input, not the layer's": lambda y, f, n: n(
            x + f(y)
        ),
        "around {where}, add first and then normalise the sum": lambda y, f, norm: y + norm(f(y)),
        "the norm comes before {where}; the paper has it after the sum": lambda y, f, n: (
            y + f(n(y))
        ),
        "{where} must read the result of the step before it": lambda y, f, norm: norm(y + f(x)),
        "{where} is left out": lambda y, *_: y,
        "the norm after {where} has its own weights": lambda y, f, _: my_layer_norm(
            y + f(y), norms[0]
        ),
    }

    everywhere = tr("each sub-layer")

    def layer(slip: Step, where: str) -> Tensor:
        y = x
        for (name, sublayer), w in zip(sublayers.items(), norms, strict=True):
            norm = partial(my_layer_norm, w=w)
            slipped = where in (name, everywhere)
            y = slip(y, sublayer, norm) if slipped else norm(y + sublayer(y))
        return y

    return {
        tr(message, where=tr(where)): layer(slip, where)
        for where in (*sublayers, everywhere)
        for message, slip in slips.items()
    }


def check_my_encoder_layer(answer: Answer) -> None:
    w, x = random_weights().encoder[0], torch.randn(2, 4, 12)
    sublayers: dict[str, _Sublayer] = {
        "self-attention": lambda x: my_multi_head(x, x, _PADDING, w.self_attention),
        "the feed-forward network": lambda x: my_feed_forward(x, w.feed_forward),
    }
    mistakes = _wrongly_wrapped(x, sublayers, [w.norm_1, w.norm_2])
    mistakes[tr("the mask is not used")] = stand_ins.my_encoder_layer(x, _PADDING | True, w)
    found = answer(x, _PADDING, w)
    same(found, stand_ins.my_encoder_layer(x, _PADDING, w), "x of shape (2, 4, 12)", mistakes)


def check_consult(answer: Answer) -> None:
    w_q, w_k, w_v = torch.randn(3, 4, 4) / 2
    for src, tgt in [(3, 3), (5, 2)]:
        x, y = torch.randn(src, 4), torch.randn(tgt, 4)
        right, case = (
            attention(y @ w_q, x @ w_k, x @ w_v),
            tr("{src} source and {tgt} target tokens", src=src, tgt=tgt),
        )
        mistakes = {
            "the output is an average of what the target already holds, and so brings it none of "
            "the source's words": attention(x @ w_q, y @ w_k, y @ w_v),
            "the source has no effect on the output": attention(y @ w_q, y @ w_k, y @ w_v),
            "the target has no effect on the output": attention(x @ w_q, x @ w_k, x @ w_v),
        }
        if src == tgt:
            mistakes[tr("a key and its value must belong to the same token")] = attention(
                y @ w_q, x @ w_k, y @ w_v
            )
        same(answer(x, y, w_q, w_k, w_v), right, case, mistakes)


def check_through_sublayers(answer: Answer) -> None:
    y, case = torch.randn(2, 3, 4), tr("y of shape (2, 3, 4)")
    if not shaped(answer(y, [torch.zeros_like] * 3), y, case).any():
        raise WrongAnswerError(
            "with sub-layers that have nothing to add, and so return zeros, every token comes "
            "out as zeros; it should still be itself, normalised"
        )
    first, second = torch.randn(2, 4, 4)
    sublayers: dict[str, _Sublayer] = {
        "the first sub-layer": lambda y: y @ first,
        "the second sub-layer": lambda y: y @ second,
    }
    right = y
    for sublayer in sublayers.values():
        right = F.layer_norm(right + sublayer(right), [4])
    mistakes = _wrongly_wrapped(y, sublayers, [Weights(gamma=None, beta=None)] * 2)
    same(answer(y, list(sublayers.values())), right, case, mistakes)


def check_my_decoder_layer(answer: Answer) -> None:
    w, own, right = random_weights().decoder[0], causal_mask(4), stand_ins.my_decoder_layer
    y, encoded = torch.randn(2, 2, 4, 12)
    sublayers: dict[str, _Sublayer] = {
        "self-attention": lambda y: my_multi_head(y, y, own, w.self_attention),
        "cross-attention": lambda y: my_multi_head(y, encoded, _PADDING, w.cross_attention),
        "the feed-forward network": lambda y: my_feed_forward(y, w.feed_forward),
    }

    def with_cross(cross: _Sublayer) -> Tensor:
        z = my_layer_norm(y + sublayers["self-attention"](y), w.norm_1)
        z = my_layer_norm(z + cross(z), w.norm_2)
        return my_layer_norm(z + my_feed_forward(z, w.feed_forward), w.norm_3)

    mistakes = _wrongly_wrapped(y, sublayers, [w.norm_1, w.norm_2, w.norm_3]) | {
        "the two masks have changed places": right(y, encoded, _PADDING, own, w),
        "cross-attention looks at the source, so it takes `source_mask`": right(
            y, encoded, own, own, w
        ),
        "self-attention can see the future; it takes `target_mask`": right(
            y, encoded, _PADDING, _PADDING, w
        ),
        "cross-attention has weights of its own": right(
            y, encoded, own, _PADDING, changed(w, cross_attention=w.self_attention)
        ),
        "the last norm has weights of its own": right(
            y, encoded, own, _PADDING, changed(w, norm_3=w.norm_2)
        ),
        "in cross-attention the source is asking; the queries come from the target": with_cross(
            lambda z: my_multi_head(encoded, z, _PADDING, w.cross_attention)
        ),
        "the layer never reads `encoded`": with_cross(
            lambda z: my_multi_head(z, z, _PADDING, w.cross_attention)
        ),
    }
    given = y, encoded, own, _PADDING, w
    same(answer(*given), right(*given), "4 tokens on each side", mistakes)
    given = y[:, :3], encoded, causal_mask(3), _PADDING, w
    same(answer(*given), right(*given), "4 source and 3 target tokens")
