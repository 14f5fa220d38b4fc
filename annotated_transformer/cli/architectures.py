"""`--architecture`: importing the classes that the user names, and only those."""

import importlib
import pkgutil
import sys
from collections.abc import Sequence
from pathlib import Path

from annotated_transformer.errors import InputError
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import model_folder
from annotated_transformer.toolkit.architecture import building, identity


def _imported(given: str) -> type[Transformer]:
    module, _, name = given.rpartition(":")
    if not module or not name:
        raise InputError(f"--architecture takes MODULE:CLASS, such as mine:Rotary; got {given!r}")
    folder, file = Path.cwd(), Path(module).expanduser() if module.endswith(".py") else None
    if file:
        if not file.is_file():
            raise InputError(f"--architecture: there is no file {file}")
        folder, module = file.resolve().parent, file.stem
    sys.path.insert(0, str(folder))  # as Python does for a script, which may import its neighbours
    importlib.invalidate_caches()
    with building.wrap_errors(f"--architecture {given}", "being imported"):
        found = importlib.import_module(module)
        if file and not file.samefile(found.__file__ or folder):
            raise InputError(f"--architecture: another module is called {module}, so rename {file}")
        return identity.checked(pkgutil.resolve_name(f"{module}:{name}"))


def one_class(given: Sequence[str] | None) -> type[Transformer] | None:
    if given and len(given) > 1:
        raise InputError("give --architecture once: there is only one model")
    return _imported(given[0]) if given else None


def class_for_each(
    given: Sequence[str] | None, models: Sequence[str]
) -> list[type[Transformer] | None]:
    """Match each model with the given class of its name and, among several, of its module."""
    classes, chosen = [_imported(text) for text in given or []], []
    for model in models:
        own = model_folder.architecture_of(model_folder.locate(model))
        named = [kind for kind in classes if own and kind.__name__ == own.name]
        same_module = [kind for kind in named if own and kind.__module__ == own.module]
        chosen.append(next(iter(same_module or named), None))
    if unused := [kind.__name__ for kind in classes if kind not in chosen]:
        raise InputError(f"--architecture: neither model was trained as {unused[0]}")
    return chosen
