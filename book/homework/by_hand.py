"""The chapters' *By hand* questions, with other numbers. `homework.md` has their words.

A function's defaults are the book's numbers, and a test finds its result in the printed answer.
`varied` says how to draw each of them afresh. An `int` must be matched exactly.
"""

import inspect
import math
import random
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

Answer = list[float | str]
Draw = Callable[[random.Random], Any]
Vector = Sequence[float]
Table = Sequence[Vector]
Solve = TypeVar("Solve", bound=Callable[..., Sequence[float | str]])


class Question(NamedTuple):
    solve: Callable[..., Sequence[float | str]]
    draws: dict[str, Draw]
    near: float  # an error that rounding on the way may leave, beside 2% of the result

    def numbers(self, seed: str) -> tuple[dict[str, Any], Answer]:
        """New numbers and their answer, which the printed one would not pass for."""
        chance = random.Random(seed)
        book = {name: p.default for name, p in inspect.signature(self.solve).parameters.items()}
        while True:
            given = book | {name: draw(chance) for name, draw in self.draws.items()}
            if (answer := list(self.solve(**given))) and not self.agree(self.solve(), answer):
                return given, answer

    def agree(self, found: Sequence[object], wanted: Sequence[float | str]) -> bool:
        def same(a: object, b: float | str) -> bool:
            if isinstance(a, str) or isinstance(b, str):
                return str(a).casefold().split() == str(b).casefold().split()
            room = 1e-9 if isinstance(b, int) else max(0.02 * abs(b), self.near)
            return isinstance(a, int | float) and abs(a - b) <= room

        return len(found) == len(wanted) and all(map(same, found, wanted))


QUESTIONS: dict[str, Question] = {}  # by the numbers of the chapter and of the exercise


def varied(key: str, near: float = 0.0, /, **draws: Draw) -> Callable[[Solve], Solve]:
    """A function may return an empty list, to refuse numbers that make a poor question."""

    def register(solve: Solve) -> Solve:
        QUESTIONS[key] = Question(solve, draws, near)
        return solve

    return register


def whole(least: int, most: int, step: int = 1) -> Draw:
    return lambda chance: chance.randrange(least, most + 1, step)


def decimal(least: float, most: float) -> Draw:
    return lambda chance: round(chance.uniform(least, most), 2)


def one_of(*options: Any) -> Draw:
    return lambda chance: chance.choice(options)


def several(count: int, draw: Draw) -> Draw:
    return lambda chance: tuple(draw(chance) for _ in range(count))


def _dots(query: Vector, keys: Table) -> list[float]:
    return [sum(a * b for a, b in zip(query, key, strict=True)) for key in keys]


def _softmax(scores: Vector) -> list[float]:
    return [math.exp(score) / sum(map(math.exp, scores)) for score in scores]


def _weights(query: Vector, keys: Table) -> list[float]:
    return _softmax([dot / math.sqrt(2) for dot in _dots(query, keys)])


def _mix(weights: Vector, values: Table) -> list[float]:
    return _dots(weights, list(zip(*values, strict=True)))


_PAIR = several(2, whole(-2, 3))
_THREE, _VALUES = several(3, _PAIR), ((2, 1), (1, 3), (-1, 2))


@varied("01-1", first=decimal(0.3, 0.9), second=decimal(0.3, 0.9), stop=decimal(0.02, 0.2))
def _stopping(first: float = 0.51, second: float = 0.44, stop: float = 0.02) -> Vector:
    return [first * second * stop]


@varied("01-2", n=whole(11, 90))
def _steps_and_comparisons(n: int = 20) -> Vector:
    return [n, n * n]


@varied("02-1", row=several(4, whole(-4, 4)))
def _embedding(row: Vector = (0, 1, 0, 1)) -> Vector:
    return [2 * x for x in row]


@varied("03-1", 0.01, position=whole(4, 60))
def _sinusoids(position: int = 3) -> Vector:
    return [f(position / period) for period in (1, 100) for f in (math.sin, math.cos)]


