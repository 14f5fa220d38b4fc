"""Run by torchrun: each process saves the gradients that it ends up with."""

import sys
import time
from datetime import timedelta
from pathlib import Path

import torch

from annotated_transformer.toolkit.runs import process_group
from annotated_transformer.training.launches import CastOnce, use_joined_projections
from annotated_transformer.training.scale import Learner, Objective, make_updates
from tests.helpers import gradients, random_pairs, tiny_model


def results(rank, processes):
    torch.manual_seed(0)
    model = tiny_model().double()
    objective = Objective(model, 0.1)
    if processes > 1:  # as on GPUs
        use_joined_projections(model)
        objective = CastOnce(objective)
    learner = Learner(objective, [], torch.float32)
    # The second update has one pair, which leaves one process with nothing.
    updates = [
        next(make_updates(random_pairs(n), 9999, 40, 0, 0, rank, processes)) for n in (23, 1)
    ]
    return [(learner(update, 0), gradients(model)) for update in updates]


def hang(folder):
    """The second process is as late for the data as it then is for a step."""
    torch.distributed.init_process_group("gloo")
    torch.distributed.barrier()
    process_group._WAIT = timedelta(seconds=3)
    with process_group.join(torch.device("cpu")) as processes:
        time.sleep(5 * processes.rank)
        processes.wait_for_data()
        (folder / "waited").touch()
        time.sleep(100 * processes.rank)
        processes.barrier()


if __name__ == "__main__" and sys.argv[2:] == ["hang"]:
    hang(Path(sys.argv[1]))
elif __name__ == "__main__":
    with process_group.join(torch.device("cpu")) as processes:
        torch.save(results(processes.rank, processes.size), f"{sys.argv[1]}/{processes.rank}.pt")
