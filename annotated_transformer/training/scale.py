from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from annotated_transformer.data.batches import Integers, Pairs, cut_by_tokens
from annotated_transformer.model.kernels import training_kernel
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.training.chunked_loss import chunked_loss, smoothed_criterion
from annotated_transformer.training.learning import Batch
from annotated_transformer.training.loop import Update
from annotated_transformer.training.r_drop import r_drop_criterion


class Objective(nn.Module):
    """A batch in, its summed loss out: the model with its fast kernel and its chunked loss."""

    def __init__(self, model: Transformer, smoothing: float, r_drop: float = 0.0) -> None:
        super().__init__()
        self.model = model
        self.passes = 2 if r_drop else 1
        self.criterion = (
            r_drop_criterion(smoothing, r_drop) if r_drop else smoothed_criterion(smoothing)
        )

    def forward(self, batch: Batch) -> Tensor:
        device = batch.source.device
        kernel = training_kernel(device)
        source, target = batch.source.repeat(self.passes, 1), batch.target.repeat(self.passes, 1)
        hidden = self.model.decode(target, self.model.encode(source, kernel), kernel)
        hidden = hidden.reshape(self.passes, -1, hidden.size(-1)).index_select(1, batch.places)
        rows = (256 if device.type == "cpu" else 4096) // self.passes
        weight = self.model.embedding.weight
        return chunked_loss(hidden, weight, batch.labels, self.criterion, rows) / self.passes


def share_out(
    pairs: Pairs, rows: Integers, micro_tokens: int, rank: int = 0, processes: int = 1
) -> list[Batch]:
    """One process's part of an update, in micro-batches of at most `micro_tokens` tokens."""
    mine = rows[rank::processes]
    if len(mine) == 0:  # it must still join in the backward pass: give it a batch with no labels
        spare = pairs.batch(rows[:1])
        return [spare._replace(places=spare.places[:0], labels=spare.labels[:0])]
    return [pairs.batch(part) for part in cut_by_tokens(mine, pairs.lengths, micro_tokens)]


def make_updates(
    pairs: Pairs,
    tokens: int,
    micro_tokens: int,
    seed: int,
    start: int = 0,
    rank: int = 0,
    processes: int = 1,
) -> Iterator[Update]:
    """The updates from step `start` on. Each depends on the seed and its step alone."""
    for step, rows in enumerate(pairs.stream(tokens, seed, start), start):
        dropout_seed = int(np.random.SeedSequence([seed, step, rank]).generate_state(1)[0])
        batches = share_out(pairs, rows, micro_tokens, rank, processes)
        yield Update(batches, int(pairs.target.lengths[rows].sum()), dropout_seed)


def prefetch(updates: Iterator[Update], pin: bool) -> Iterator[Update]:
    """Build the next update in a thread while this one trains, in pinned memory if `pin`."""

    def build() -> Update | None:
        update = next(updates, None)
        if update and pin:
            pinned = [Batch(*(t.pin_memory() for t in batch)) for batch in update.batches]
            return update._replace(batches=pinned)
        return update

    device = torch.cuda.current_device() if pin else -1  # a new thread would start on GPU 0
    with ThreadPoolExecutor(1, initializer=torch.cuda.set_device, initargs=(device,)) as thread:
        coming = thread.submit(build)
        while update := coming.result():
            coming = thread.submit(build)
            yield update


def _seed_dropout(device: torch.device, seed: int) -> None:
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)
    elif device.type == "mps":
        torch.mps.manual_seed(seed)
    else:
        torch.default_generator.manual_seed(seed)


class Learner:
    """One step of the optimiser, in any precision, on any number of micro-batches and processes."""

    def __init__(
        self, objective: nn.Module, optimisers: Sequence[torch.optim.Optimizer], dtype: torch.dtype
    ) -> None:
        self.objective, self.optimisers, self.dtype = objective, optimisers, dtype
        self.device = next(objective.parameters()).device
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=dtype == torch.float16)
        self.processes = distributed.get_world_size() if distributed.is_initialized() else 1
        if self.processes > 1:
            self.objective = DistributedDataParallel(objective, broadcast_buffers=False)

    def backward(self, batch: Batch, tokens: int, last: bool) -> Tensor:
        """Add one micro-batch's part to the gradient. Only the last is exchanged."""
        batch = Batch(
            *(tensor.to(self.device, non_blocking=tensor.is_pinned()) for tensor in batch)
        )
        mixed = self.dtype != torch.float32
        with ExitStack() as stack:
            if isinstance(self.objective, DistributedDataParallel) and not last:
                stack.enter_context(self.objective.no_sync())
            with torch.autocast(self.device.type, self.dtype) if mixed else nullcontext():
                loss: Tensor = self.objective(batch) / tokens
            self.scaler.scale(loss * self.processes).backward()  # DDP divides by `processes`
        return loss.detach()

    def __call__(self, update: Update, rate: float) -> Tensor:
        _seed_dropout(self.device, update.seed)
        self.objective.zero_grad()
        losses = [self.backward(b, update.tokens, b is update.batches[-1]) for b in update.batches]
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate
            self.scaler.step(optimiser)
        self.scaler.update()
        loss = torch.stack(losses).sum()
        if self.processes > 1:
            distributed.all_reduce(loss)
        return loss
