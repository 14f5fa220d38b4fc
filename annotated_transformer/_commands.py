"""What each command does. Results go to standard output, all else to standard error."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import annotated_transformer as at
from annotated_transformer._console import note
from annotated_transformer._streaming import bursts, read_lines
from annotated_transformer.data._corpus import Options
from annotated_transformer.data._read import make_options, open_corpus
from annotated_transformer.errors import InputError

_SEPARATORS = {
    ord(mark): f"\\u{ord(mark):04x}" for mark in "\x85\u2028\u2029"
}  # JSON leaves these raw


def _options(
    given: Namespace, source_lang: str | None = None, target_lang: str | None = None
) -> Options:
    langs = given.source_lang or source_lang, given.target_lang or target_lang
    return make_options(*langs, given.columns, given.encoding, given.quotes, given.part)


def _load(given: Namespace) -> "at.Translator":
    return at.Translator.load(given.model, device=given.device, precision=given.precision)


def _train(given: Namespace) -> None:
    settings = {}
    for setting in given.set:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as heads=2; got {setting!r}")
        settings[key.strip()] = value
    start = given.init and at.Translator.load(given.init, device="cpu")
    named = given.source_lang or given.target_lang
    corpus = open_corpus(
        given.data,
        _options(given, start.source_lang, start.target_lang)
        if start and not named
        else _options(given),
    )
    valid = given.valid and open_corpus(
        given.valid, _options(given, corpus.source_lang, corpus.target_lang), "valid"
    )
    passed = ("steps", "epochs", "minutes", "seed", "device", "init", "tensorboard")
    at.train(
        corpus,
        given.out,
        given.preset,
        valid=valid,
        settings=settings,
        **{key: getattr(given, key) for key in passed},
    )


def _translate(given: Namespace) -> None:
    if given.text and given.input:
        raise InputError("give TEXT or --input, not both")
    translator = _load(given)
    translator._search(
        [], given.beam, given.length_penalty
    )  # refuse bad options before waiting for input
    path = None if given.input in (None, "-") else Path(given.input)
    lines = [line for text in given.text for line in text.split("\n")] or read_lines(
        path, given.encoding
    )
    place = "TEXT" if given.text else path or "standard input"

    def sources() -> Iterator[list[int]]:
        for number, line in enumerate(lines, 1):
            yield translator._encode(line, f"{place}, line {number},")

    for burst in bursts(sources()):
        print(*translator._search(burst, given.beam, given.length_penalty), sep="\n", flush=True)


def _evaluate(given: Namespace) -> None:
    translator = _load(given)
    corpus = open_corpus(
        given.data, _options(given, translator.source_lang, translator.target_lang), "test"
    )
    scores = at.evaluate(translator, corpus, given.beam, length_penalty=given.length_penalty)
    note(str(corpus))
    print(json.dumps(asdict(scores)) if given.json else scores)


def _inspect(given: Namespace) -> None:
    corpus = open_corpus(given.data, _options(given))
    (note if given.pairs else print)(str(corpus))
    for pair in corpus if given.pairs else corpus[:3]:
        text = json.dumps(pair, ensure_ascii=False).translate(_SEPARATORS)
        print(text if given.pairs else f"{'example:':11}{text[:200]}")


def _attention(given: Namespace) -> None:
    view = at.show_attention(at.Translator.load(given.model), given.text)
    view.save(given.out, layer=given.layer)
    print(view.translation)


def _export(given: Namespace) -> None:
    from annotated_transformer.export._export import export

    export(given.model, given.to, Path(given.out), given.int8)
    note(f"Wrote {given.out}")


def run(given: Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    commands = {
        "train": _train,
        "translate": _translate,
        "evaluate": _evaluate,
        "inspect": _inspect,
        "attention": _attention,
        "export": _export,
    }
    commands[given.command](given)
    sys.stdout.flush()
