"""Run by torchrun: each process saves the gradients that it ends up with."""

import sys

import torch

from annotated_transformer._run import team
from annotated_transformer.training.scale import Learner, Objective, make_updates
from tests.helpers import gradients, random_pairs, tiny_model


def results(rank, processes):
    torch.manual_seed(0)
    model = tiny_model().double()
    learner = Learner(Objective(model, 0.1), [], torch.float32)
    # The second update has one pair, which leaves one process with nothing.
    updates = [
        next(make_updates(random_pairs(n), 9999, 40, 0, 0, rank, processes)) for n in (23, 1)
    ]
    return [(learner(update, 0), gradients(model)) for update in updates]


if __name__ == "__main__":
    with team.join(torch.device("cpu")) as crew:
        torch.save(results(crew.rank, crew.size), f"{sys.argv[1]}/{crew.rank}.pt")
