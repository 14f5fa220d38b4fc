"""Time and memory to prepare a corpus of WMT14's size and take a step, and to start again.

The pairs are made from newstest and Multi30k: a news sentence, with a few words of a caption
added so that the pairs differ. The model is tiny, so that what is measured is the data.
"""

import argparse
import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import annotated_transformer as at
from annotated_transformer import cli
from benchmarks.common import peak_megabytes, write_result

SETTINGS = {"vocab_size": 37_000, "layers": 1, "d_model": 16, "d_ff": 16, "heads": 1}


def write_corpus(folder: Path, count: int) -> list[Path]:
    news = [pair for year in (2013, 2014) for pair in at.read_corpus(f"wmt14:newstest{year}")]
    tails = [[" ".join(text.split()[-3:]) for text in pair] for pair in at.read_corpus("multi30k")]
    chance, paths = random.Random(0), [folder / "corpus.en", folder / "corpus.de"]
    with (
        paths[0].open("w", encoding="utf-8") as english,
        paths[1].open("w", encoding="utf-8") as german,
    ):
        for _ in range(count):
            pair, tail = chance.choice(news), chance.choice(tails)
            english.write(f"{pair[0]} {tail[0]}\n")
            german.write(f"{pair[1]} {tail[1]}\n")
    return paths


def start(arguments: list[str]) -> float:
    if cli.main(arguments):
        raise RuntimeError("training failed")
    return peak_megabytes()


def measure(paths: list[Path], steps: int) -> dict[str, float]:
    """One whole command in a fresh process: imports, data, one step, validation and saving."""
    arguments = ["train", *map(str, paths), "--out", str(paths[0].with_name("run"))]
    arguments += ["--steps", str(steps), "--valid", str(paths[0].with_name("valid.tsv"))]
    arguments += [f"--set={key}={value}" for key, value in SETTINGS.items()]
    began = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        peak = pool.submit(start, arguments).result()
    return {"seconds": round(time.perf_counter() - began, 1), "peak_megabytes": round(peak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="*", default=[450_000, 4_500_000])
    figures = {}
    for count in parser.parse_args().pairs:
        with tempfile.TemporaryDirectory() as name:
            paths = write_corpus(Path(name), count)
            Path(name, "valid.tsv").write_text("A dog runs.\tEin Hund rennt.\n")
            figures[str(count)] = {
                "text_megabytes": round(sum(path.stat().st_size for path in paths) / 1e6),
                "first_start": measure(paths, 1),
                "second_start": measure(paths, 2),
            }
    write_result("large-corpus", figures)


if __name__ == "__main__":
    main()
