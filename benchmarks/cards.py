"""Write the shipped models' cards, from the figures in `results/`."""

import re
from dataclasses import asdict
from typing import Any

from babel import Locale

from annotated_transformer.course.measurements import recorded
from annotated_transformer.toolkit.model_folder import CARD, SHIPPED
from annotated_transformer.toolkit.settings import MODEL_KEYS, PRESETS, Recipe

_CARD = """# {name}

A Transformer that translates {source} to {target}. It has {parameters:,} parameters, and was
trained in these runs, each from the one before. `benchmarks.shipped_data` makes the `.jsonl` file.

```bash
{commands}
```

## Scores

These are sacreBLEU's, cased, with one reference and a beam of {settings[beam_size]}, from the
weights in float16. `tatoeba:test` is 1,000 sources that neither training nor validation saw.
*Raw* is the model alone, as an export has it. The other figures are with the defaults.

| Test set | BLEU | chrF | BLEU, raw |
|---|---|---|---|
{scores}

On text as people write it, by `benchmarks.real_text` and `benchmarks.as_written`:

| Input | Result |
|---|---|
{as_written}

## What it cannot do

It learnt from short everyday sentences, many of them much alike. It is poor at long sentences
and technical words, and so at news. It drops or invents words with no warning. Do not
rely on it where a mistake matters.

## Credit and licence

The training sentences are by the contributors of [Tatoeba](https://tatoeba.org), as packed by
[manythings.org](https://www.manythings.org/anki/), under
[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/). Keep this credit with the model.

{credit}
"""
_CREDITS = {
    "tatoeba-en-de": """\
It also learnt from the example sentences of [WordNet](https://wordnet.princeton.edu) 3.0,
Copyright 2006 by Princeton University, under its
[licence](https://wordnet.princeton.edu/license-and-commercial-use), which comes with no warranty.
Their German is by Google's T5-small (Raffel et al., 2020; Apache 2.0).""",
    "tatoeba-zh-en": """\
It also learnt from English sentences of Tatoeba that a small model translated into Chinese. The
names put into its pairs are from the lists of Faker (MIT), their pinyin is by pypinyin (MIT), and
the two scripts were converted with OpenCC (Apache 2.0).""",
}


def _as_written(figures: dict[str, Any]) -> dict[str, str]:
    rows = {
        f"{n} sentences on a line": f"{bleu['split']} BLEU, against {bleu['one_to_a_line']} apart"
        for n, bleu in figures["bleu_by_sentences_on_a_line"].items()
    }
    if cased := figures.get("uncased_bleu"):
        for case in ("upper", "title"):
            against = f"against {cased['as_written']} as written"
            rows[f"{case.title()} case"] = f"{cased[case]} BLEU without case, {against}"
    rows["200 common words, each alone"] = f"{figures['words_right']:.1%} right, and nothing more"
    return rows


def _as_it_ran(run: dict[str, Any]) -> str:
    """A run's command, with a `--set` for each value that its preset no longer has."""
    command, used = str(run["train_command"]), asdict(Recipe()) | run["settings"]
    preset = next(iter(re.findall(r"--preset (\w+)", command)), "quick")
    for key, value in PRESETS[preset].settings.items():
        inherited = "--init" in command and key in MODEL_KEYS and key != "dropout"
        if used[key] != value and f"--set {key}=" not in command and not inherited:
            command = command.replace(" --out ", f" --set {key}={used[key]} --out ")
    return command


def _stages(name: str) -> list[dict[str, Any]]:
    """The runs that led to a model, from the first. Each writes the folder that the next reads."""
    run = recorded(name)
    run["train_command"] = re.sub(r"--out \S+", f"--out runs/{name}", _as_it_ran(run))
    before = re.search(r"--init runs/(\S+)", run["train_command"])
    return [*(_stages(before[1]) if before else []), run]


def card(name: str) -> str:
    figures, stages, languages = recorded(name), _stages(name), Locale("en").languages
    _, source, target = name.split("-")
    scores = [
        f"| `{data}` | {s['bleu']} | {s['chrf']} | {s['bleu_raw']} |"
        for data, s in figures["scores"].items()
    ]
    rows = {
        kind[0].upper() + kind[1:]: f"{share['default']}% right, and {share['raw']}% raw"
        for kind, share in recorded("real-text")["percent_right"][name].items()
    } | _as_written(recorded("as-written")[name])
    words = {
        "name": name,
        "source": languages[source],
        "target": languages[target],
        "credit": _CREDITS[name],
        "commands": "\n".join(stage["train_command"] for stage in stages),
        "scores": "\n".join(scores),
        "as_written": "\n".join(f"| {given} | {result} |" for given, result in rows.items()),
    }
    return _CARD.format(**figures | words)


if __name__ == "__main__":
    for folder in SHIPPED.iterdir():
        (folder / CARD).write_text(card(folder.name), "utf-8")
