"""The exercises that write a search: greedy decoding, the cache and beam search."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course.beam_example import NEXT
from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same, shaped
from annotated_transformer.course.exercises.stand_ins import my_beam
from annotated_transformer.course.i18n import tr
from annotated_transformer.decoding.beam import Beam, Tokens, length_penalty
from annotated_transformer.decoding.greedy import plain_greedy
from annotated_transformer.model.attention import attention
from annotated_transformer.model.encoder import ModelConfig
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.translator import Translator
from annotated_transformer.training.learning import BOS, EOS

_Table = Mapping[Tokens, Mapping[str, float]]


def _listed(found: Any, kind: type, name: str) -> list[Any]:
    if found is None:
        raise WrongAnswerError("the function returned nothing; is `return` missing?")
    if not isinstance(found, list | tuple):
        raise WrongAnswerError(
            tr("expected a list of {name}, but got a {type}", name=name, type=type(found).__name__)
        )
    for item in found:
        if not isinstance(item, kind):
            values = {"name": name, "type": type(item).__name__}
            raise WrongAnswerError(
                tr(
                    "expected a list of {name}, but it holds a {type}; "
                    "`.item()` gives the number in one",
                    **values,
                )
                if isinstance(item, Tensor)
                else tr("expected a list of {name}, but it holds a {type}", **values)
            )
    return list(found)


def _stop_after(model: Transformer, passes: int) -> None:
    """Make a loop that never ends fail, so that it does not hang the notebook."""
    made = count()

    def hook(*_: object) -> None:
        if next(made) > passes:
            raise WrongAnswerError("the loop does not end; it must stop after `limit` tokens")

    model.decoder.register_forward_pre_hook(hook)


def _last_token_only(model: Transformer, source: Tensor, limit: int) -> list[int]:
    written = [BOS]
    while len(written) <= limit and written[-1] != EOS:
        written.append(int(model(source, torch.tensor([written[-1:]]))[0, -1].argmax()))
    return [token for token in written[1:] if token != EOS]


@torch.no_grad()
def _check_greedy(answer: Answer, name_the_cause: bool) -> None:
    translator = Translator.load("tatoeba-en-de", device="cpu")
    model, subwords = translator.model, translator.subwords
    _stop_after(model, 150)
    for text, limit in [("The man sees the dog and the cat.", 20), ("I am very tired today.", 3)]:
        source = torch.tensor(subwords.encode([text]))
        found = _listed(answer(model, source, limit), int, tr("ids"))
        wanted = plain_greedy(model, source, limit)
        if found == wanted:
            continue
        forgetful = _last_token_only(model, source, limit)
        causes = {
            "the list begins with BOS; leave it out": found[:1] == [BOS],
            "the list ends with EOS; leave it out": found == [*wanted, EOS],
            "it goes on writing after EOS": EOS in found,
            tr(
                "with a limit of {limit}, it writes {count} tokens", limit=limit, count=len(found)
            ): len(found) > limit or (len(wanted) == limit and found == wanted[: len(found)]),
            "it writes the first word again and again; read the last row of the logits": found
            == wanted[:1] * limit,
            "the decoder needs the whole prefix, not just the newest token": found == forgetful,
        }
        symptom = tr(
            "for {text} it writes {found}, where greedy decoding writes {wanted}",
            text=repr(text),
            found=repr(subwords.decode(found)),
            wanted=repr(subwords.decode(wanted)),
        )
        named = (cause for cause, holds in causes.items() if holds and name_the_cause)
        raise WrongAnswerError(next(named, symptom))


def check_my_greedy(answer: Answer) -> None:
    _check_greedy(answer, name_the_cause=True)


def check_write_translation(answer: Answer) -> None:
    _check_greedy(answer, name_the_cause=False)


def check_my_cache_step(answer: Answer) -> None:
    q, k, v = torch.randn(3, 2, 3, 1, 4)
    old_keys, old_values = torch.randn(2, 2, 3, 5, 4)
    keys, values = torch.cat([old_keys, k], dim=2), torch.cat([old_values, v], dim=2)
    found, case = answer(q, k, v, old_keys, old_values), tr("5 cached tokens")
    if not isinstance(found, tuple | list) or len(found) != 3:
        raise WrongAnswerError("return three things: the output, the keys and the values")
    for name, given, old, new, wanted in [
        (tr("keys"), found[1], old_keys, k, keys),
        (tr("values"), found[2], old_values, v, values),
    ]:
        if isinstance(given, Tensor) and given.shape == old.shape:
            raise WrongAnswerError(
                tr("the {name} that you return have not grown by the new token's", name=name)
            )
        backwards = {
            tr("the new row goes after the old {name}", name=name): torch.cat([new, old], dim=2)
        }
        same(given, wanted, tr("the {name} after {case}", name=name, case=case), backwards)
    mistakes = {
        "the new token must attend to itself too": attention(q, old_keys, old_values),
        "the new token attends only to itself; it must see the cache too": v,
        "a causal mask for one query shows it only the first key; use none": values[:, :, :1],
        "the scores are not divided by √d_k": attention(2 * q, keys, values),
        "softmax runs over the keys, the last axis": values.sum(dim=2, keepdim=True),
    }
    same(
        found[0],
        attention(q, keys, values),
        tr("the output after {case}", case=case),
        mistakes,
    )


@torch.no_grad()
def check_step_through(answer: Answer) -> None:
    model = Transformer(ModelConfig(20, 1, 2, d_model=16, d_ff=32, heads=2)).eval()
    source, target = torch.randint(4, 20, (2, 2, 5))
    memory = model.encode(source)
    wanted = model.decode(target, memory)
    found = shaped(answer(model, target, memory), wanted, "2 targets of 5 tokens")
    right = found.isclose(wanted, atol=1e-4).all(dim=2).all(dim=0).tolist()
    if not all(right):
        first = right.index(False)
        raise WrongAnswerError(
            tr(
                "the rows agree with the decoder's at first, but part from them at position "
                "{first}",
                first=first,
            )
            if first
            else tr("even the first row differs from the decoder's")
        )


def _random_table(seed: int) -> _Table:
    """Sentences of up to five words, where each step offers three words or EOS."""
    rng, table = random.Random(seed), dict[Tokens, Mapping[str, float]]()
    prefixes: list[Tokens] = [()]
    for words in prefixes:
        choices = ["a", "b", "c"] * (len(words) < 5) + ["EOS"] * bool(words)
        shares = {word: rng.random() ** 2 + 0.01 for word in choices}
        table[words] = {word: share / sum(shares.values()) for word, share in shares.items()}
        prefixes += [(*words, word) for word in choices if word != "EOS"]
    return table


def _beam(
    table: _Table,
    beam_size: int,
    alpha: float,
    *,
    carried: float = 1,
    enough: float = math.inf,
    score: Callable[[float, float], float] = lambda log_p, lp: log_p / lp,
    uncounted: int = 0,
) -> list[str]:
    """Beam search. Each of the named arguments brings in one of the usual mistakes."""
    beam: Beam = [(0.0, ())]
    finished: Beam = []
    while beam and len(finished) < enough:
        tried = [
            (carried * log_p + math.log(p), (*words, word))
            for log_p, words in beam
            for word, p in table[words].items()
        ]
        kept = sorted(tried, reverse=True)[:beam_size]
        beam = [(log_p, words) for log_p, words in kept if words[-1] != "EOS"]
        for log_p, words in kept:
            if words[-1] == "EOS":
                finished.append(
                    (score(log_p, length_penalty(len(words) - uncounted, alpha)), words)
                )
    return list(max(finished)[1][:-1])


_BEAM_MISTAKES: dict[str, Callable[..., Sequence[str]]] = {
    "the winner ends with EOS; leave it out": lambda *case, **stop: [*_beam(*case, **stop), "EOS"],
    "that is greedy decoding; keep `beam_size` hypotheses": lambda t, _, a, **stop: _beam(t, 1, a),
    "nothing is dropped; cut all the candidates back to `beam_size` together": (
        lambda t, _, a, **stop: _beam(t, len(t) ** 2, a, **stop)
    ),
    "the length penalty has no effect on the winner": lambda t, size, _, **stop: _beam(
        t, size, 0, **stop
    ),
    "candidates are ranked by their last word; add the parent's log P": partial(_beam, carried=0),
    "it stops at the first finished hypothesis; a later one may win": lambda *case, **_: _beam(
        *case, enough=1
    ),
    "multiplying by the length penalty punishes long translations more; divide": partial(
        _beam, score=lambda log_p, lp: log_p * lp
    ),
    "divide the logarithm of the probability, not the probability": partial(
        _beam, score=lambda log_p, lp: math.exp(log_p) / lp
    ),
    "the length counts the EOS too": partial(_beam, uncounted=1),
}


def check_my_beam(answer: Answer) -> None:
    cases: list[tuple[_Table, int, float]] = [(NEXT, 1, 0.6), (NEXT, 2, 0), (NEXT, 2, 0.6)]
    cases += [(_random_table(seed), 2 + seed % 2, 1.5) for seed in range(30)]
    # One word against none, by margins that tell the mistakes in the score apart.
    cases += [({(): {"a": p, "EOS": 1 - p}, ("a",): {"EOS": 1}}, 2, 1) for p in (0.9, 0.53, 0.52)]
    results = [_listed(answer(*case), str, tr("words")) for case in cases]
    # It may stop as the exercise says, or as the chapter does, or go on until the beam is empty.
    right = [_beam(*case, enough=case[1]) for case in cases]
    if results in (right, *([search(*case) for case in cases] for search in (my_beam, _beam))):
        return
    wrong = [each for each in zip(cases, results, right, strict=True) if each[1] != each[2]]
    for message, mistaken in _BEAM_MISTAKES.items():
        if any(results == [mistaken(*case, enough=n * case[1]) for case in cases] for n in (1, 99)):
            raise WrongAnswerError(message)
    (table, beam_size, alpha), words, wanted = wrong[0]
    name = "NEXT" if table is NEXT else tr("another table")
    raise WrongAnswerError(
        tr(
            "on {name}, with a beam of {beam_size} and α = {alpha}, the winner is "
            "{words} and should be {wanted}",
            name=name,
            beam_size=beam_size,
            alpha=alpha,
            words=words,
            wanted=wanted,
        )
    )


def check_choose_winner(answer: Answer) -> None:
    short = ["der", "Hund", "EOS"], [0.4, 0.9, 0.45]
    whole = ["der", "Hund", "schläft", "EOS"], [0.4, 0.9, 0.55, 0.8]
    long = ["der", "Hund", "schläft", "gut", "EOS"], [0.4, 0.9, 0.55, 0.2, 1.0]
    for alpha, (wanted, _) in [(0.6, whole), (0, short)]:
        found = _listed(answer([long, short, whole], alpha), str, tr("words"))
        if found != wanted:
            raise WrongAnswerError(
                tr(
                    "with α = {alpha} it chooses {found}, but {wanted} has the best score",
                    alpha=alpha,
                    found=repr(" ".join(found)),
                    wanted=repr(" ".join(wanted)),
                )
            )
