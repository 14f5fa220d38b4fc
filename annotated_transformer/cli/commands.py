"""What each command does. Results go to standard output, all else to standard error."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from itertools import starmap
from pathlib import Path

import annotated_transformer as at
from annotated_transformer.cli import language
from annotated_transformer.cli.architectures import class_for_each, one_class
from annotated_transformer.cli.streaming import arrivals, read_lines
from annotated_transformer.errors import InputError, printable
from annotated_transformer.model.transformer import Transformer
from annotated_transformer.toolkit import model_folder
from annotated_transformer.toolkit.comparison import compare_on
from annotated_transformer.toolkit.corpus.languages import normalise
from annotated_transformer.toolkit.corpus.pairs import Corpus, ReadOptions
from annotated_transformer.toolkit.corpus.read import make_options, open_corpus
from annotated_transformer.toolkit.evaluation import TestSet, open_references
from annotated_transformer.toolkit.hub import t5_import
from annotated_transformer.toolkit.hub.loading import is_language_model
from annotated_transformer.toolkit.hub.repository import is_published
from annotated_transformer.toolkit.runs.run_folder import open_data
from annotated_transformer.toolkit.runs.train import task_of
from annotated_transformer.toolkit.search.options import decode_options
from annotated_transformer.toolkit.system.console import note
from annotated_transformer.toolkit.system.device import tune_cpu
from annotated_transformer.toolkit.system.files import new_folder, user_path
from annotated_transformer.toolkit.text.pipeline import Line, Translated
from annotated_transformer.toolkit.text.wrapping import unwrap


def _options(
    given: Namespace, source_lang: str | None = None, target_lang: str | None = None
) -> ReadOptions:
    langs = given.source_lang or source_lang, given.target_lang or target_lang
    return make_options(
        langs,
        given.columns,
        **{key: getattr(given, key) for key in ("encoding", "quotes", "part")},
        header=given.header and given.header == "yes",
        more_files=bool(getattr(given, "valid", None)),
    )


def _load(given: Namespace, model: str, kind: type[Transformer] | None) -> "at.Translator":
    tune_cpu()
    passed = {key: getattr(given, key) for key in ("device", "precision", "engine")}
    return at.Translator.load(model, architecture=kind, **passed)


def _read_pairs(given: Namespace, kind: type[Transformer] | None) -> tuple[Corpus, Corpus | None]:
    langs: tuple[str | None, ...] = ()
    if given.init and not (given.source_lang or given.target_lang or is_published(given.init)):
        start = at.Translator.load(given.init, device="cpu", architecture=kind)
        langs = start.source_lang, start.target_lang
    out = user_path(given.out, "--out")
    corpus = open_data(out, "data", given.data, _options(given, *langs))
    options = _options(given, corpus.source_lang, corpus.target_lang)
    return corpus, given.valid and open_data(out, "valid", given.valid, options)


def _train(given: Namespace) -> None:
    settings = {}
    for setting in given.set:
        key, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, such as heads=2; got {setting!r}")
        settings[key.strip()] = value
    kind = one_class(given.architecture)
    # Named columns and languages are those of pairs.
    of_pairs = "translate" if given.columns or given.source_lang or given.target_lang else None
    task = task_of(given.task or of_pairs, given.data, given.init)
    corpus, valid = language.read_texts(given) if task == "lm" else _read_pairs(given, kind)
    passed = ("steps", "epochs", "minutes", "seed", "device", "init", "tensorboard")
    at.train(
        corpus,
        given.out,
        given.preset,
        task=task,
        valid=valid,
        settings=settings,
        architecture=kind,
        **{key: getattr(given, key) for key in passed},
    )


def _translate(given: Namespace) -> None:
    if given.text and given.input:
        raise InputError("give TEXT or --input, not both")
    passed = {
        key: getattr(given, key) for key in ("length_penalty", "temperature", "top_p", "seed")
    }
    options = decode_options(
        not given.no_split, given.raw, beam_size=given.beam, n=given.n_best, **passed
    )
    pipeline = _load(given, given.model, one_class(given.architecture)).pipeline
    pipeline.translate([], options)  # refuse bad options before waiting for input
    path = None if given.input in (None, "-") else user_path(given.input, "--input")
    texts = [line for text in given.text for line in text.split("\n")]
    place = "TEXT" if given.text else path or "standard input"

    def lines() -> Iterator[Line]:
        rows, number = texts or read_lines(path, given.encoding), 1
        for group in unwrap(rows, pipeline.rules, options.split and given.n_best is None):
            yield pipeline.read(group, f"{place}, line {number}", options)
            number += len(group)

    def shown(number: int, line: Translated) -> str:
        if given.n_best is None:
            return line.text
        return "\n".join(f"{number}\t{score:.4f}\t{text}" for text, score in line.candidates)

    done = 0
    for batch in arrivals(lines(), lambda line: options.n * len(line.sentences)):
        translated = pipeline.translate(batch, options, done)
        print(*starmap(shown, enumerate(translated, done + 1)), sep="\n", flush=True)
        done += sum(len(line.rows) for line in batch)
        for line in translated:
            for message in line.notes:
                note(f"note: {message}")


def _evaluate(given: Namespace) -> None:
    if is_language_model(given.model):
        return language.evaluate(given)
    passed = {"beam_size": given.beam, "length_penalty": given.length_penalty}
    decoding, models = decode_options(not given.no_split, given.raw, **passed), [given.model]
    if given.against is None:
        kinds = [one_class(given.architecture)]
    else:
        models.append(given.against)
        kinds = class_for_each(given.architecture, models)
    first, *others = (_load(given, *both) for both in zip(models, kinds, strict=True))
    options = _options(given, first.source_lang, first.target_lang)
    corpora = open_references(given.data, options)
    test_set = TestSet(corpora, [first, *others])
    if others:
        compared = compare_on(test_set, first, others[0], decoding)
        figures = asdict(compared)
        figures, text = figures.pop("scores") | figures, f"{compared.scores}\n{compared}"
    else:
        scores = test_set.score(test_set.translated_by(first, decoding))
        figures, text = asdict(scores), str(scores)
    way = "split into sentences" if decoding.split else "each as a whole"
    way = "by the raw model" if decoding.raw else way
    note(f"{corpora[0]}\n{'scored:':11}{len(test_set.sources):,} sources, {way}")
    print(
        json.dumps(figures | {"split": decoding.split, "raw": decoding.raw}) if given.json else text
    )


def _inspect(given: Namespace) -> None:
    corpus = open_corpus(given.data, _options(given))
    (note if given.pairs else print)(str(corpus))
    for pair in corpus if given.pairs else corpus[:3]:
        text = printable(json.dumps(pair, ensure_ascii=False))
        print(text if given.pairs else f"{'example:':11}{text[:200]}")


def _attention(given: Namespace) -> None:
    model: at.Translator | at.Pretrained
    if is_published(given.model) and not given.architecture:
        model = at.load_pretrained(given.model)
        note(model.credit)
    else:
        model = at.Translator.load(given.model, architecture=one_class(given.architecture))
    view = at.show_attention(model, given.text)
    view.save(given.out, layer=given.layer)
    print(printable(view.translation or " ".join(view.source)))


def _import(given: Namespace) -> None:
    pair = normalise(given.source_lang) or "", normalise(given.target_lang) or ""
    with new_folder(given.out) as draft:
        model, subwords, card, credit = t5_import.fetch(given.model, *pair)
        model_folder.save(
            model_folder.StoredModel(model, subwords, *pair, card=card.encode()), draft
        )
    note(credit)
    note(f"Wrote {given.out}")


def _export(given: Namespace) -> None:
    from annotated_transformer.toolkit.export.formats import export

    export(given.model, given.to, Path(given.out), given.int8)
    note(f"Wrote {given.out}")


def run(given: Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # whatever the locale
    commands = {
        "train": _train,
        "translate": _translate,
        "generate": language.generate,
        "chat": language.chat,
        "evaluate": _evaluate,
        "inspect": _inspect,
        "attention": _attention,
        "export": _export,
        "import": _import,
    }
    commands[given.command](given)
    sys.stdout.flush()
