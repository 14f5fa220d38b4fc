"""A run's folder: its lock, its `run.json`, and refusing to resume a different run."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import filelock

from annotated_transformer.errors import InputError, TrainingError
from .. import model_folder, settings
from ..architecture import identity
from ..corpus.datasets import DATA_SETS
from ..corpus.pairs import Corpus, Reading, ReadOptions
from ..corpus.profile import SourceProfile
from ..corpus.read import Data, open_corpus
from ..hub import checkpoint
from ..hub.repository import CONFIG
from ..hub.saving import COMPANIONS
from ..system.console import note
from ..system.files import (
    GUARD,
    PARTIAL,
    interpreting,
    read_json,
    setting,
    user_path,
    write_json,
    writing_to,
)
from . import prepare

RUN, LOCK, OWNER = "run.json", ".lock", ".owner"


def _is_leftover(path: Path) -> bool:
    """Whether a run that died before writing `run.json`, or a file manager, could have made it."""
    return path.name in (LOCK, OWNER, ".DS_Store") or path.match(f"{RUN}.*{PARTIAL}")


@contextmanager
def _guard_against_moves(folder: Path) -> Iterator[None]:
    """Refuse every write once the folder has been moved or replaced.

    A lock moves with its folder, and network drives have no stable inode, so a file marks it.
    """
    mark = secrets.token_hex(8).encode()

    def check() -> None:
        with suppress(FileNotFoundError, NotADirectoryError):
            if (folder / OWNER).read_bytes() == mark:
                return
        raise TrainingError(
            f"{folder} was moved, deleted or replaced during the run, so nothing more is written "
            "there. If it was moved, repeat the command with its new place as --out"
        )

    with writing_to(folder):
        (folder / OWNER).write_bytes(mark)
    try:
        with setting(GUARD, check):
            yield
    finally:
        with suppress(TrainingError, OSError):
            check()
            (folder / OWNER).unlink()


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Hold `folder`, which must be new, empty or a run. The lock dies with the process."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: --out takes a folder")
    if (folder / RUN).exists():
        model_folder.check_format(read_json(folder / RUN), folder / RUN)
    elif folder.exists() and (
        others := sorted(p.name for p in folder.iterdir() if not _is_leftover(p))
    ):
        raise InputError(
            f"{folder} is not empty (it holds {others[0]}) and is not a training run: choose "
            "another --out"
        )
    with ExitStack() as stack:
        with writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(filelock.FileLock(folder / LOCK, timeout=0))
            except filelock.Timeout:
                raise InputError(
                    f"another process is training in {folder}: wait for it, or choose another --out"
                ) from None
        for pattern in ("*", "checkpoints/*", "prepared/*"):
            for leftover in folder.glob(f"{pattern}.[0-9]*{PARTIAL}"):
                leftover.unlink()
        with _guard_against_moves(folder):
            yield


def _needs_no_data(folder: Path) -> bool:
    return has_begun(folder) and prepare.is_prepared(folder)


def open_data(folder: Path, key: str, data: Sequence[Data], options: ReadOptions) -> Corpus:
    """The run's `data` or `valid`. If its files are gone, what it prepared stands in for them."""
    name = " and ".join(str(Path(item)) for item in data if isinstance(item, str | os.PathLike))
    run = read_run(folder) or {}
    known = run.get(key) or {}
    if (
        known.get("name") == name
        and name.partition(":")[0] not in DATA_SETS
        and not any(user_path(path, "the data").exists() for path in data)
        and _needs_no_data(folder)
    ):
        note(f"{name} is not here, so the run goes on with the pairs that it had prepared")
        langs = options.source_lang, options.target_lang
        source, target = (given or old for given, old in zip(langs, run["languages"], strict=True))
        return Corpus(name, Reading(list, source, target), by_name=True)
    return open_corpus(data, options, "train" if key == "data" else "valid")


def identify(folder: Path, key: str, corpus: Corpus | None) -> dict[str, Any] | None:
    """Describe a corpus for `run.json`. Files that have not changed are not parsed again."""
    known: dict[str, Any] | None = (read_run(folder) or {}).get(key)
    if corpus is None:
        return None
    if known and corpus.by_name and known["name"] == corpus.name and _needs_no_data(folder):
        return known  # so a data set is not downloaded again
    if known and known.get("signature") == corpus.signature():
        return known
    hashes = zip(corpus.files(), corpus.hashes, strict=True)
    return {
        "name": corpus.name,
        "pairs": len(corpus),
        "digest": corpus.statistics.digest,
        "files": {path.name: digest for path, digest in hashes},
        "signature": corpus.signature(),
    }


