"""The second half of a check: an answer against ours, at many sizes, with its dtype and gradients.

The first half, `check_NAME`, knows the usual mistakes. This half catches all the others.
"""

import random
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace as Weights
from typing import Any

import torch
from torch import Tensor, nn

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same
from annotated_transformer.course.exercises.guarding import limited
from annotated_transformer.course.exercises.linking import LAYERS, STAND_INS, wired
from annotated_transformer.course.exercises.references import REFERENCES, Sizes, ids
from annotated_transformer.course.exercises.weights import random_weights
from annotated_transformer.course.i18n import tr


def leaves(value: Any) -> Iterator[Tensor]:
    """The tensors in `value` that want a gradient."""
    if isinstance(value, Tensor) and value.requires_grad:
        yield value
    elif isinstance(value, nn.Module):
        yield from leaves(list(value.parameters()))
    elif isinstance(value, Weights | list | tuple):
        for part in vars(value).values() if isinstance(value, Weights) else value:
            yield from leaves(part)


def _described(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"tensor{tuple(value.shape)}".replace(",)", ")")
    if isinstance(value, Weights | nn.Module):
        return "w" if isinstance(value, Weights) else "model"
    return f"{value:.3g}" if isinstance(value, float) else f"{value!r:.90}"


def _same_gradients(found: Tensor, wanted: Tensor, inputs: list[Tensor]) -> None:
    if not found.requires_grad:
        raise WrongAnswerError(
            "the numbers are right, but no gradient can flow back through them, so nothing "
            "would learn; look for `detach`, `.data`, `.item()` or `torch.tensor`"
        )
    gradients = partial(
        torch.autograd.grad,
        inputs=inputs,
        grad_outputs=torch.randn_like(wanted),
        materialize_grads=True,
    )
    right = gradients(wanted)
    try:
        given = gradients(found)
    except RuntimeError as error:
        raise WrongAnswerError(
            "the numbers are right, but the backward pass fails, since it needs a tensor that "
            "was changed in place; write `x = x + y` for `x += y`, and use no method whose name "
            "ends in `_`"
        ) from error
    allowed = 1e-3 * max(float(each.abs().max()) for each in right) + 1e-6
    for ours, theirs in zip(right, given, strict=True):
        if not theirs.isfinite().all():
            raise WrongAnswerError("the numbers are right, but their gradient holds NaN or ∞")
        if (theirs - ours).abs().max() > allowed:
            raise WrongAnswerError(
                "the numbers are right, but some of the gradient is lost on its way back, so the "
                "model would not learn as it should; look for `detach`, `.data`, `.item()`, or a "
                "new module or tensor that holds a copy of the weights"
            )


def _agree(found: Any, wanted: Any, case: str, inputs: list[Tensor]) -> None:
    if isinstance(wanted, tuple) and isinstance(wanted[0], Tensor):
        for one, other in zip(found, wanted, strict=True):
            _agree(one, other, case, inputs)
    elif isinstance(wanted, Tensor):
        scale = max(1.0, float(wanted.detach().double().abs().max()))
        same(found, wanted.detach(), case, atol=1e-4 * scale)
        if found.dtype != wanted.dtype:
            raise WrongAnswerError(
                tr(
                    "the numbers are right, but they are {found}, and the rest of the model "
                    "works in {wanted}",
                    found=found.dtype,
                    wanted=wanted.dtype,
                )
            )
        if wanted.requires_grad:
            _same_gradients(found, wanted, inputs)
    elif isinstance(wanted, int | float) and not isinstance(wanted, bool):
        same(found, wanted, case, atol=1e-6 * min(1, abs(wanted) or 1))
    elif found != wanted:
        values = {"case": case, "found": f"{found!r:.100}", "right": repr(wanted)}
        raise WrongAnswerError(
            tr("for {case}, the result is {found} and should be {right}", **values)
        )


def try_shapes(name: str, answer: Answer, seed: int) -> None:
    """Each axis gets a size of its own, several times over. Then the batch and the length are 1."""
    if name not in REFERENCES:
        return
    rng, (reference, arguments) = random.Random(seed), REFERENCES[name]
    for number in range(12):
        sizes = Sizes._make([*rng.sample(range(2, 10), 6), (1, 1, 30, 0.001)[number % 4], rng])
        given = arguments(sizes._replace(batch=1, length=1) if number == 4 else sizes)
        case = f"`{name}({', '.join(map(_described, given))})`"
        _agree(answer(*given), reference(*given), case, list(leaves(given)))


def try_in_the_model(answer: Answer, changed: list[str]) -> set[str]:
    """A part must train among the stand-ins as they do alone. Return the parts that it calls."""
    if (name := answer.__name__) not in LAYERS:
        return set()
    called = set()

    def noting(part: str) -> Answer:
        def call(*args: Any, **kwargs: Any) -> Any:
            called.add(part)
            return STAND_INS[part](*args, **kwargs)

        return call

    own = wired({part: noting(part) for part in STAND_INS} | {name: answer})[name]
    model = wired(STAND_INS | {name: lambda *args: own(*args)})["my_transformer"]
    try:
        # Among many tokens, rounding could tip a ReLU, and with it the gradient.
        for src, tgt, gradients in [(6, 5, True), (130, 75, False)]:
            given = ids(2, src), ids(2, tgt), random_weights(gradients=gradients)
            wanted = STAND_INS["my_transformer"](*given)
            with limited():
                found = model(*given)
            case = tr("a whole model, on {src} and {tgt} tokens", src=src, tgt=tgt)
            _agree(found, wanted, case, list(leaves(given)))
    except (WrongAnswerError, RuntimeError) as error:
        if not changed:
            raise
        raise WrongAnswerError(
            tr(
                "it changes its argument `{name}` in place, and the rest of the model still needs "
                "it; make a new tensor",
                name=changed[0],
            )
        ) from error
    return called
