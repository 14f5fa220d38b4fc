"""Train a model through the command line, score it, and record the run in `results/NAME.json`.

    python -m benchmarks.record NAME [--test DATA]... [--train-only | --ship] -- TRAIN-ARGUMENTS

The run lives in `runs/NAME` and resumes like any other. `--train-only` stops before the test
set is touched, which leaves time to choose the search settings on the validation set.
`--ship` puts a model of `benchmarks.shipped_data` into the package, in float16. Then run
`benchmarks.as_written`, `benchmarks.real_text` and `benchmarks.cards`.
"""

import argparse
import shlex
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sacrebleu.metrics import BLEU

import annotated_transformer as at
from annotated_transformer import cli
from annotated_transformer.decoding.scores import score
from annotated_transformer.toolkit.model_folder import SHIPPED
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.system.files import read_json, write_json
from benchmarks.common import commit, hardware, write_result

# Written for this project: the corpora's own sentences may not be copied into it.
EXAMPLES = {
    "en": [
        "Two children are building a sandcastle near the water.",
        "A woman in a yellow raincoat waits for the bus.",
        "An old man is selling oranges at a busy market.",
        "Three dogs chase a red ball across the snow.",
        "The committee postponed its decision on interest rates.",
    ],
    "de": [
        "Zwei Kinder bauen am Wasser eine Sandburg.",
        "Eine Frau in einem gelben Mantel wartet auf den Bus.",
    ],
    "zh": ["火车站在哪里？", "我明天想和朋友去看电影。"],
}


def moses_bleu(translations: list[str], references: list[str], lang: str) -> float:
    """BLEU as most Multi30k papers give it: lowercased, punctuation normalised, Moses tokens."""
    from sacremoses import MosesPunctNormalizer, MosesTokenizer

    normaliser, tokenizer = MosesPunctNormalizer(lang), MosesTokenizer(lang)
    found, wanted = (
        [tokenizer.tokenize(normaliser.normalize(text.lower()), return_str=True) for text in texts]
        for texts in (translations, references)
    )
    return float(BLEU(tokenize="none", force=True).corpus_score(found, [wanted]).score)


def test(translator: at.Translator, data: str) -> dict[str, Any]:
    corpus = at.read_corpus(
        data, source_lang=translator.source_lang, target_lang=translator.target_lang
    )
    references, lang = [target for _, target in corpus], translator.target_lang or "en"
    translations = translator.translate(source for source, _ in corpus)
    figures = asdict(score(translations, references, lang))
    greedy = translator.translate((source for source, _ in corpus), beam_size=1)
    figures["bleu_greedy"] = score(greedy, references, lang).bleu
    figures["split"] = True  # into sentences, as `translate` does
    raw = translator.translate((source for source, _ in corpus), raw=True)
    figures["bleu_raw"] = score(raw, references, lang).bleu
    if data.startswith("multi30k"):
        figures["bleu_lowercased_moses"] = moses_bleu(translations, references, lang)
        figures["bleu_raw_lowercased_moses"] = moses_bleu(raw, references, lang)
    return {
        key: round(value, 2) if isinstance(value, float) else value
        for key, value in figures.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name")
    parser.add_argument("--test", action="append", default=[], metavar="DATA")
    parser.add_argument("--train-only", action="store_true")
    parser.add_argument("--ship", action="store_true")
    cut = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:cut])
    run = Path("runs") / given.name
    command = ["train", *sys.argv[cut + 1 :], "--out", run.as_posix()]
    origin = run.with_name(f"{given.name}.origin.json")  # what trained it, whoever scores it later
    if not origin.exists() or not run.exists():
        run.parent.mkdir(exist_ok=True)
        write_json(origin, {"commit": commit(), "hardware": hardware()})
    if (status := cli.main(command)) or given.train_only:
        sys.exit(status)

    translator, rows = at.Translator.load(run), read_metrics(run)
    if given.ship:
        if read_json(run / "run.json")["data"]["name"] != f"runs/{given.name}.jsonl":
            sys.exit("Only a model of `benchmarks.shipped_data` may ship: the card credits that.")
        shutil.rmtree(SHIPPED / given.name, ignore_errors=True)
        translator.save(SHIPPED / given.name, float16=True)
        translator = at.Translator.load(SHIPPED / given.name)
    examples = EXAMPLES.get(translator.source_lang or "", [])
    figures = {
        "train_command": shlex.join(["annotated-transformer", *command]),
        "settings": read_json(run / "run.json")["settings"],
        "data": read_json(run / "run.json")["data"]["files"],
        "parameters": sum(parameter.numel() for parameter in translator.model.parameters()),
        "steps": rows[-1]["step"],
        "epochs": rows[-1]["epoch"],
        "minutes": round(rows[-1]["seconds"] / 60, 1),
        "scores": {data: test(translator, data) for data in given.test},
        "examples": list(zip(examples, translator.translate(examples), strict=True)),
        "curves": [
            row
            for i, row in enumerate(rows)
            if "valid_loss" in row or i % (1 + len(rows) // 150) == 0
        ],
    }
    write_result(given.name, read_json(origin) | figures)


if __name__ == "__main__":
    main()