@varied("04-1", 0.03, query=_PAIR, keys=_THREE, values=_THREE)
def _attention(
    query: Vector = (0, 2), keys: Table = ((1, 0), (3, 0), (0, 2)), values: Table = _VALUES
) -> Vector:
    return _mix(_weights(query, keys), values) if any(query) else []


@varied("05-1", 0.03, scores=several(3, decimal(-1, 2)), values=_THREE, hidden=whole(1, 3))
def _masking(scores: Vector = (0, 0, 2.83), values: Table = _VALUES, hidden: int = 2) -> Vector:
    return _mix(
        _softmax([-math.inf if i == hidden else s for i, s in enumerate(scores, 1)]), values
    )


@varied("06-1", rows=several(3, several(4, whole(0, 9))), token=whole(1, 3))
def _heads(rows: Table = ((2, 1, 0, 1), (1, 3, 0, 1), (1, 0, 2, 1)), token: int = 3) -> Vector:
    return rows[token - 1][2:]


@varied("07-1", 0.02, row=several(4, whole(0, 6)))
def _layer_norm(row: Vector = (1, 0, 2, 1)) -> Vector:
    spread = statistics.pstdev(row)
    return [(x - statistics.mean(row)) / spread for x in row] if spread else []


@varied("08-1", 0.01, query=several(2, decimal(-1, 1)), keys=_THREE)
def _cross_attention(
    query: Vector = (-0.96, -1.7), keys: Table = ((2.15, 1.37), (1.68, 2.55), (-2.14, 1.06))
) -> Vector:
    return _weights(query, keys)


@varied("09-1", 0.005, y=several(4, decimal(-1.5, 1.5)))
def _logits(y: Vector = (-0.72, -1.23, 0.77, 1.18)) -> Vector:
    return [x + y[3] for x in y[:3]]


@varied("10-1", p=several(3, decimal(0.05, 0.9)))
def _perplexity(p: Vector = (0.5, 0.25, 0.125)) -> Vector:
    return [loss := -statistics.mean(map(math.log, p)), math.exp(loss)]


@varied("11-1", 0.0005, first=whole(1, 9), second=whole(-9, -1))
def _adam(first: float = 3, second: float = -3) -> Vector:
    m = (0.9 * 0.1 * first + 0.1 * second) / (1 - 0.9**2)
    v = (0.98 * 0.02 * first**2 + 0.02 * second**2) / (1 - 0.98**2)
    return [abs(0.1 * m / math.sqrt(v))]


_WORDS = ["low", "slow", "glow", "lot", "not", "note", "tone", "ten", "tent", "sent", "stop", "top"]


@varied("12-1", text=lambda chance: " ".join(chance.sample(_WORDS, 5)))
def _first_merge(text: str = "see seen seed bee") -> Answer:
    pairs = Counter(a + b for word in text.split() for a, b in pairwise(f"▁{word}"))
    (piece, count), (_, second) = pairs.most_common(2)
    return [piece, count] if count > second and "▁" not in piece else []


@varied("13-1", lengths=several(7, whole(2, 12)), limit=whole(15, 24))
def _padding(lengths: Sequence[int] = (7, 3, 4, 10, 3, 5, 8), limit: int = 16) -> Vector:
    batches: list[list[int]] = [[]]
    for length in sorted(lengths):
        if (len(batches[-1]) + 1) * length > limit:
            batches.append([])
        batches[-1].append(length)
    return [sum(len(batch) * batch[-1] for batch in batches) - sum(lengths)]


