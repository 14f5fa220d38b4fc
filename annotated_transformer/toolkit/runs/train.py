"""`train`: check the arguments, tell which task they ask for, and hand it over."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import torch

from annotated_transformer.errors import InputError
from annotated_transformer.model.transformer import Transformer
from ..corpus.read import Data, items_of
from ..corpus.texts import Texts, is_for_language_model, open_texts
from ..hub.loading import is_language_model
from ..settings import checked
from ..system.console import SCREEN, in_notebook
from ..system.device import resolve_device, tune_cpu
from ..system.extras import require
from ..system.files import setting, user_path
from ..translator import Translator
from ..views.dashboard import Dashboard, interruption
from .language import train_language_model
from .task import Request
from .translation import train_translator


def task_of(task: str | None, data: Sequence[Any], init: object) -> str:
    """`translate` or `lm`: as it was given, or else as the data or the initial model shows."""
    if task not in (None, "translate", "lm"):
        raise InputError(f"task is translate or lm, not {task!r:.60}")
    return task or ("lm" if is_for_language_model(data) or is_language_model(init) else "translate")


def _length(steps: int | None, epochs: int | None, minutes: float | None) -> dict[str, float]:
    given = {"steps": steps, "epochs": epochs, "minutes": minutes}
    length = {
        k: checked(k, v, float if k == "minutes" else int)
        for k, v in given.items()
        if v is not None
    }
    if len(length) > 1:
        raise InputError(f"give one of steps, epochs and minutes, not {' and '.join(length)}")
    return length


def _run_folder(out: object) -> Path:
    path = user_path(out, "out")
    if re.search("[\ud800-\udfff]", str(path)):  # safetensors could not open its checkpoints
        raise InputError(f"{path}: this name is not valid UTF-8. Choose another --out")
    return path


def _random_state_kept(device: torch.device) -> AbstractContextManager[None]:
    """Restore the device's random state afterwards, since each step seeds it for dropout."""
    if device.type == "cpu":
        return torch.random.fork_rng([])
    return torch.random.fork_rng([device], device_type=device.type)


@contextmanager
def _dashboard() -> Iterator[Dashboard | None]:
    """In a notebook, send the run's output to one dashboard, and show a stop as one line."""
    if not in_notebook():
        yield None
        return
    try:
        with closing(Dashboard()) as dashboard, setting(SCREEN, dashboard):
            yield dashboard
    except KeyboardInterrupt as error:
        advice = str(error) or "Stopped. Run this cell again to go on from the last save."
        raise interruption(advice) from None


def train(
    corpus: Data | Texts,
    out: str | os.PathLike[str],
    preset: str = "quick",
    *,
    task: str | None = None,
    valid: Data | Texts | None = None,
    steps: int | None = None,
    epochs: int | None = None,
    minutes: float | None = None,
    seed: int = 1,
    device: str | torch.device = "auto",
    settings: Mapping[str, Any] | None = None,
    init: str | os.PathLike[str] | Translator | None = None,
    tensorboard: bool = False,
    sample: str | None = None,
    architecture: type[Transformer] | None = None,
) -> Any:
    """Train a translator or a language model in the folder `out`. The same call resumes it.

    Args:
        corpus: A `Corpus`, or what `read_corpus` takes. For a language model: `"shakespeare"`, a
            text file, a folder of them, or JSON Lines with `"text"` or `"messages"`.
        out: A new or empty folder, or that of the same run. It becomes a model folder.
        preset: For a translator: `"quick"`, `"modern"`, `"best"`, `"gpu"`, or the paper's `"base"`
            and `"big"`.
        task: `"translate"` or `"lm"`. A plain text needs the latter, unless `init` shows it.
        valid: Data to validate on. The default is a named data set's own; failing that, a part of
            `corpus` is held out.
        steps: Train for this many updates. Give at most one of `steps`, `epochs` and `minutes`.
        epochs: Train for this many passes over the corpus.
        minutes: Train for this long, summed over all resumptions. It also picks the size of a new
            language model.
        seed: It decides the first weights, the order of the data, and dropout.
        device: `"auto"`, `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
        settings: Changes to the preset, such as `{"heads": 2}`.
        init: A model to fine-tune, as a folder, a name or a `Translator`, which is not changed.
            It may be a published GPT-2, Llama or T5. Its sizes and its vocabulary are kept.
        tensorboard: Also write the metrics to `out/tensorboard`.
        sample: In a notebook, the sentence to translate, or the prompt to continue, as the run
            goes. The default is the start of the validation set.
        architecture: Your own subclass of `Transformer`, which is built from a `ModelConfig`
            alone. It must pass `check_model`.

    Returns:
        A `Translator`, or for a language model a `Pretrained`.

    Raises:
        InputError: An argument, the data or the folder cannot be used.
        TrainingError: The run could not go on, or its folder does not open as the model that was
            trained. The message says what is intact.
        KeyboardInterrupt: The run was stopped. It has been saved, unless stopped twice.
    """
    tune_cpu()
    out, length = _run_folder(out), _length(steps, epochs, minutes)
    seed = checked("seed", seed, int, (lambda x: 0 <= x < 2**63, "from 0 to 2^63 - 1"))
    if tensorboard:
        require("tensorboard", "tensorboard", "--tensorboard")
    if sample is not None and not (isinstance(sample, str) and 0 < len(sample.strip()) <= 200):
        raise InputError(f"sample is one sentence of at most 200 characters, not {sample!r:.60}")
    chosen, data = resolve_device(device), items_of(corpus)
    request = Request(out, preset, length, seed, chosen, settings or {}, tensorboard, sample)

    with _dashboard() as dashboard, _random_state_kept(chosen):
        if task_of(task, data, init) == "translate":
            if isinstance(corpus, Texts) or isinstance(valid, Texts):
                raise InputError("a translator is trained on pairs, and this is plain text")
            return train_translator(request, corpus, valid, init, architecture, dashboard)
        if architecture or isinstance(init, Translator):
            raise InputError("a language model is a GPT-2 or a Llama, and not a translator's class")
        held = None if valid is None else open_texts(items_of(valid), "test")
        return train_language_model(request, open_texts(data), held, init, dashboard)
