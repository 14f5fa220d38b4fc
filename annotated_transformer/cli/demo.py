"""`make demo`: three minutes of training, then a score and a few translations."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import annotated_transformer as at
from annotated_transformer.toolkit.corpus.download import UnavailableError
from annotated_transformer.toolkit.system.console import note


def demo(runs: Path, minutes: float = 3, settings: Mapping[str, Any] | None = None) -> None:
    try:
        name, label = "multi30k", "Multi30k's test2016"
        corpus, valid, test = (at.read_corpus(f"multi30k:{s}") for s in ("train", "valid", "test"))
    except UnavailableError as error:
        note(f"Multi30k cannot be had: {error}.\nTraining on lab, a synthetic corpus, instead.")
        name, label = "lab", "the synthetic lab corpus, which says nothing about real text"
        corpus, valid, test = (at.read_corpus(f"lab:{s}") for s in ("train", "valid", "test"))
    out = runs / f"demo-{name}"
    translator = at.train(corpus, out, valid=valid, minutes=minutes, settings=settings)
    print(f"\nEnglish to German, on {label}:\n{at.evaluate(translator, test)}\n")
    for source, reference in test[:4]:
        print(f"source:    {source}\nmodel:     {translator.translate([source])[0]}")
        print(f"reference: {reference}\n")
    program = Path(sys.executable).with_name("annotated-transformer")
    print(f'Try your own: {program} translate --model {out} "A dog runs."')


if __name__ == "__main__":
    try:
        demo(Path("runs"))
    except (at.InputError, at.TrainingError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