@varied("15-1", n=whole(4, 40))
def _greedy_rows(n: int = 9) -> Vector:
    return [n + 1, (n + 1) * (n + 2) // 2]


@varied("16-1", cached=_THREE, query=_PAIR, key=_PAIR)
def _cached_pass(
    cached: Table = ((-1, 1), (-1, 3), (-2, 3)), query: Vector = (2, -1), key: Vector = (1, 3)
) -> Vector:
    return _dots(query, [*cached, key]) if any(query) else []


_TWO = several(2, decimal(0.1, 0.49))


@varied("17-1", beam=_TWO, after_die=_TWO, after_der=_TWO)
def _beam(
    beam: Vector = (0.5, 0.4), after_die: Vector = (0.4, 0.35), after_der: Vector = (0.9, 0.1)
) -> Vector:
    paths = [beam[0] * p for p in after_die] + [beam[1] * p for p in after_der]
    return sorted(paths, reverse=True)[:3]


@varied("18-1", n=whole(8, 14), wrong=whole(1, 8))
def _bleu(n: int = 5, wrong: int = 5) -> Vector:
    precisions = [
        statistics.mean(not start <= wrong < start + size for start in range(1, n - size + 2))
        for size in (1, 2, 3, 4)
    ]
    return [100 * math.prod(precisions) ** 0.25]


@varied("19-1", n=whole(2, 8))
def _sample_norm(n: int = 4) -> Vector:
    return [math.sqrt((n - 1) / n)]


@varied(
    "21-1",
    giver=one_of("Amara", "Bruno", "Chen", "Dilek"),
    receiver=one_of("Emeka", "Farah", "Goran", "Hana"),
    count=whole(13, 99),
)
def _restoring(giver: str = "Olga", receiver: str = "Priya", count: int = 12) -> Answer:
    return [f"{receiver} bekam Bücher von {giver}", str(count)]


@varied(
    "23-1", millions=whole(80, 900, 10), steps=whole(10**5, 10**6, 10**5), percent=whole(15, 45)
)
def _hours(millions: int = 213, steps: int = 300_000, percent: int = 35) -> Vector:
    return [6e6 * millions * 25_000 * steps / (percent / 100 * 312e12) / 3600]


@varied(
    "24-1",
    weights=one_of((0.2, 0.8), (0.3, 0.7), (0.6, 0.4), (0.75, 0.25)),
    gradient=several(2, whole(-5, 9)),
)
def _softmax_backward(weights: Vector = (0.9, 0.1), gradient: Vector = (4, 2)) -> Vector:
    (average,) = _dots(weights, [gradient])
    found = [a * (g - average) for a, g in zip(weights, gradient, strict=True)]
    return found if gradient[0] != gradient[1] else []


@varied("25-1", peak=whole(60, 1000, 20), bandwidth=one_of(0.5, 1, 2, 4))
def _ridge(peak: float = 300, bandwidth: float = 2) -> Vector:
    return [peak / bandwidth]


_STORED = "BOS, die, der, Hund, Hunde, schläft, bellt"


@varied(
    "26-1",
    stored=lambda chance: ", ".join(
        ["BOS"]
        + [
            w
            for pair in ("die der", "Hund Hunde", "schläft bellen")
            for w in chance.sample(pair.split(), 2)
        ]
    ),
    hypothesis=one_of("BOS der Hund schläft", "BOS die Hunde bellen"),
)
def _visible(stored: str = _STORED, hypothesis: str = "BOS der Hund schläft") -> Vector:
    return [int(token in hypothesis.split()) for token in stored.split(", ")]


@varied(
    "27-1", 0.01, total=whole(2, 8), mixed=several(2, whole(0, 9)), value=_PAIR, factor=whole(2, 5)
)
def _online_softmax(
    total: int = 2, mixed: Vector = (4, 0), value: Vector = (0, 6), factor: int = 2
) -> Vector:
    return [(u / factor + v) / (total / factor + 1) for u, v in zip(mixed, value, strict=True)]


@varied("28-1", step=one_of(0.125, 0.25, 0.5, 2, 4, 8))
def _stuck_sum(step: float = 1) -> Vector:
    return [int(256 * step)]


@varied("29-1", billions=decimal(0.2, 9))
def _state(billions: float = 1.5) -> Vector:
    return [16.0 * billions]


@varied("30-1", billions=whole(8, 400), room=one_of(20, 30, 40, 60))
def _shards(billions: int = 70, room: int = 40) -> Vector:
    return [math.ceil(16 * billions / room)]


@varied(
    "31-1",
    d_model=whole(500, 4000, 500),
    experts=one_of(8, 16, 32, 64),
    d_ff=whole(1000, 8000, 1000),
    k=whole(1, 4),
)
def _experts(d_model: int = 1000, experts: int = 16, d_ff: int = 2000, k: int = 2) -> Vector:
    return [2 * d_model * d_ff * count / 1e6 for count in (experts, k)]


@varied("32-3", seeds=whole(4, 7))
def _rankings(seeds: int = 3) -> Vector:
    return [math.comb(2 * seeds, seeds), 2]


@varied("34-3", z=decimal(0.9, 0.98), gap=whole(10, 50, 5))
def _fading(z: float = 0.99, gap: int = 40) -> Vector:
    return [z**gap]


@varied("35-3", rows=whole(5, 20))
def _comparisons(rows: int = 4) -> Vector:
    return [1 - 0.9**rows]


@varied("37-3", vocabulary=whole(20_000, 130_000, 1000), d_model=whole(256, 2048, 128))
def _table(vocabulary: int = 50_257, d_model: int = 768) -> Vector:
    return [vocabulary * d_model]


@varied("38-2", n=whole(100, 3000, 100))
def _labels(n: int = 400) -> Vector:
    return [n - 1, n * 15 // 100, n * 12 // 100]


@varied("39-1", distances=lambda c: (c.randint(1, 7), c.randrange(9, 127, 2), c.randint(129, 900)))
def _buckets(distances: Sequence[int] = (5, 40, 500)) -> Vector:
    return [n if n < 8 else min(15, 8 + int(8 * math.log(n / 8, 16))) for n in distances]


@varied("40-3", layers=whole(16, 80, 4), groups=one_of(2, 4, 8), tokens=whole(2000, 32_000, 2000))
def _cache(layers: int = 32, groups: int = 8, tokens: int = 8192) -> Vector:
    return [2 * layers * groups * 128 * 2 * tokens / 1e9]


@varied("43-1", diagonal=several(5, one_of(-7, -2, -0.3, -0.01, 0.02, 0.5, 3, 9)))
def _orthogonal(diagonal: Vector = (4, -1, 0.01)) -> Vector:
    return [1 if x > 0 else -1 for x in diagonal]


@varied("44-3", factor=one_of(2, 3, 5, 6, 8))
def _gated_width(factor: int = 4) -> Vector:
    return [2 * factor / 3]


@varied("45-3", characters=one_of(2.5, 3, 3.5, 4, 4.5), perplexity=whole(10, 200, 10))
def _bits(characters: float = 3, perplexity: int = 64) -> Vector:
    return [math.log2(perplexity) / characters]


@varied("46-3", compute=decimal(0.1, 90))
def _chinchilla(compute: float = 3.15) -> Vector:
    return [math.sqrt(compute * 1e23 / 120) / 1e9]


@varied(
    "47-3", rows=whole(256, 4096, 256), columns=whole(256, 4096, 256), rank=one_of(2, 4, 16, 32)
)
def _adapter(rows: int = 512, columns: int = 2048, rank: int = 8) -> Vector:
    return [rank * (rows + columns)]


@varied("48-3", 0.005, chosen=whole(1, 15), rejected=whole(2, 25))
def _dpo(chosen: int = 5, rejected: int = 25) -> Vector:
    return [math.log(1 + math.exp(-0.1 * (rejected - chosen)))]


@varied("49-3", millions=whole(100, 900, 10), tokens=whole(2, 30))
def _flops(millions: int = 63, tokens: float = 2.5) -> Vector:
    return [6 * millions * tokens / 1000]


@varied("51-1", lengths=several(4, whole(2, 30)))
def _start(lengths: Sequence[int] = (5, 3, 3, 7)) -> Vector:
    return [sum(lengths[:-1])]
