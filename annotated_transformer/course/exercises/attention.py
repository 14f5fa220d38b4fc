"""The exercises of the chapters on attention, masks and heads."""

import math
from itertools import product
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.exercises.linking import STAND_INS, wired
from annotated_transformer.course.exercises.stand_ins import my_multi_head
from annotated_transformer.course.exercises.weights import changed, random_weights
from annotated_transformer.course.i18n import tr
from annotated_transformer.model.attention import attention, attention_weights
from annotated_transformer.model.masks import causal_mask, padding_mask
from annotated_transformer.model.multihead import join_heads, split_heads


def check_my_attention(answer: Answer) -> None:
    for batch in [(), (2,)]:
        q, k, v = torch.randn(*batch, 3, 16), torch.randn(*batch, 5, 16), torch.randn(*batch, 5, 9)
        dots = q @ k.mT
        mistakes = {
            "the scores are not scaled; divide them by √d_k": dots.softmax(-1) @ v,
            "the scores are divided by d_k, not by its root": (dots / 16).softmax(-1) @ v,
            "the scores are the weights as they stand; softmax is missing": dots / 4 @ v,
            "divide the scores before the softmax, not the weights after": dots.softmax(-1) / 4 @ v,
            "d_k is the number of a key's dimensions, not of a value's": (dots / 3).softmax(-1) @ v,
            "d_k is the size of the last axis, not the number of keys": (dots / 5**0.5).softmax(-1)
            @ v,
            "softmax runs over the queries; each query's weights must sum to 1": (dots / 4).softmax(
                -2
            )
            @ v,
        }
        same(
            answer(q, k, v),
            attention(q, k, v),
            tr("q of shape {shape}", shape=tuple(q.shape)),
            mistakes,
        )
    q, k, v = torch.randn(3, 4, 2)
    same(answer(q, k, v), attention(q, k, v), "d_k = 2")


def check_my_self_attention(answer: Answer) -> None:
    x, w_q, w_k, w_v = torch.randn(4, 4, 4) / 1.5
    q, k, v = x @ w_q, x @ w_k, x @ w_v
    mistakes = {
        "x is used as it is; make the queries, keys and values from it": attention(x, x, x),
        "the values need their matrix too": attention(q, k, x),
        "the queries and the keys have changed places": attention(k, q, v),
        "the tokens are the rows of x, so it is x @ W, not W @ x": attention(
            w_q @ x, w_k @ x, w_v @ x
        ),
        "the matrices need no transposing": attention(x @ w_q.T, x @ w_k.T, x @ w_v.T),
    }
    same(answer(x, w_q, w_k, w_v), attention(q, k, v), "4 tokens of 4 dimensions", mistakes)
    x, matrices = torch.randn(2, 3, 4), torch.randn(3, 4, 2)
    right = attention(x @ matrices[0], x @ matrices[1], x @ matrices[2])
    same(answer(x, *matrices), right, "x of shape (2, 3, 4) and d_k = 2")


def check_mix_values(answer: Answer) -> None:
    for batch, case in [
        ((), tr("one sentence")),
        ((2,), tr("a batch of two sentences")),
    ]:
        q, k = torch.randn(*batch, 3, 4), torch.randn(*batch, 5, 4)
        v, right = torch.eye(5).expand(*batch, 5, 5), attention_weights(q, k)
        weights = shaped(answer(q, k, v), right, case)  # these values hand the weights back
        if abs((total := float(weights.sum(-1).flatten()[0])) - 1) > 1e-4:
            raise WrongAnswerError(
                tr(
                    "for {case}, the first query's weights sum to {total}, so its output is not "
                    "an average of the values",
                    case=case,
                    total=f"{total:.2f}",
                )
            )
        same(weights, right, case)


def _boolean(found: Any, wanted: Tensor, case: str) -> Tensor:
    mask = shaped(found, wanted, case)
    if mask.dtype != torch.bool:
        raise WrongAnswerError(tr("the mask is {type}; it must be boolean", type=mask.dtype))
    if mask.equal(~wanted):
        raise WrongAnswerError("the mask is inverted; True means that attention is allowed")
    return mask


def check_my_padding_mask(answer: Answer) -> None:
    ids = torch.tensor([[3, 4, 5, 2], [1, 7, 0, 0]])
    right, case = padding_mask(ids), tr("ids of shape (2, 4)")
    mistakes = {"BOS and EOS are real tokens; only PAD is hidden": (ids > 2)[:, None, None]}
    same(_boolean(answer(ids), right, case), right, case, mistakes)


def check_my_causal_mask(answer: Answer) -> None:
    for length in (4, 1):
        right, case = causal_mask(length), tr("length {length}", length=length)
        mistakes = {
            "each position sees the later ones; the rows are the queries": right.T,
            "a position may see itself, or row 0 would see nothing at all": right.tril(-1),
            "each position can see the next one": torch.ones_like(right).tril(1),
        }
        same(_boolean(answer(length), right, case), right, case, mistakes)


def check_my_masked_attention(answer: Answer) -> None:
    q, k, v = torch.randn(2, 3, 5, 16), torch.randn(2, 3, 5, 16), torch.randn(2, 3, 5, 9)
    scores = q @ k.mT / 4
    padding = padding_mask(torch.tensor([[3, 4, 5, 2, 0], [6, 7, 0, 0, 0]]))
    for mask, case in [
        (padding, tr("a padding mask")),
        (causal_mask(5), tr("a causal mask")),
    ]:
        weights = {
            "the mask has no effect; `masked_fill` returns a new tensor, which you must keep": (
                scores.softmax(-1)
            ),
            "the allowed keys are hidden; fill the scores where the mask is False": (
                scores.masked_fill(mask, -math.inf).softmax(-1)
            ),
            "a score of 0 still gets weight, since e⁰ = 1; use -∞": (scores * mask).softmax(-1),
            "adding True or False to a score hides nothing": (scores + mask).softmax(-1),
            "the mask comes after the softmax, so the weights do not sum to 1": (
                scores.softmax(-1) * mask
            ),
            "the scores are not scaled; divide them by √d_k": attention_weights(q * 4, k, mask),
            "d_k is the size of the last axis, not the number of keys": attention_weights(
                q * 4 / 5**0.5, k, mask
            ),
        }
        mistakes = {message: wrong @ v for message, wrong in weights.items()}
        same(answer(q, k, v, mask), attention(q, k, v, mask), case, mistakes)


