"""`Trainer`: resume a run, train, retry when memory runs out, and save the final model."""

import math
import signal
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor

from annotated_transformer.errors import InputError, TrainingError
from annotated_transformer.training.learning import paper_rate
from annotated_transformer.training.loop import Plan, Update, fit
from annotated_transformer.training.scale import make_updates, prefetch
from .. import model_folder
from ..settings import Preset
from ..system.console import note
from ..system.device import describe, is_out_of_memory
from ..system.files import write_bytes
from ..views.dashboard import Dashboard, interruption, validation_line
from . import checkpoints, run_folder
from .metrics import Metrics
from .monitor import RunMonitor
from .process_group import ProcessGroup, deferred_signals
from .task import Adapters, Request, Task


@dataclass
class Trainer:
    task: Task
    request: Request
    preset: Preset
    group: ProcessGroup
    dashboard: Dashboard | None

    def __post_init__(self) -> None:
        task, length = self.task, self.request.length
        self.folder, recipe = self.request.out, task.recipe
        self.steps_per_epoch = len(task.examples.epoch(recipe.batch_tokens, self.request.seed, 0))
        steps = length.get("epochs", self.preset.epochs) * self.steps_per_epoch
        self.budget = length or {"steps": max(self.preset.steps, steps)}
        if "epochs" in length:
            self.budget = {"steps": steps}
        learnt = Adapters(task.model) if recipe.lora else task.model
        self.state = checkpoints.State(learnt, task.learner(), self.budget)
        self.plan = Plan(
            peak=recipe.lr or paper_rate(recipe.warmup, task.d_model, recipe.warmup),
            warmup=recipe.warmup,
            steps=self.budget.get(
                "steps", self.preset.most_epochs * self.steps_per_epoch or math.inf
            ),
            seconds=self.budget.get("minutes", math.inf) * 60,
            decay=recipe.decay,
            average=recipe.average,
            average_gap=recipe.average_gap,
            valid_every=recipe.valid_every
            or min(2000, self.steps_per_epoch * math.ceil(100 / self.steps_per_epoch)),
        )

    def run(self) -> None:
        self._resume()
        if self.dashboard:
            self.task.show_sample(self.dashboard, self.request.sample)
        progress = self.state.progress
        with self._explaining(), deferred_signals() as signals:
            metrics = (
                Metrics(self.folder, progress.step, self.request.tensorboard)
                if self.group.is_main
                else None
            )
            monitor = RunMonitor(
                self.plan,
                progress,
                self.steps_per_epoch,
                signals,
                self.dashboard,
                self.group,
                metrics,
                self._save,
                self.task.recipe.save_seconds,
            )
            with closing(monitor):
                self._fit(monitor)
            if self.plan.share(progress.step, progress.seconds) < 1:
                self._save()
                self.group.barrier()  # torchrun kills the rest as soon as one process leaves
                raise self._stop(monitor.stopped_by)
            self._finish()
        self.group.barrier()

    def _stop(self, number: int) -> BaseException:
        stopped = f"Stopped and saved at step {self.state.progress.step:,}."
        if self.dashboard and number == signal.SIGINT:
            return interruption(
                f"{stopped} Run this cell again to go on, or open the model so far with "
                f"{self.task.opener(self.folder)}."
            )
        note(f"{stopped} The same command resumes the run.")
        return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)

    def _resume(self) -> None:
        earlier = checkpoints.restore(self.folder, self.state)
        if earlier is None and run_folder.has_weights(self.folder):
            raise InputError(
                f"{self.folder} holds a model but no checkpoint to resume from. To train it "
                f"further, pass --init {self.folder} and another --out"
            )
        progress = self.state.progress
        ((unit, amount),) = self.budget.items()
        if earlier and earlier != self.budget:
            ((old_unit, old_amount),) = earlier.items()
            change = f"its length was {old_amount:,} {old_unit} and is now {amount:,} {unit}"
            if self.plan.share(progress.step, progress.seconds) == 1:
                raise InputError(
                    f"{self.folder} has already trained for {progress.step:,} steps "
                    f"({progress.seconds / 60:.1f} minutes): {change}. Give a longer one, or "
                    "another --out"
                )
            note(f"The run's schedule is refitted: {change}")
        size, learnt = (
            sum(weight.numel() for weight in model.parameters())
            for model in (self.task.model, self.state.model)
        )
        adapters = f", of which LoRA trains {learnt:,}" * (learnt < size)
        processes = f", {self.group.size} processes" if self.group.size > 1 else ""
        learner = self.state.learner
        note(f"{'device:':11}{describe(learner.device, learner.dtype)}{processes}")
        note(
            f"{'model:':11}{size:,} parameters{adapters}; {amount:,} {unit}, "
            f"{self.steps_per_epoch:,} steps to an epoch"
        )
        if unit == "minutes" and self.preset.most_epochs:
            note(f"It ends sooner if it has read the text {self.preset.most_epochs} times")
        if earlier:
            note(f"Resuming from step {progress.step:,}")
        self.group.barrier()  # all have read the checkpoint before the first may replace it

    def _fit(self, monitor: RunMonitor) -> None:
        state, group = self.state, self.group
        micro_tokens = self.task.micro_tokens(group.size)
        validate, moved = self.task.validate if group.is_main else dict, set()
        for optimiser in state.learner.optimisers:
            optimiser.register_step_pre_hook(lambda *_: moved.add(True))

        def learn(update: Update, rate: float) -> Tensor:
            moved.clear()
            return state.learner(update, rate)

        while True:
            updates = make_updates(
                self.task.examples,
                self.task.recipe.batch_tokens,
                micro_tokens,
                self.request.seed,
                state.progress.step,
                group.rank,
                group.size,
            )
            if state.learner.device.type == "cuda":
                updates = prefetch(updates, pin=True)
            try:
                return fit(
                    state.model, updates, learn, validate, self.plan, state.progress, monitor
                )
            except (RuntimeError, MemoryError) as error:
                # A step can be taken again only if it has moved no weight. Processes cannot retry
                # alone: the others are waiting inside the same step.
                if not is_out_of_memory(error) or moved or group.size > 1 or micro_tokens < 128:
                    raise
            micro_tokens //= 2
            note(
                f"Out of memory: going on with micro_tokens={micro_tokens}. Each update keeps its "
                "size."
            )
            torch.cuda.empty_cache()

    def _save(self) -> None:
        if self.group.is_main:
            checkpoints.save(self.folder, self.state)
            self.task.save(self.folder)

    def _finish(self) -> None:
        """Leave the last weights or the averaged ones, whichever has the lower validation loss."""
        if not self.group.is_main:
            return
        checkpoints.save(self.folder, self.state)
        model, average = self.state.model, self.state.progress.average
        scores, kept = self.task.validate(), "the last weights"
        if average.count > 1:
            last = {name: value.clone() for name, value in model.state_dict().items()}
            model.load_state_dict(average.weights)
            averaged = self.task.validate()
            if averaged["valid_loss"] <= scores["valid_loss"]:
                scores, kept = averaged, f"the average of {average.count} checkpoints"
            else:
                model.load_state_dict(last)
        self.task.save(self.folder)
        self._check_saved()
        note(f"Saved {kept} in {self.folder}: {validation_line(scores)}")

    def _check_saved(self) -> None:
        kept = f"The trained weights are kept, in {self.folder}"
        try:
            why = self.task.mismatch(self.folder)
        except InputError as error:
            raise TrainingError(
                f"the trained model does not open again: {error}. {kept}"
            ) from error
        if why:
            message = f"{self.folder} opens as another model than was trained: {why}. {kept}"
            write_bytes(self.folder / model_folder.MISMATCH, f"{message}\n".encode())
            raise TrainingError(message)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn the failures that a run can meet into a message that says what is left."""
        try:
            yield
        except TrainingError:
            raise
        except (FloatingPointError, OSError, RuntimeError, MemoryError) as error:
            if isinstance(error, FloatingPointError):
                cause = (
                    f"{error}; a lower lr, a longer warmup or precision=float32 (--set) may help"
                )
            elif isinstance(error, OSError):
                cause = f"cannot write to {self.folder}: {error.strerror or error}"
            elif is_out_of_memory(error):
                cause = (
                    "out of memory; lower micro_tokens or the model's size (--set micro_tokens=N)"
                )
            elif lost := self.group.explain_failure(error):
                cause = lost
            else:
                raise
            good = checkpoints.saved(self.folder)
            left = (
                f"The checkpoint of step {checkpoints.step_of(good[-1]):,} is intact"
                if good
                else "Nothing had been saved yet"
            )
            raise TrainingError(
                f"training stopped at step {self.state.progress.step:,}: {cause}. {left}"
            ) from error
