"""The exercises of the chapters on large runs: their cost, their memory, devices and experts."""

import torch

from annotated_transformer.course.exercises.grading import Answer, same


def check_training_hours(answer: Answer) -> None:
    mistakes = {
        "that is in seconds": 7200.0,
        "the backward pass is missing: a weight takes 6 FLOPs for each token": 2 / 3,
        "the GPU delivers only `share` of its peak": 0.5,
    }
    same(answer(1e8, 3e8, 1e14, 0.25), 2.0, "100 million weights", mistakes)


def check_update_loss(answer: Answer) -> None:
    mistakes = {
        "a mean of means gives the small micro-batch too much say": 3.0,
        "divide by the count of all tokens": 220.0,
    }
    same(answer([2.0, 4.0], [90, 10]), 2.2, "90 tokens at 2.0 and 10 at 4.0", mistakes)
    same(answer([1.0, 2.0, 5.0], [1, 2, 1]), 2.5, "three micro-batches")


def check_on_two_devices(answer: Answer) -> None:
    x, first, second = torch.randn(3, 4), torch.randn(4, 6), torch.randn(6, 4)
    early = (x[:, :2] @ first[:2]).relu() + (x[:, 2:] @ first[2:]).relu()
    mistakes = {"ReLU has seen only a part of each hidden unit's sum": early @ second}
    same(answer(x, first, second), (x @ first).relu() @ second, "three tokens", mistakes)


def gates(scores: torch.Tensor, k: int) -> torch.Tensor:
    best, chosen = scores.topk(k)
    return torch.zeros_like(scores).scatter(1, chosen, best.softmax(-1))


def check_gate_table(answer: Answer) -> None:
    right = gates(scores := torch.randn(3, 5), 2)
    mistakes = {
        "all the experts have a gate; keep only the best k": scores.softmax(-1),
        "the gates of a token must sum to 1": scores.softmax(-1) * (right > 0),
        "a score of 0 still gets weight; hide it with -∞": (scores * (right > 0)).softmax(-1),
    }
    same(answer(scores, 2), right, "two of five experts", mistakes)