def check_attend_to_past(answer: Answer) -> None:
    q, k, v = torch.randn(3, 4, 6)
    right = attention(q, k, v, causal_mask(4))
    found = shaped(answer(q, k, v), right, "4 tokens")
    if not found.isfinite().all():
        raise WrongAnswerError("the output holds NaN or ∞; -∞ belongs in the scores alone")
    for name, other_k, other_v in [(tr("key"), q, v), (tr("value"), k, q)]:
        later = torch.cat([k[:3], other_k[3:]]), torch.cat([v[:3], other_v[3:]])
        if not answer(q, *later)[0].allclose(found[0], atol=1e-6):
            raise WrongAnswerError(
                tr(
                    "we changed the last token's {name}, and the first token's output changed, "
                    "so the future leaks into the past",
                    name=name,
                )
            )
    same(found, right, "4 tokens")


def check_window_mask(answer: Answer) -> None:
    for length, reach in [(5, 2), (4, 0)]:
        mask = _boolean(
            answer(length, reach),
            causal_mask(length).triu(-reach),
            tr("length {length}", length=length),
        )
        for i, j in product(range(length), repeat=2):
            if bool(mask[i, j]) != (0 <= i - j <= reach):
                raise WrongAnswerError(
                    tr("with reach {reach}, row {i} can see position {j}", reach=reach, i=i, j=j)
                    if mask[i, j]
                    else tr(
                        "with reach {reach}, row {i} cannot see position {j}", reach=reach, i=i, j=j
                    )
                )


def check_my_split_heads(answer: Answer) -> None:
    x = torch.arange(120.0).view(2, 5, 12)
    mistakes = {
        "that mixes different tokens; split the last axis, then swap two axes": x.view(2, 3, 5, 4),
        "the heads are interleaved; head 0 takes the first d dimensions": x.view(
            2, 5, 4, 3
        ).permute(0, 3, 1, 2),
    }
    same(answer(x, 3), split_heads(x, 3), "x of shape (2, 5, 12) and 3 heads", mistakes)
    same(answer(x[:1], 2), split_heads(x[:1], 2), "x of shape (1, 5, 12) and 2 heads")


def check_join_back(answer: Answer) -> None:
    x, case = torch.randn(2, 2, 3, 4), tr("2 heads and 3 tokens")
    token = torch.arange(3.0)[:, None].expand_as(x).contiguous()
    owners = shaped(answer(token), join_heads(x), case)[0, 0].unique().int().tolist()
    if len(owners) > 1:
        raise WrongAnswerError(
            tr(
                "the shape is right, but token 0's vector holds numbers from the tokens {owners}",
                owners=owners,
            )
        )
    mistakes = {
        "the heads are interleaved; head 0 fills the first d dimensions": (
            x.permute(0, 2, 3, 1).flatten(2)
        )
    }
    same(answer(x), join_heads(x), case, mistakes)


def check_my_multi_head(answer: Answer) -> None:
    w = random_weights().encoder[0].self_attention
    x, context = torch.randn(2, 2, 4, 12)
    mask = padding_mask(torch.tensor([[3, 4, 5, 6], [7, 8, 0, 0]]))

    def with_weights(**changes: Any) -> Tensor:
        return my_multi_head(x, context, mask, changed(w, **changes))

    def with_attention(function: Answer) -> Any:
        parts = wired(STAND_INS | {"my_masked_attention": function})
        return parts["my_multi_head"](x, context, mask, w)

    values = split_heads(x @ w.W_V + w.b_V, w.heads)
    mistakes = {
        "the keys and values must be made from `context`": my_multi_head(x, x, mask, w),
        "the queries are made from `x`, and the keys and values from `context`": my_multi_head(
            context, x, mask, w
        ),
        "the values are made from `context`, as the keys are": with_attention(
            lambda q, k, _, mask: attention(q, k, values, mask)
        ),
        "the mask is not used": my_multi_head(x, context, torch.ones_like(mask), w),
        "the joined heads must still go through W_O": with_weights(
            W_O=torch.eye(12), b_O=0 * w.b_O
        ),
        "the biases are missing": with_weights(b_Q=0, b_V=0, b_O=0 * w.b_O),
        "b_Q is missing": with_weights(b_Q=0),
        "b_V is missing": with_weights(b_V=0),
        "b_O is missing": with_weights(b_O=0 * w.b_O),
        "the matrices need no transposing": with_weights(
            W_Q=w.W_Q.T, W_K=w.W_K.T, W_V=w.W_V.T, W_O=w.W_O.T
        ),
        "that is one wide head; split into `w.heads` of them": with_weights(heads=1),
        "joining the heads mixes different tokens; swap the axes back first": with_attention(
            lambda *given: split_heads(attention(*given).reshape(x.shape), w.heads)
        ),
    }
    found = answer(x, context, mask, w)
    same(found, with_weights(), "x and context of shape (2, 4, 12), and 3 heads", mistakes)
    given = x[:, :3], context, mask, changed(w, heads=2)
    same(answer(*given), my_multi_head(*given), "3 queries, 4 keys and 2 heads")
