"""GPT-2's generation and the imported T5's beam search, beside `transformers`.

Each side runs in a process of its own, by turns, so that its peak memory is its own. Loading is
not timed. T5 translates every tenth sentence of newstest2014: raw, with a beam of 4 and no
length penalty. With `--whole`, only the imported T5 runs, on the whole set, as `evaluate` would.
"""

import argparse
import multiprocessing
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import torch

import annotated_transformer as at
from annotated_transformer.cli import main as command
from annotated_transformer.decoding.scores import score
from annotated_transformer.toolkit.system.device import tune_cpu
from benchmarks.common import peak_megabytes, speed_up, spread, write_result

GPT2, T5, TEST = "openai-community/gpt2", "google-t5/t5-small", "wmt14:test"
PROMPT, TOKENS = "The lighthouse keeper opened the door, looked out at the sea, and", 128
OURS = "ours"
Job = Callable[[], Callable[[], list[str]]]  # loads a model, and returns the work to time


def _theirs(kind: str, name: str) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    return model.eval(), transformers.AutoTokenizer.from_pretrained(name)


def our_gpt2() -> Callable[[], list[str]]:
    model = at.load_pretrained(GPT2, device="cpu")
    model.generate(PROMPT, 2)
    return lambda: [model.generate(PROMPT, TOKENS)]


def their_gpt2() -> Callable[[], list[str]]:
    model, tokenizer = _theirs("AutoModelForCausalLM", GPT2)

    def write(count: int) -> list[str]:
        given = tokenizer(PROMPT, return_tensors="pt")
        ids = model.generate(**given, max_new_tokens=count, do_sample=False)
        return [tokenizer.decode(ids[0, given.input_ids.size(1) :])]

    write(2)
    return partial(write, TOKENS)


def our_t5(folder: str, sources: list[str]) -> Callable[[], list[str]]:
    translator = at.Translator.load(folder, device="cpu")
    return partial(translator.translate, sources, 4, length_penalty=0, raw=True)


def their_t5(batch: int, sources: list[str]) -> Callable[[], list[str]]:
    model, tokenizer = _theirs("AutoModelForSeq2SeqLM", T5)
    texts = [f"translate English to German: {source}" for source in sources]

    def translate() -> list[str]:
        rows = sorted(range(len(texts)), key=lambda row: len(tokenizer(texts[row]).input_ids))
        found: dict[int, str] = {}
        for some in (rows[start : start + batch] for start in range(0, len(rows), batch)):
            given = tokenizer([texts[row] for row in some], return_tensors="pt", padding=True)
            ids = model.generate(**given, num_beams=4, length_penalty=0.0, max_new_tokens=256)
            found.update(
                zip(some, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
        return [found[row] for row in range(len(texts))]

    return translate


def _measured(job: Job) -> tuple[float, float, list[str]]:
    warnings.simplefilter("ignore", at.TranslationWarning)
    work, began = job(), time.perf_counter()
    texts = work()
    return time.perf_counter() - began, peak_megabytes(), texts


def by_turns(jobs: dict[str, Job], rounds: int) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Each side's figures, and what it wrote."""
    runs: dict[str, list[tuple[float, float, list[str]]]] = {who: [] for who in jobs}
    for who, job in [*jobs.items()] * rounds:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            runs[who].append(pool.apply(_measured, [job]))
        print(who, runs[who][-1][:2], flush=True)
    seconds = {who: [run[0] for run in found] for who, found in runs.items()}
    figures = {
        who: {
            "seconds": spread(seconds[who]),
            "our_speed_over_its": speed_up(seconds[OURS], seconds[who]),
            "peak_megabytes": round(max(run[1] for run in found)),
            "texts_as_ours": sum(
                a == b for a, b in zip(found[0][2], runs[OURS][0][2], strict=True)
            ),
        }
        for who, found in runs.items()
    }
    return figures, {who: found[0][2] for who, found in runs.items()}


def beside_transformers(folder: str, rounds: int) -> dict[str, Any]:
    gpt2, _ = by_turns({OURS: our_gpt2, "transformers": their_gpt2}, 3)
    sources, references = map(list, zip(*list(at.read_corpus(TEST))[::10], strict=True))
    jobs: dict[str, Job] = {OURS: partial(our_t5, folder, sources)}
    jobs |= {f"transformers, batches of {n}": partial(their_t5, n, sources) for n in (8, 32)}
    t5, written = by_turns(jobs, rounds)
    for who, texts in written.items():
        t5[who]["bleu"] = round(score(texts, references).bleu, 2)
    return {"tokens": TOKENS, "gpt2": gpt2, "sentences": len(sources), "rounds": rounds, "t5": t5}


def on_the_whole_set(folder: str) -> dict[str, Any]:
    tune_cpu()
    models = {"t5-small": folder, "tatoeba-en-de": "tatoeba-en-de"}
    return {name: asdict(at.evaluate(at.Translator.load(m), TEST)) for name, m in models.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="for T5")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if command(["import", T5, "--source-lang", "en", "--target-lang", "de", "--out", folder]):
            raise SystemExit(1)
        if given.whole:
            write_result("published-newstest", on_the_whole_set(folder))
        else:
            write_result("published-speed", beside_transformers(folder, given.rounds))


if __name__ == "__main__":
    main()
