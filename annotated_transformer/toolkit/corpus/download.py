"""Finding a data set's files: in the user's data folder, in the cache, or on the network."""

import os
import zipfile
from pathlib import Path

from annotated_transformer.errors import InputError
from ..system.console import progress_bar
from ..system.files import atomic, cache_folder, unwinding_on_sigterm


class UnavailableError(InputError):
    """A named data set is not on this machine and cannot be downloaded."""


def find(name: str) -> Path | None:
    """The file `name`, such as `multi30k/val.de.gz`, if it is here already."""
    own = os.environ.get("ANNOTATED_TRANSFORMER_DATA")
    folders = [Path(own), cache_folder()] if own else [cache_folder()]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def unavailable(name: str, origin: str, reason: object) -> UnavailableError:
    return UnavailableError(
        f"cannot get {name}: {reason}. Fetch {origin} by hand and save it as "
        f"{cache_folder() / name}, or as {name} in the folder that "
        "ANNOTATED_TRANSFORMER_DATA names"
    )


def is_offline() -> bool:
    return os.environ.get("ANNOTATED_TRANSFORMER_OFFLINE", "") not in ("", "0")


def check_online(name: str, origin: str) -> None:
    if is_offline():
        raise unavailable(name, origin, "ANNOTATED_TRANSFORMER_OFFLINE forbids downloads")


def _check_zip(file: str) -> None:
    """Check a zip's own checksums, as it has no fixed hash. pooch retries after a ValueError."""
    try:
        with zipfile.ZipFile(file) as archive:
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} in it is damaged")
    except zipfile.BadZipFile as error:
        raise ValueError(error) from error


def fetch(name: str, url: str, sha256: str | None = None) -> Path:
    """The path of `name`, downloaded if need be. Only a whole, checked file gets that path."""
    if path := find(name):
        return path
    check_online(name, url)
    import pooch

    def download(url: str, file: str, store: object) -> None:
        headers = {"User-Agent": "annotated-transformer", "Accept-Encoding": "identity"}
        with progress_bar(f"Downloading {Path(name).name}", 1, "B") as bar:
            pooch.HTTPDownloader(bar, 1 << 16, timeout=30, headers=headers)(url, file, store)
        if name.endswith(".zip"):
            _check_zip(file)

    pooch.get_logger().setLevel("WARNING")  # the bar says what it would
    files = pooch.Pooch(cache_folder(), "", {name: sha256}, {name: url}, retry_if_failed=2)
    try:
        with unwinding_on_sigterm():
            return Path(files.fetch(name, downloader=download))
    except (OSError, ValueError) as error:
        raise unavailable(name, url, error) from error


def store(name: str, content: bytes) -> Path:
    """Put a file in the cache."""
    path = cache_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as file:
        file.write(content)
    return path
