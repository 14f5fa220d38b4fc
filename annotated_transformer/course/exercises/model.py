"""The exercises of the chapters on the whole model, and on putting it together."""

from copy import deepcopy

import torch
from torch import nn

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.exercises.linking import STAND_INS, wired
from annotated_transformer.course.exercises.stand_ins import (
    my_decode,
    my_encode,
    my_multi_head,
    my_transformer,
)
from annotated_transformer.course.exercises.weights import changed, random_weights
from annotated_transformer.course.i18n import tr
from annotated_transformer.model.encoder import EncoderLayer, ModelConfig
from annotated_transformer.model.masks import causal_mask, padding_mask

_SOURCE = torch.tensor([[3, 4, 5, 2], [9, 2, 0, 0]])
_TARGET = torch.tensor([[1, 6, 7, 8], [1, 12, 11, 10]])
_FIRST_ONLY = "only the first layer is used; is `return` inside the loop?"
_LAST_ONLY = "only the last layer has any effect; each must read the output of the one before"


def _with(name: str, **parts: Answer) -> Answer:
    """The stand-in called `name`, with some of the parts below it replaced."""
    return wired(STAND_INS | parts)[name]


def check_encoder_layer_parameters(answer: Answer) -> None:
    for d_model, d_ff in [(16, 40), (8, 8)]:
        parameters = list(EncoderLayer(ModelConfig(d_model=d_model, d_ff=d_ff)).parameters())
        right = sum(p.numel() for p in parameters)
        mistakes = {
            "each of the two norms has a scale and a shift": right - 4 * d_model,
            "the linear maps have biases": right - 5 * d_model - d_ff,
            "attention has four maps: W^O too": right - d_model * (d_model + 1),
            "that counts the matrices alone; add biases and norms": sum(
                p.numel() for p in parameters if p.dim() == 2
            ),
        }
        same(
            answer(d_model, d_ff),
            right,
            tr("d_model {d_model} and d_ff {d_ff}", d_model=d_model, d_ff=d_ff),
            mistakes,
        )


def check_my_encode(answer: Answer) -> None:
    w = random_weights()
    unmasked = _with("my_encode", my_padding_mask=lambda ids: padding_mask(ids) | True)
    causal = _with("my_encode", my_padding_mask=lambda ids: padding_mask(ids) & causal_mask(4))
    mistakes = {
        _FIRST_ONLY: my_encode(_SOURCE, changed(w, encoder=w.encoder[:1])),
        _LAST_ONLY: my_encode(_SOURCE, changed(w, encoder=w.encoder[1:])),
        "each layer has its own weights": my_encode(_SOURCE, changed(w, encoder=w.encoder[:1] * 2)),
        "the padding is not hidden": unmasked(_SOURCE, w),
        "the encoder may see the whole source; it has no causal mask": causal(_SOURCE, w),
        "the positions are missing; `my_input` adds them": _with(
            "my_encode", my_input=STAND_INS["my_embed"]
        )(_SOURCE, w),
    }
    found = answer(_SOURCE, w)
    same(found, my_encode(_SOURCE, w), "a source of shape (2, 4) and two layers", mistakes)
    w.encoder.append(w.encoder[0])
    same(answer(_SOURCE, w), my_encode(_SOURCE, w), "three layers")


