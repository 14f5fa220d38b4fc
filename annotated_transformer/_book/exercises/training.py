"""The exercises of the chapters on training."""

import torch

from annotated_transformer._book.exercises.marking import Answer, WrongAnswerError, same


def check_smoothed_goal(answer: Answer) -> None:
    for label, size, smoothing in [(2, 5, 0.1), (0, 4, 0.4)]:
        hot = torch.eye(size)[label]
        mistakes = {
            "the label also gets its part of the even share; without it the sum is not 1": (
                1 - smoothing
            )
            * hot
            + smoothing / size * (1 - hot),
            "that variant spreads the share over the other tokens; here it goes to all": (
                1 - smoothing
            )
            * hot
            + smoothing / (size - 1) * (1 - hot),
        }
        same(
            answer(label, size, smoothing),
            (1 - smoothing) * hot + smoothing / size,
            f"label {label} of {size}",
            mistakes,
        )


def check_merge(answer: Answer) -> None:
    for pieces, a, b, wanted in [
        ("k l e i n", "e", "i", "k l ei n"),
        ("b a n a n a", "a", "n", "b an an a"),
        ("a a a", "a", "a", "aa a"),
        ("ba n a", "a", "n", "ba n a"),
    ]:
        if (found := answer(pieces.split(), a, b)) != wanted.split():
            raise WrongAnswerError(
                f"merging {a!r} and {b!r} in {pieces.split()} gives {found}, and should give "
                f"{wanted.split()}"
            )


def check_padding_share(answer: Answer) -> None:
    mistakes = {
        "each batch is padded to its own longest sentence, not the corpus's": 1 - 14 / 24,
        "divide by all the places, padding included": 6 / 14,
        "that is the share of real tokens": 14 / 20,
    }
    same(answer([2, 4, 2, 6], 2), 6 / 20, "[2, 4, 2, 6] in twos", mistakes)
    same(
        answer([1, 3, 5], 2),
        2 / 11,
        "[1, 3, 5] in twos",
        {"the last batch may have fewer rows": 7 / 16},
    )


def check_running_mean(answer: Answer) -> None:
    values = torch.randn(4, 3)
    mean = values[:3].mean(dim=0)
    mistakes = {
        "the new value gets half the weight, and should get 1 / count": (mean + values[3]) / 2,
        "count already includes the new value": (4 * mean + values[3]) / 5,
    }
    same(answer(mean.clone(), values[3], 4), values.mean(dim=0), "the fourth value", mistakes)
    same(answer(torch.zeros(3), values[0], 1), values[0], "the first value")
