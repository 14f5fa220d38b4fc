"""Writing files so that a crash leaves the old version or the new one, never half of one."""

import hashlib
import json
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from annotated_transformer.errors import InputError

PARTIAL = ".partial"

# A function that is called before every write, and raises if the write must not happen.
GUARD = ContextVar[Callable[[], None] | None]("guard", default=None)


def user_path(given: object, what: str) -> Path:
    """A path as the user gave it, with `~` expanded. `what` names it in an error."""
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"{what} must be a path, not {given!r:.80}")
    try:
        return Path(given).expanduser()
    except RuntimeError:
        raise InputError(f"{given}: there is no home folder for {Path(given).parts[0]}") from None


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """Give a context variable a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def writing_to(
    path: Path, raises: type[Exception] = InputError, advice: str = ""
) -> Iterator[None]:
    """Turn a failure to write into a message that names `path`."""
    try:
        yield
    except OSError as error:
        raise raises(f"cannot write to {path}: {error.strerror or error}{advice}") from error


@contextmanager
def interpreting(path: Path) -> Iterator[None]:
    """Report a missing key or a wrong value, in the content of `path`, as damage to that file."""
    try:
        yield
    except (KeyError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged: {error!r}") from error


def before_writing() -> None:
    if check := GUARD.get():
        check()


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """SIGTERM ends a process at once. In here it raises SystemExit, so that drafts are removed."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    )
    if ours:
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the name `path` only once it is whole and on the disk."""
    partial = path.with_name(f"{path.name}.{os.getpid()}{PARTIAL}")
    before_writing()
    try:
        with unwinding_on_sigterm(), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        before_writing()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(given: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft folder that becomes `given`, which must be absent or empty, once whole."""
    path = user_path(given, "the folder").resolve()
    draft = path.with_name(f"{path.name}.{os.getpid()}{PARTIAL}")
    with writing_to(path), unwinding_on_sigterm(), ExitStack() as stack:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{path} exists and is not an empty folder: choose another")
        stack.callback(shutil.rmtree, draft, ignore_errors=True)
        draft.mkdir(parents=True)
        yield draft
        if path.exists():  # it may be a mount point, or somebody's working directory
            for file in draft.iterdir():
                shutil.move(file, path)
        else:
            draft.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as file:
        file.write(content)


def write_json(path: Path, value: Any) -> None:
    text = json.dumps(value, indent=1, ensure_ascii=False) + "\n"
    write_bytes(path, text.encode(errors="backslashreplace"))  # a file's name need not be UTF-8


def read_json(path: Path) -> dict[str, Any]:
    """Read one of the package's own JSON files."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} is missing or damaged: {error}") from error
    if not isinstance(value, dict):
        raise InputError(f"{path} is damaged: it holds no JSON object")
    return value


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ANNOTATED_TRANSFORMER_CACHE") or default / "annotated-transformer")
