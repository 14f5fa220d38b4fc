"""Importing the libraries that only an extra installs."""

import importlib
from typing import Any

from annotated_transformer.errors import InputError


def require(module: str, extra: str, purpose: str) -> Any:
    """Import `module`, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.split(".")[0]
        raise InputError(
            f"{purpose} needs {package}: run `pip install {package}`, or install this package "
            f"with its [{extra}] extra ({error})"
        ) from error
