"""`check_model`: test a model's causality, masking, cache and gradients on random ids."""

from contextlib import suppress
from functools import partial

import torch
from torch import Tensor, nn

from annotated_transformer.decoding.cache import stepper
from annotated_transformer.errors import InputError
from annotated_transformer.model.masks import PAD
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.learning import make_batch
from annotated_transformer.training.scale import Objective
from . import attributes, building

_SHORT, LONG = 8, 256  # tokens. The second is the default of max_length.
_LEAST = 64  # search may write 50 tokens more than it reads
_PATIENCE = 12  # draws of the weights in which no further weight gets a gradient
TOO_SHORT = (
    "if it has a table of positions, make that longer, or give it config.positions rows and set "
    "positions and learned_positions=true, so that search stays within it"
)
_REGISTER = "Keep modules in an nn.ModuleList or nn.ModuleDict, and weights in an nn.ParameterList"
_RANDOM = (
    "gives two answers to one question, even after eval(). If it calls functional.dropout, pass "
    "training=self.training, or use nn.Dropout"
)
_FUTURE = (
    "lets a position see later ones: changing the end of the target changed its beginning. In "
    "training it would copy the next token, and in translation that token is not there yet. Look "
    "for self-attention in the decoder without the causal mask, or for a norm, mean or "
    "convolution along the sentence. A norm should run over one token's d_model numbers"
)
_PADDING = (
    "is changed by padding: a sentence gave one result alone, and another with PAD after it. Its "
    "translation would depend on the longest sentence in its batch. Look for attention without "
    "the padding mask, or for a norm or mean along the sentence, which counts PAD in. A norm "
    "should run over one token's d_model numbers"
)
_BATCH = (
    "lets the sentences of a batch change one another. Look for a norm or mean over the first "
    "axis, or for a view or reshape where a transpose was meant"
)
_FORWARD = (
    "has a forward that differs from logits(decode(target, encode(source))). Training and search "
    "call those three and never forward, so make the change in them"
)
_ONE = (
    "decodes differently step by step than in one pass, so it would train well and then translate "
    "badly. Search gives the decoder one new token at a time. Code that counts positions along "
    "its input, as arange(length) does, then takes every token for the first. Override "
    "self_attend(attend, positions), which is told the true positions. Also, search never calls "
    "decode, so a mask or a window that is made there is lost: make changes in the embedding and "
    "the layers. Or set use_cache = False in the class, for a slower search that calls decode"
)
_SEVERAL = (
    "decodes one hypothesis rightly and several wrongly, so beam search would translate badly. "
    "Search lays its hypotheses side by side, on the axis where a sentence's tokens usually are, "
    "but all are at the same position. Look for code that counts or mixes along that axis. Use "
    "the positions that self_attend(attend, positions) is given, just as they are"
)


def _stepped(model: Transformer, source: Tensor, targets: Tensor) -> Tensor:
    """The logits of `targets`, which are rival hypotheses for one source, as search finds them."""
    step, owners, found = stepper(model, source), targets.new_empty(0), []
    for t, tokens in enumerate(targets.T):
        order = torch.arange(len(targets)).roll(t)  # in a beam they keep changing places
        owners = torch.cat([owners, order])  # of the tokens in the cache
        hidden = step(tokens[None, order], (order[:, None] == owners)[None])[0]
        found.append(hidden[order.argsort()])
    return model.logits(torch.stack(found, dim=1))


def _whole(model: Transformer, source: Tensor, target: Tensor) -> Tensor:
    return model.logits(model.decode(target, model.encode(source)))


