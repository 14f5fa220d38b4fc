"""The files that npm has installed, which a build copies beside its pages."""

import shutil
from pathlib import Path

PACKAGES = Path(__file__).parent / "node_modules"


def copy(package: str, files: list[str], folder: Path) -> None:
    """Into `folder/package`, with the package's licence."""
    (out := folder / package).mkdir(parents=True, exist_ok=True)
    for path in (PACKAGES / package / file for file in [*files, "LICENSE"]):
        if path.is_dir():
            shutil.copytree(path, out / path.name, dirs_exist_ok=True)
        else:
            shutil.copy(path, out)
