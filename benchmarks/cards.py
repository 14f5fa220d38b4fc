"""The card that goes with a shipped model."""

from collections.abc import Mapping
from typing import Any

from babel import Locale

_CARD = """# {name}

A Transformer that translates {source} to {target}. It has {parameters:,} parameters, and was
trained for {epochs:.0f} epochs by this command:

```bash
{train_command}
```

## Scores

These are sacreBLEU's, cased, with one reference and a beam of {settings[beam_size]}, from the
weights in float16. `tatoeba:test` is 1,000 sources that neither training nor validation saw.

| Test set | BLEU | chrF |
|---|---|---|
{rows}

## What it cannot do

It learnt from short everyday sentences, many of them much alike. It is poor at long sentences,
names, numbers and technical words, and so at news. It drops or invents words with no warning.
Give it one sentence at a time, and do not rely on it where a mistake matters.

## Credit and licence

The training sentences are by the contributors of [Tatoeba](https://tatoeba.org), as packed by
[manythings.org](https://www.manythings.org/anki/), under
[CC BY 2.0 FR](https://creativecommons.org/licenses/by/2.0/fr/). Keep this credit with the model.
"""


def card(name: str, source: str, target: str, figures: Mapping[str, Any]) -> str:
    rows = [f"| `{data}` | {s['bleu']} | {s['chrf']} |" for data, s in figures["scores"].items()]
    names = Locale("en").languages
    return _CARD.format(
        name=name, source=names[source], target=names[target], rows="\n".join(rows), **figures
    )
