"""The exercises of the chapters that test the paper's claims, and that look inside a model."""

import torch

from annotated_transformer.course.exercises.grading import Answer, WrongAnswerError, same


def check_next_rate(answer: Answer) -> None:
    if answer({1.0: 5, 2.0: 7, 4.0: 6}) is not None:
        raise WrongAnswerError("the best rate has a worse one on each side, so return None")
    for scores, right in [({4.0: 9, 1.0: 5, 2.0: 7}, 8), ({3.0: 8, 6.0: 7, 12.0: 2}, 1.5)]:
        if (found := answer(scores)) is None:
            raise WrongAnswerError("the best rate is at an edge, so a better one may lie beyond")
        same(found, right, str(scores))


def check_accepted(answer: Answer) -> None:
    logits = torch.eye(6)[[2, 4, 1, 5, 3]]
    mistakes = {"a match after the first mistake was found from a wrong prefix": 4}
    same(answer([2, 4, 0, 5, 3], logits), 2, "a guess whose third token is wrong", mistakes)
    same(answer([2, 4, 1, 5, 3], logits), 5, "a guess that is all right")
    same(answer([0, 4, 1, 5, 3], logits), 0, "a guess whose first token is wrong")


def check_quadratic_share(answer: Answer) -> None:
    mistakes = {
        "Equation 1 has two products, the scores and the mixing": 1 / 13,
        "the feed-forward network is missing": 1 / 3,
        "divide by the whole layer's work, the quadratic part included": 1 / 6,
    }
    same(answer(512, 512, 2048), 1 / 7, "512 tokens in the base model", mistakes)


def check_lie_apart(answer: Answer) -> None:
    if answer([2.0], [1.0]) not in (True, False):
        raise WrongAnswerError("return True or False")
    if not answer([35.0, 36.0, 35.5], [36.2, 37.0, 36.4]):
        raise WrongAnswerError("a change for the worse counts as much as one for the better")
    if not answer([3.0, 4.0], [1.0, 2.0]):
        raise WrongAnswerError("every seed of the first is above every seed of the second")
    for ours, theirs in [([1.0, 5, 6], [2.0, 3, 4]), ([1.0, 2, 3], [3.0, 4, 5])]:
        if answer(ours, theirs) or answer(theirs, ours):
            raise WrongAnswerError("the means differ, but the seeds overlap or touch")


def check_mean_ablate(answer: Answer) -> None:
    outputs = torch.randn(2, 3, 4, 5)
    right, zeroed, by_sentence = (outputs.clone() for _ in range(3))
    right[:, 1], zeroed[:, 1] = outputs[:, 1].mean((0, 1)), 0
    by_sentence[:, 1] = outputs[:, 1].mean(1, keepdim=True)
    mistakes = {
        "that sets the head to 0, and not to its mean": zeroed,
        "a sentence's own mean still tells of it; average over the batch too": by_sentence,
    }
    same(answer(outputs, 1), right, "head 1 of 3", mistakes)


def check_recovery(answer: Answer) -> None:
    mistakes = {
        "measure from the corrupted run, and not from 0": 0.5,
        "that is the share which is still lost": 0.25,
    }
    same(answer(4.0, -4.0, 2.0), 0.75, "clean 4, corrupted -4 and patched 2", mistakes)
