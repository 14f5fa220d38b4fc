"""A dependency at a distance: the Transformer's decoder beside a recurrent one.

A sentence is one of eight subjects, then some filler, and then the one verb that goes with that
subject. Only the verb is scored, and the source is empty. The third entrant is the recurrent
model with one change: its gates start out keeping the state, where otherwise they keep half.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from annotated_transformer.course import experiments
from annotated_transformer.course.recurrent import Recurrent
from annotated_transformer.model.kernels import fused
from annotated_transformer.training.learning import EOS, paper_adam
from annotated_transformer.training.loop import Plan
from benchmarks.common import write_result

GAPS, SEEDS, STEPS, BATCH, D = (5, 10, 20, 40, 80), (1, 2, 3), 400, 32, 48
FIRST, SUBJECTS, FILLERS = 4, 8, 20  # ids: the special ones, subjects, verbs, then fillers
VOCABULARY = FIRST + 2 * SUBJECTS + FILLERS


def keeping(model: Recurrent) -> Recurrent:
    """Set the bias of the gate that keeps the state to 5: it then keeps 99% at each step."""
    with torch.no_grad():
        model.writer.get_parameter("bias_hh_l0")[D : 2 * D] = 5
    return model


ENTRANTS: dict[str, Callable[[int], Any]] = {
    "Transformer": lambda seed: experiments.Small(seed, fused, vocab_size=VOCABULARY, d_model=D),
    "recurrent": lambda _: Recurrent(VOCABULARY, D, 0.0, attends=True),
    "recurrent, gates set to keep": lambda _: keeping(Recurrent(VOCABULARY, D, 0.0, attends=True)),
}


def sentences(count: int, gap: int) -> tuple[Tensor, Tensor]:
    """What the decoder reads (count, 1 + gap), and the verb that it should write next."""
    subjects = torch.randint(FIRST, FIRST + SUBJECTS, (count, 1))
    filler = torch.randint(VOCABULARY - FILLERS, VOCABULARY, (count, gap))
    return torch.cat([subjects, filler], dim=1), subjects[:, 0] + SUBJECTS


def last_state(model: Any, read: Tensor) -> Any:
    return model.decode(read, model.encode(torch.full((len(read), 1), EOS)))[:, -1]


@torch.no_grad()
def signal(model: Any, gap: int) -> float:
    """How far the last state moves, as a share of its length, when the subject is replaced."""
    read, _ = sentences(100, gap)
    other = read.clone()
    other[:, 0] = FIRST + (read[:, 0] - FIRST + 1) % SUBJECTS
    before, after = last_state(model, read), last_state(model, other)
    return float((after - before).norm() / before.norm())


def run(who: str, gap: int, seed: int, steps: int = STEPS) -> dict[str, float]:
    torch.manual_seed(seed)
    model = ENTRANTS[who](seed)
    at_first = signal(model.double(), gap)
    optimiser, plan = paper_adam(model.float().parameters()), Plan(0.005, 50, steps, decay=0.5)
    for step in range(steps):
        read, verbs = sentences(BATCH, gap)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model.logits(last_state(model, read)), verbs).backward()
        optimiser.param_groups[0]["lr"] = plan.rate(step + 1, step / steps)
        optimiser.step()
    read, verbs = sentences(500, gap)
    with torch.no_grad():
        right = (model.logits(last_state(model, read)).argmax(-1) == verbs).float().mean()
    return {"right": round(100 * float(right), 1), "signal": float(f"{at_first:.3g}")}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # a faded gradient is otherwise very slow to multiply
    entrants = {}
    for who in ENTRANTS:
        entrants[who] = {gap: [run(who, gap, seed) for seed in SEEDS] for gap in GAPS}
        print(who, entrants[who], flush=True)
    write_result("distance", {"steps": STEPS, "batch": BATCH, "entrants": entrants})


if __name__ == "__main__":
    main()
