"""Beam-4 translation beside Hugging Face's Marian and CTranslate2, with the same weights."""

import argparse
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import ctranslate2
import sentencepiece
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import annotated_transformer as at
from annotated_transformer.course.timing import interleave
from annotated_transformer.decoding.beam import beam_search
from annotated_transformer.decoding.scores import score
from annotated_transformer.model.kernels import products
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit.export.formats import export
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.training.precision import choose_precision
from benchmarks.common import rates, speed_up, spread, write_result

Translate = Callable[[list[str]], list[str]]


def marian(folder: Path, dtype: torch.dtype, attention: str, size: int) -> Translate:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSeq2SeqLM.from_pretrained(
        folder, dtype=dtype, attn_implementation=attention
    )

    def translate(texts: list[str]) -> list[str]:
        found: list[str] = []
        for start in range(0, len(texts), size):
            inputs = tokenizer(texts[start : start + size], return_tensors="pt", padding=True)
            limit = inputs["input_ids"].size(1) + 50
            written = model.generate(**inputs, num_beams=4, max_length=limit, early_stopping=True)
            found += tokenizer.batch_decode(written, skip_special_tokens=True)
        return found

    return translate


def ctranslate(folder: Path, workers: int, size: int) -> Translate:
    subwords = sentencepiece.SentencePieceProcessor(model_file=str(folder / "subwords.model"))
    threads = torch.get_num_threads() // workers
    model = ctranslate2.Translator(str(folder), inter_threads=workers, intra_threads=threads)

    def translate(texts: list[str]) -> list[str]:
        pieces = subwords.encode(texts, out_type=str)
        written = model.translate_batch(pieces, beam_size=4, max_batch_size=size)
        return [subwords.decode(result.hypotheses[0]) for result in written]

    return translate


def fastest(choices: dict[str, Translate], texts: list[str]) -> tuple[str, Translate]:
    seconds = interleave({name: partial(way, texts) for name, way in choices.items()}, 1)
    return min(choices.items(), key=lambda choice: seconds[choice[0]])


def growth(model: Transformer, rounds: int) -> dict[str, dict[str, float]]:
    """Milliseconds a step, for 16 sentences. Fresh weights never write EOS."""
    fresh, source = Transformer(model.config).eval(), torch.randint(4, 100, (16, 20))
    calls = {
        str(n): partial(beam_search, fresh, source, 4, 0.6, torch.full((16,), n), products)
        for n in (20, 50, 100, 200)
    }
    if any(len(row) != 200 for row in calls["200"]()):
        raise RuntimeError("a sentence ended early, so the timing would not be for 200 tokens")
    return {
        n: spread([1000 * t / int(n) for t in times])
        for n, times in interleave(calls, rounds).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="runs/quick-en-de")
    parser.add_argument("--data", default="multi30k:valid")
    parser.add_argument("--name", default="decoding-speed", help="of the file in results/")
    given = parser.parse_args()
    warnings.simplefilter("ignore", at.TranslationWarning)
    tune_cpu()  # as the command does
    exact, narrow = (
        at.Translator.load(given.model, device="cpu", precision=p) for p in ("float32", "auto")
    )
    corpus = at.read_corpus(
        given.data, source_lang=exact.source_lang, target_lang=exact.target_lang
    )
    pairs = sorted(
        corpus, key=lambda pair: len(exact.subwords.encode(pair[:1])[0])
    )  # Marian does not sort
    texts, references = [a for a, _ in pairs], [b for _, b in pairs]
    sample = texts[len(texts) // 2 :][:128]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export(given.model, "marian", folder / "marian")
        dtypes = dict.fromkeys([torch.float32, choose_precision(torch.device("cpu"))])
        options = {
            f"{d}, {a}, batches of {n}": marian(folder / "marian", d, a, n)
            for d in dtypes
            for a in ("eager", "sdpa")
            for n in (32, 128)
        }
        chosen, single = {"Marian": fastest(options, sample)}, {}
        for kind in ("float32", "int8"):
            export(given.model, "ctranslate2", folder / kind, kind == "int8")
            options = {
                f"{w} worker(s), batches of {n}": ctranslate(folder / kind, w, n)
                for w in {1, torch.get_num_threads()}
                for n in (16, 64)
            }
            chosen[f"CTranslate2 {kind}"] = fastest(options, sample)
            single[f"CTranslate2 {kind}"] = fastest(options, sample[:1])[1]

    ours: dict[str, Translate] = {"ours, float32": partial(exact.translate, beam_size=4, raw=True)}
    if narrow.model.embedding.weight.dtype != torch.float32:
        ours["ours, bfloat16"] = partial(narrow.translate, beam_size=4, raw=True)
    engine = at.Translator.load(given.model, device="cpu", engine="ctranslate2")
    ours["ours, --engine ctranslate2"] = partial(engine.translate, beam_size=4)
    ways, outputs = ours | {name: way for name, (_, way) in chosen.items()}, {}

    def run(name: str) -> None:
        outputs[name] = ways[name](texts)

    def one_by_one(way: Translate) -> None:
        for text in sample[:10]:
            way([text])

    seconds = interleave({name: partial(run, name) for name in ways}, 5)
    delays = interleave(
        {name: partial(one_by_one, way) for name, way in (ways | single).items()}, 3
    )
    figures = {
        "sentences": len(texts),
        "peer_settings": {name: settings for name, (settings, _) in chosen.items()},
        "sentences_per_second": rates(len(texts), seconds),
        "speed_up": {a: {b: speed_up(seconds[a], seconds[b]) for b in chosen} for a in ours},
        "bleu": {name: round(score(found, references).bleu, 2) for name, found in outputs.items()},
        "one_sentence_ms": {
            name: spread([100 * t for t in times]) for name, times in delays.items()
        },
        "ms_per_step_by_length": growth(exact.model, 3),
    }
    write_result(given.name, figures)


if __name__ == "__main__":
    main()