def check_my_decode(answer: Answer) -> None:
    w, encoded, mask = random_weights(), torch.randn(2, 4, 12), padding_mask(_SOURCE)
    given = _TARGET, encoded, mask
    peeking = _with("my_decode", my_causal_mask=lambda length: causal_mask(length) | True)
    mistakes = {
        _FIRST_ONLY: my_decode(*given, changed(w, decoder=w.decoder[:1])),
        _LAST_ONLY: my_decode(*given, changed(w, decoder=w.decoder[1:])),
        "a position can see later ones; join the causal mask to the other with &": peeking(
            *given, w
        ),
        "the source's padding is not hidden": my_decode(_TARGET, encoded, mask | True, w),
        "the two masks have changed places": _with(
            "my_decode",
            my_decoder_layer=lambda y, x, own, cross, w: STAND_INS["my_decoder_layer"](
                y, x, cross, own, w
            ),
        )(*given, w),
    }
    found = answer(*given, w)
    same(found, my_decode(*given, w), "4 tokens on each side", mistakes)
    given = _TARGET[:, :3], encoded, mask
    found = answer(*given, w)
    same(found, my_decode(*given, w), "4 source and 3 target tokens")
    given = _TARGET.where(_SOURCE != 0, 0), encoded, mask
    mistakes = {
        "the target's padding is not hidden; join both masks with &": _with(
            "my_decode", my_padding_mask=lambda ids: padding_mask(ids) | True
        )(*given, w)
    }
    same(answer(*given, w), my_decode(*given, w), "a padded target", mistakes)


def check_my_transformer(answer: Answer) -> None:
    w = random_weights()
    right, found = my_transformer(_SOURCE, _TARGET, w), answer(_SOURCE, _TARGET, w)
    if getattr(found, "shape", None) == (2, 4, 12):
        raise WrongAnswerError("those are the decoder's vectors; score them against the table")
    unmasked = my_decode(_TARGET, my_encode(_SOURCE, w), padding_mask(_TARGET), w)
    mistakes = {
        "those are probabilities; return the logits, before softmax": right.softmax(-1),
        "those are log-probabilities; return the logits, since the loss takes the softmax": (
            right.log_softmax(-1)
        ),
        "the factor √d_model is for the input alone": right * 12**0.5,
        "the encoder reads the source, and the decoder the target": my_transformer(
            _TARGET, _SOURCE, w
        ),
        "the decoder needs the padding mask of the source": unmasked @ w.table.T,
    }
    same(found, right, "4 tokens on each side and a vocabulary of 20", mistakes)


def check_load_linear(answer: Answer) -> None:
    for inputs, outputs in [(2, 3), (4, 4)]:
        linear, case = nn.Linear(inputs, outputs), f"nn.Linear({inputs}, {outputs})"
        linear.requires_grad_(False).weight.copy_(torch.arange(inputs * outputs).view(outputs, -1))
        right = linear(torch.eye(inputs))
        found = answer(deepcopy(linear))
        if not isinstance(found, tuple | list) or len(found) != 2:
            raise WrongAnswerError("return two things: the matrix and the bias")
        matrix, bias = shaped(found[0], right, tr("the W of {case}", case=case)), found[1]
        same(bias, linear.bias, tr("the b of {case}", case=case))
        if not (matrix + bias).allclose(right):
            raise WrongAnswerError(
                tr(
                    "for {case}, W has the right shape, but x @ W + b is not what the layer gives",
                    case=case,
                )
            )


def check_without_head(answer: Answer) -> None:
    x, mask = torch.randn(2, 4, 12), padding_mask(_SOURCE)
    for heads, head in [(3, 1), (2, 0)]:
        w = changed(random_weights().encoder[0].self_attention, heads=heads)
        keep = torch.arange(12) // (12 // heads) != head
        found = answer(w, head)
        if not hasattr(found, "W_O"):
            raise WrongAnswerError("return all of the attention's weights, in the form of `w`")
        wrong = {
            "the head is still at work": w,
            "the columns of W_O are the outputs, which all heads share; a head has rows": changed(
                w, W_O=w.W_O * keep
            ),
            "a head with no queries still averages the values": changed(
                w, W_Q=w.W_Q * keep, b_Q=w.b_Q * keep
            ),
            "the head still passes on its share of b_V": changed(w, W_V=w.W_V * keep),
        }
        same(
            my_multi_head(x, x, mask, found),
            my_multi_head(x, x, mask, changed(w, W_V=w.W_V * keep, b_V=w.b_V * keep)),
            tr("the output without head {head} of {heads}", head=head, heads=heads),
            {message: my_multi_head(x, x, mask, weights) for message, weights in wrong.items()},
        )
