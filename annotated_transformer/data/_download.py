"""Finding a data set's files: in the user's data folder, in the cache, or on the network."""

import hashlib
import http.client
import os
import time
import urllib.error
import urllib.request
import zipfile
from pathlib import Path

from annotated_transformer._console import note, progress_bar
from annotated_transformer._files import atomic
from annotated_transformer.errors import InputError

_WAITS = (1.0, 4.0)  # seconds before the second and the third try


class UnavailableError(InputError):
    """A named data set is not on this machine and cannot be downloaded."""


class _BadDownloadError(Exception):
    pass


def _cache() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("ANNOTATED_TRANSFORMER_CACHE") or default / "annotated-transformer")


def find(name: str) -> Path | None:
    """The file `name`, such as `multi30k/val.de.gz`, if it is here already."""
    own = os.environ.get("ANNOTATED_TRANSFORMER_DATA")
    folders = [Path(own), _cache()] if own else [_cache()]
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def unavailable(name: str, origin: str, reason: object) -> UnavailableError:
    return UnavailableError(
        f"cannot get {name}: {reason}. Fetch {origin} by hand and save it as {_cache() / name}, "
        f"or as {name} in the folder that ANNOTATED_TRANSFORMER_DATA names"
    )


def check_online(name: str, origin: str) -> None:
    if os.environ.get("ANNOTATED_TRANSFORMER_OFFLINE", "") not in ("", "0"):
        raise unavailable(name, origin, "ANNOTATED_TRANSFORMER_OFFLINE forbids downloads")


def _download(url: str, path: Path, sha256: str | None) -> None:
    request = urllib.request.Request(url, headers={"User-Agent": "annotated-transformer"})
    with urllib.request.urlopen(request, timeout=30) as response, atomic(path) as file:
        size, digest = int(response.headers.get("Content-Length") or 0), hashlib.sha256()
        with progress_bar(f"Downloading {path.name}", size or None, "B", delay=0) as bar:
            while block := response.read(1 << 16):
                file.write(block)
                digest.update(block)
                bar.update(len(block))
        file.flush()
        if file.tell() < size:
            raise _BadDownloadError(f"the download stopped at {file.tell():,} of {size:,} bytes")
        if sha256 and digest.hexdigest() != sha256:
            raise _BadDownloadError(f"its SHA-256 is {digest.hexdigest()}, not {sha256}")
        if path.suffix == ".zip":  # these have no fixed hash, but carry checksums of their own
            with zipfile.ZipFile(file.name) as archive:
                if damaged := archive.testzip():
                    raise _BadDownloadError(f"{damaged} in it is damaged")


def fetch(name: str, url: str, sha256: str | None = None) -> Path:
    """The path of `name`, downloaded if need be. Only a whole, checked file gets that path."""
    if path := find(name):
        return path
    check_online(name, url)
    path, waits = _cache() / name, list(_WAITS)
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            _download(url, path, sha256)
            return path
        except (OSError, http.client.HTTPException, zipfile.BadZipFile, _BadDownloadError) as error:
            final = isinstance(error, urllib.error.HTTPError) and error.code in (403, 404, 410)
            if final or not waits:
                raise unavailable(name, url, error) from error
            note(f"{name}: {error}; trying again")
            time.sleep(waits.pop(0))


def store(name: str, content: bytes) -> Path:
    """Put a file in the cache."""
    path = _cache() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as file:
        file.write(content)
    return path