@torch.no_grad()
def check_outputs(model: Transformer, length: int) -> None:
    """The trials of causality, padding and stepwise decoding, on `model` itself."""
    name, (source, target) = type(model).__name__, building.random_ids(model.config, 3, length)
    half, whole = max(1, target.size(1) // 2), partial(_whole, model.eval())

    def expect(found: Tensor, wanted: Tensor, fault: str) -> None:
        if found.shape != wanted.shape or not found.allclose(wanted, rtol=1e-3, atol=1e-3):
            where = f". This shows in sentences of {length} tokens" * (length > _SHORT)
            raise InputError(f"{name} {fault}{where}")

    logits = whole(source, target)
    if logits.shape != (*target.shape, model.config.vocab_size) or not logits.isfinite().all():
        raise InputError(
            f"{name} must give a finite logit for each of (batch, length, vocab_size), but for "
            f"{(*target.shape, model.config.vocab_size)} it gave {(*logits.shape,)}, of which "
            f"{int((~logits.isfinite()).sum())} are NaN or infinite"
        )
    held = attributes.unsaved_attributes(model).items()
    missed = [path for path, value in held if isinstance(value, nn.Module) and value.training]
    hint = f". eval() does not reach {attributes.listed(missed)}. {_REGISTER}" * bool(missed)
    expect(whole(source, target), logits, _RANDOM + hint)
    other_end = torch.cat([target[:, :half], target[:, half:].roll(1, dims=0)], dim=1)
    for training in (True, False):  # some norms look along the sentence only while they train
        beginnings = []
        for ids in (target, other_end):
            with building.seeded(0):  # the same dropout, and a copy, since buffers may change
                fresh = attributes.copy_of(model).train(training)
                beginnings.append(_whole(fresh, source, ids)[:, :half])
        expect(beginnings[0], beginnings[1], _FUTURE)

    short = source[:, :half], target[:, :half]
    padded = (torch.nn.functional.pad(ids, (0, source.size(1) - half), value=PAD) for ids in short)
    expect(whole(*padded)[:, :half], whole(*short), _PADDING)
    expect(whole(source[1:2], target[1:2]), logits[1:2], _BATCH)
    expect(model(source, target), logits, _FORWARD)
    with building.wrap_errors(name, "decoding step by step, as search does"):
        expect(_stepped(model, source[:1], target[:1]), logits[:1], _ONE)
        expect(_stepped(model, source[:1], target), whole(source[[0, 0, 0]], target), _SEVERAL)


@torch.no_grad()
def _workable_length(model: Transformer, most: int) -> int:
    """Find a length, up to `most`, that the model can read. Refuse it if `_LEAST` is too long."""
    for length in (most, 2 * _LEAST):
        with suppress(IndexError, RuntimeError, ValueError, AssertionError):
            _whole(model, *building.random_ids(model.config, 1, length))
            return length
    doing = f"reading a pair of {_LEAST} tokens ({TOO_SHORT})"
    with building.wrap_errors(type(model).__name__, doing):
        _whole(model, *building.random_ids(model.config, 1, _LEAST))
    return _LEAST


def _loss(model: Transformer, rows: int, length: int) -> Tensor:
    batch = make_batch(*building.random_ids(model.config, rows, length))
    loss: Tensor = Objective(model.train(), smoothing=0.1)(batch)
    return loss


def _check_registered(model: Transformer) -> None:
    """Refuse a model whose loss depends on a weight that is not among its parameters."""
    nodes, coming = set(), [_loss(model, 3, _SHORT).grad_fn]
    while coming:
        if (node := coming.pop()) and node not in nodes:
            nodes.add(node)
            coming += [earlier for earlier, _ in node.next_functions]
    used = {id(node.variable) for node in nodes if hasattr(node, "variable")}
    if strays := used - {id(weight) for weight in model.parameters()}:
        names = [
            path
            for path, value in attributes.unsaved_attributes(model).items()
            if id(value) in strays
        ]
        raise InputError(
            f"{type(model).__name__} uses weights that are not among its parameters(), so they "
            f"would be neither trained nor saved: {attributes.listed(names) or 'global ones'}. "
            f"{_REGISTER}"
        )


def _check_gradients(model: Transformer, length: int) -> None:
    """Refuse weights that never get a gradient. The weights are redrawn, to wake idle experts."""
    unused = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    fruitless = 0
    while unused and fruitless < _PATIENCE:
        _loss(model, *((1, length) if fruitless == 1 else (16, _SHORT))).backward()
        left = {name: weight for name, weight in unused.items() if weight.grad is None}
        unused, fruitless = left, fruitless + 1 if len(left) == len(unused) else 0
        for weight in model.parameters() if unused else ():
            if weight.dim() > 1:
                weight.data.normal_(std=weight.size(-1) ** -0.5)
    if unused:
        raise InputError(
            f"{type(model).__name__} has weights that never reach the loss, and so cannot learn: "
            f"{attributes.listed(list(unused))}. Use them, delete them, or call "
            "requires_grad_(False) on them. A router learns only if its probabilities multiply "
            "the experts' outputs"
        )


def check_at_length(model: Transformer, most: int) -> None:
    """`check_model`, with short sentences and with ones of up to `most` tokens."""
    with (
        building.seeded(0),
        torch.inference_mode(False),
        torch.enable_grad(),
        building.wrap_errors(type(model).__name__, "reading a batch of pairs"),
    ):
        trial = attributes.copy_of(model).to("cpu", torch.float32)
        for name, weight in trial.named_parameters():  # one that starts at 0 would hide a fault
            weight.data += 0.5 * building.noise(name, weight)
        _check_registered(trial)
        check_outputs(trial, _SHORT)
        length = _workable_length(trial, most)
        try:
            check_outputs(trial, length)
        except InputError:  # among so many tokens, rounding may have tipped a router's near tie
            check_outputs(trial, length)
        _check_gradients(trial, length)


def check_model(model: Transformer) -> None:
    """Try a model for the faults that let it train well and then translate badly.

    No position may see a later one. Padding and the rest of the batch must change nothing.
    Decoding step by step, with one hypothesis and with several, must equal the whole pass. Every
    weight must be registered, and get a gradient. It tries sentences of 8 tokens and of 256.
    `train` does this for any `architecture` that it is given.

    Args:
        model: A `Transformer`, or an instance of a subclass. A copy of it is tried, on the CPU.

    Raises:
        InputError: What went wrong, why it matters, and where to look.
    """
    if not isinstance(model, Transformer):
        given = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise InputError(f"check_model takes a Transformer, such as Mine(config), not {given}")
    if model.config.vocab_size < 8:
        raise InputError("check_model needs a vocab_size of 8 or more, to make up sentences")
    check_at_length(model, LONG)