def _described(data: dict[str, Any] | None) -> str:
    if not data:
        return "held out"
    size, unit = (data["pairs"], "pairs") if "pairs" in data else (data["size"], data["unit"])
    return f"{data['name']} ({size:,} {unit}, {data['digest'][:8]})"


def _differences(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key, what in (("data", "the training data"), ("valid", "the validation data")):
        if (old[key] or {}).get("digest") != (new[key] or {}).get("digest"):
            yield f"{what} was {_described(old[key])} and is now {_described(new[key])}"
    # A setting that an earlier release did not have had the value that is now its default.
    defaults = settings.flatten(*settings.resolve("base", {}))
    before = defaults | old["settings"] | {key: old[key] for key in ("seed", "init", "languages")}
    if not any(old["languages"]):  # a later release may recognise names that an earlier one did not
        before["languages"] = new["languages"]
    for key, value in (
        new["settings"] | {key: new[key] for key in ("seed", "init", "languages")}
    ).items():
        if key not in settings.FREE and before[key] != value:
            yield f"{key} was {before[key]} and is now {value}"


def has_weights(folder: Path) -> bool:
    return any((folder / name).exists() for name in (model_folder.WEIGHTS, checkpoint.WEIGHTS))


def has_begun(folder: Path) -> bool:
    """Whether the folder holds a checkpoint or weights."""
    return has_weights(folder) or any(folder.glob("checkpoints/*.safetensors"))


def profile_so_far(folder: Path) -> SourceProfile | None:
    """That of the saved model. It stands, even if a later release prepares the data again."""
    with suppress(InputError), interpreting(folder / model_folder.MODEL):
        return SourceProfile(**read_json(folder / model_folder.MODEL).get("profile", {}))
    return None


def read_run(folder: Path) -> dict[str, Any] | None:
    if not (folder / RUN).is_file():
        return None
    run = read_json(folder / RUN)
    model_folder.check_format(run, folder / RUN)
    if missing := {"preset", "settings", "seed", "init", "languages", "data", "valid"} - run.keys():
        raise InputError(f"{folder / RUN} is damaged: it lacks {sorted(missing)[0]}")
    return run


def preset_for(folder: Path, name: str, own: settings.Preset | None = None) -> settings.Preset:
    """The preset as it was when this run began, so that a release which retunes it can resume.

    `own` is one that was made for this run, and takes the place of the named ones.
    """
    if own and name != "quick":
        raise InputError(
            f"the preset {name} is for a translator in the paper's layers, trained whole: leave "
            "it out. --minutes and --set shape this run"
        )
    run = read_run(folder)
    if not run or run["preset"] != name or not has_begun(folder):
        return own or settings.preset_named(name)
    with interpreting(folder / RUN):
        stored = settings.Preset(**run["preset_values"])
        return replace(stored, settings=settings.parse(stored.settings))


def _check_architecture(folder: Path, given: identity.Identity | None) -> None:
    """Refuse to resume with another class, unless the run has no checkpoint."""
    if (run := read_run(folder)) and has_begun(folder):
        stored = identity.from_json(run, folder / RUN)
        if difference := identity.difference(stored, given, folder / RUN, resuming=True):
            raise InputError(f"cannot resume {folder}: {difference}")


def register(folder: Path, new: dict[str, Any]) -> None:
    """Write `run.json`, or refuse a different run. Replace a run that has no checkpoint."""
    old = read_run(folder)
    differences = list(_differences(old, new)) if old else []
    if differences and has_begun(folder):
        raise InputError(
            f"{folder} holds another run: {'; '.join(differences)}. Repeat its command to resume "
            "it, or choose another --out"
        )
    _check_architecture(folder, identity.from_json(new, folder / RUN))
    if differences:
        (folder / "prepared" / "done.json").unlink(missing_ok=True)
        for name in (model_folder.SUBWORDS, CONFIG, *COMPANIONS):
            (folder / name).unlink(missing_ok=True)
    if new != old:
        write_json(folder / RUN, new)
