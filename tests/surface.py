"""The public names, signatures, flags and settings of the checkout in the current folder.

At a release: python tests/surface.py > tests/fixtures/released/COMMIT.json
"""

import argparse
import importlib
import inspect
import json
import re
import sys
from pathlib import Path


def _parameters(function):
    """Name, kind, and the default as text: `None` for a parameter that must be given."""

    def default(value):
        return getattr(value, "__name__", None) or repr(value)

    return [
        [p.name, p.kind.name, None if p.default is p.empty else default(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def _describe(name, value):
    """A list of parameters for what can be called, the value of a number, else `None`."""
    if inspect.isclass(value) and value.__module__.startswith("annotated_transformer"):
        opaque = issubclass(value, BaseException) or getattr(value, "_is_protocol", False)
        made_by_us = name.count(".") == 0 and name in ("Corpus", "Translator")
        yield name, None if opaque or made_by_us else _parameters(value)
        for base in value.__mro__:
            if base.__module__.startswith("annotated_transformer"):
                for member in [*vars(base), *vars(base).get("__annotations__", {})]:
                    if re.fullmatch("[a-z].*|__(call|len|iter|getitem)__", member):
                        found = getattr(value, member, None)
                        routine = inspect.isfunction(found) or inspect.ismethod(found)
                        yield f"{name}.{member}", _parameters(found) if routine else None
    elif inspect.isfunction(value):
        yield name, _parameters(value)
    else:
        yield name, value if isinstance(value, int) else None


def names(root):
    package = importlib.import_module("annotated_transformer")
    found = {name: getattr(package, name) for name in package.__all__}
    exported = {
        "cli": ["main"],
        "data.lab": ["lab_sentences"],
    }
    exported["course"] = ["check", "answers", "Parts", "OwnTransformer", "weights_of"]
    for path in sorted(root.glob("nbs/*.ipynb")):
        exported |= dict.fromkeys(
            re.findall(r"#\| (?:default_exp|export) ([\w.]+)", path.read_text("utf-8"))
        )
    for place, public in exported.items():
        module = importlib.import_module(f"annotated_transformer.{place}")
        found |= {f"{place}.{name}": getattr(module, name) for name in public or module.__all__}
    return dict(entry for name, value in found.items() for entry in _describe(name, value))


def flags():
    parser = importlib.import_module("annotated_transformer.cli.arguments").make_parser()
    (commands,) = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    return {
        f"{command} {flag}": {
            "takes": action.nargs,
            "required": action.required,
            "default": action.default,
            "choices": action.choices,
        }
        for command, subparser in commands.choices.items()
        for action in subparser._actions
        for flag in action.option_strings or [action.dest]
        if action.dest != "help"
    }


def surface(root):
    settings = importlib.import_module("annotated_transformer.toolkit.settings")
    return {
        "names": names(root),
        "flags": flags(),
        "settings": dict.fromkeys([*settings.PRESETS, *settings.TYPES]),
    }


if __name__ == "__main__":
    sys.path.insert(0, ".")
    parts = [
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}"
        for part, entries in surface(Path()).items()
    ]
    print("{" + ",\n".join(parts) + "}")
