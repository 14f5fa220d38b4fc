"""Peak memory of the loss and its gradient at the paper's vocabulary, beside `F.cross_entropy`."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import torch
from torch.nn import functional as F

from annotated_transformer.training.chunked_loss import chunked_loss, smoothed_criterion
from benchmarks.common import peak_megabytes, write_result

TOKENS, PIECES, D_MODEL = 8000, 37_000, 512


def extra_megabytes(chunked: bool) -> float:
    """How far the process's peak rises above its inputs. It needs a fresh process."""
    hidden = torch.randn(TOKENS, D_MODEL, requires_grad=True)
    weight = torch.empty(PIECES, D_MODEL).normal_(std=D_MODEL**-0.5).requires_grad_()
    labels = torch.randint(PIECES, (TOKENS,))
    before = peak_megabytes()
    if chunked:
        loss = chunked_loss(hidden, weight, labels, smoothed_criterion(0.1))
    else:
        loss = F.cross_entropy(hidden @ weight.T, labels, reduction="sum", label_smoothing=0.1)
    loss.backward()
    return round(peak_megabytes() - before)


def main() -> None:
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        ours, plain = pool.map(extra_megabytes, [True, False])
    megabytes = {"chunked": ours, "F.cross_entropy": plain}
    write_result("loss-memory", {"megabytes": megabytes, "ratio": round(ours / plain, 3)})


if __name__ == "__main__":
    main()
