"""Making an assignment: a notebook to hand out, and the key that marks it."""

import json
import re
import secrets
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from book import chapters, solutions
from book.homework.by_hand import QUESTIONS
from book.homework.words import say
from book.site import notebook_copies
from book.translation.catalogue import Catalogue

NOTEBOOK, KEY = "homework.ipynb", "key.json"
# What an exercise may use from the cells above it in its chapter.
_IMPORTS = {
    "copy": "import copy",
    "math": "import math",
    "re": "import re",
    "Counter": "from collections import Counter",
    "torch": "import torch",
    "nn": "from torch import nn",
    "F": "from torch.nn import functional as F",
    **{
        name: f"from annotated_transformer.{module} import {name}"
        for module, names in {
            "course": "answers check",
            "decoding.beam": "length_penalty search_all",
            "decoding.cache": "PlainCache",
            "decoding.scores": "score",
            "model.masks": "PAD",
            "training.learning": "BOS EOS paper_rate smoothed_loss",
        }.items()
        for name in names.split()
    },
}


def _chapter(wanted: str) -> str:
    """A chapter's name, from its number or from its file's name."""
    number = re.match(r"\d*", Path(wanted).name)
    for name in chapters.names():
        if number and number[0] and int(name[:2]) == int(number[0]):
            return name
    sys.exit(f"There is no chapter {wanted!r}. Give the number with which its file in nbs/ begins.")


def _exercises(name: str, chinese: bool) -> Iterator[tuple[str, str | None]]:
    """The chapter's title, and then each coding exercise's words and its cell."""
    cells = chapters.read(name)["cells"]
    texts = ["".join(c["source"]) for c in (Catalogue(name).cells(cells) if chinese else cells)]
    yield "#" + texts[0].splitlines()[0], None
    for place, text in enumerate(texts):
        if text in solutions.CELLS.values():
            words = re.split(r"^(?=\*\*\d+\.)", texts[place - 1], flags=re.MULTILINE)[-1]
            yield words, text


def _cells(names: Sequence[str], seed: int, chinese: bool, key: dict[str, Any]) -> Iterator[Any]:
    """The questions. Each is entered in `key` under the name that must hold its answer."""
    for name in names:
        (title, _), *coding = _exercises(name, chinese)
        yield new_markdown_cell(title)
        for number in (each for each in QUESTIONS if each[:2] == name[:2]):
            given, answer = QUESTIONS[number].numbers(f"{seed} {number}")
            key[variable := f"by_hand_{number.replace('-', '_')}"] = answer
            lead = f"**{number[3:]}. {say('by-hand', chinese)}**"
            yield new_markdown_cell(f"{lead} {say(number, chinese, **given)}")
            yield new_code_cell(f"{variable} = ...")
        for words, cell in coding:
            code = re.sub(r"^from annotated_transformer.course import .*\n+", "", cell or "")
            for own in key:  # fetching an earlier answer would replace the one above
                code = re.sub(rf'^{own} = answers\.get\("\w+"\)\n', "", code, flags=re.MULTILINE)
            key.update(dict.fromkeys(re.findall(r"^check\((\w+)\)", code, re.MULTILINE)))
            yield from (new_markdown_cell(words), new_code_cell(code.strip()))


def make(wanted: Sequence[str], folder: Path, seed: int | None, chinese: bool) -> None:
    names, answers = sorted(set(map(_chapter, wanted))), dict[str, Any]()
    seed = secrets.randbelow(10**6) if seed is None else seed
    questions = list(_cells(names, seed, chinese, answers))
    if not answers:
        sys.exit(f"{', '.join(names)} has no exercise that can be marked.")
    if any((folder / file).exists() for file in (NOTEBOOK, KEY)):
        sys.exit(f"{folder} has an assignment already, and its key would be lost. Name another.")
    code = "\n".join(
        f"{solutions.CELLS.get(n, '')} {solutions.SOLUTIONS.get(n, '')}" for n in answers
    )
    used = {"check", "math", "torch", *re.findall(r"\w+", code)}
    first = chapters.read(names[0])
    cells = [
        new_markdown_cell(f"# {say('title', chinese)}\n\n{say('opening', chinese)}"),
        new_code_cell(notebook_copies.installing(first, chinese)),
        new_code_cell("\n".join(line for name, line in _IMPORTS.items() if name in used)),
        *questions,
    ]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": first["metadata"]["kernelspec"]})
    key = {"chapters": names, "seed": seed, "chinese": chinese, "answers": answers}
    folder.mkdir(parents=True, exist_ok=True)
    notebook_copies.write(folder / NOTEBOOK, json.loads(nbformat.writes(notebook)), chinese)
    (folder / KEY).write_text(json.dumps(key, indent=1, ensure_ascii=False) + "\n", "utf-8")
    print(f"Hand out {folder / NOTEBOOK}: {len(answers)} questions, from seed {seed}.")
    print(f"Keep {folder / KEY} to yourself.")
