"""The command line's arguments and help."""

import argparse
from typing import NoReturn

from annotated_transformer import __version__
from annotated_transformer.errors import InputError

_DATA = (
    "a data set (multi30k, tatoeba, wmt14, lab; NAME:SPLIT for one part), one file of pairs "
    "(TSV, CSV, JSON, JSON Lines, TMX, WMT's XML, Parquet, xlsx), or two line-aligned "
    "or SGML files, source first"
)
_DATA_OR_TEXT = (
    f"{_DATA}. For a language model: shakespeare, text files, a folder of them, or JSON Lines "
    'with "text" or "messages"'
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _add_data(command: argparse.ArgumentParser, about: str = _DATA) -> None:
    command.add_argument("data", nargs="+", metavar="DATA", help=about)
    add = command.add_argument_group("reading the data").add_argument
    add("--source-lang", metavar="L", help="the language to translate from, such as en")
    add("--target-lang", metavar="L", help="the language to translate into")
    add("--columns", metavar="SOURCE,TARGET", help="two columns, by heading or by number from 1")
    add("--header", choices=["yes", "no"], help="whether a table's first row names its columns")
    add("--encoding", metavar="E[,E]", help="such as cp1252; one name, or one for each file")
    add("--quotes", choices=["csv", "text"], help="whether quotation marks wrap cells or are text")
    add("--part", metavar="NAME", help="the sheet of a workbook, or the member of a zip file")


def _add_device(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--device", default="auto", metavar="D", help="auto, cpu, cuda, cuda:N or mps"
    )


def _add_default_model(command: argparse.ArgumentParser) -> None:
    about = "a model folder, or a shipped model (default: tatoeba-en-de, English to German)"
    command.add_argument("--model", default="tatoeba-en-de", metavar="DIR|NAME", help=about)


def _add_architecture(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--architecture",
        action="append",
        metavar="MODULE:CLASS",
        help="your own subclass of Transformer, such as mine:Rotary or models/mine.py:Rotary",
    )


def _add_search(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--beam", type=int, metavar="N", help="the beam's size; 1 is greedy (default: the model's)")
    add("--length-penalty", type=float, metavar="ALPHA", help="(default: the model's)")
    add("--no-split", action="store_true", help="give the model whole lines, not their sentences")
    add("--raw", action="store_true", help="the model alone: no tidying, splitting or placeholders")
    add("--precision", default="float32", metavar="P", help="float32 (default), or auto for speed")
    add(
        "--engine",
        default="torch",
        choices=["torch", "ctranslate2"],
        help="the latter is faster, in int8",
    )
    _add_device(command)
    _add_architecture(command)


def _add_sampling(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("sampling, in place of search").add_argument
    add("--temperature", type=float, metavar="T", help="below 1 favours the likely tokens")
    add("--top-p", type=float, metavar="P", help="draw from the likeliest that together have P")
    add("--seed", type=int, metavar="S", help="repeat the same draws (default: new ones)")


def _add_train(command: argparse.ArgumentParser) -> None:
    _add_data(command, _DATA_OR_TEXT)
    add = command.add_argument
    add("--task", choices=["translate", "lm"], help="lm: a language model, from plain text")
    add("--out", required=True, metavar="DIR", help="the run's folder, which becomes the model")
    add("--valid", nargs="+", metavar="DATA", help="(default: the data set's own, or held out)")
    add(
        "--preset",
        default="quick",
        metavar="NAME",
        help="quick (default), modern, best, gpu, base or big",
    )
    length = command.add_mutually_exclusive_group().add_argument
    length("--steps", type=int, metavar="N", help="train for N updates")
    length("--epochs", type=int, metavar="N", help="train for N passes over the data")
    length(
        "--minutes", type=float, metavar="M", help="train for M minutes; it sizes a language model"
    )
    add("--seed", type=int, default=1, metavar="S", help="(default: 1)")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, such as heads=2",
    )
    add(
        "--init",
        metavar="MODEL",
        help="fine-tune this: a folder, or a published GPT-2, Llama or T5",
    )
    add("--tensorboard", action="store_true", help="also write the metrics for TensorBoard")
    _add_device(command)
    _add_architecture(command)


def _add_writing(command: argparse.ArgumentParser, tokens: int, temperature: float) -> None:
    add = command.add_argument
    add("--model", required=True, metavar="DIR|NAME", help="a run, or a published model")
    add("--max-tokens", type=int, default=tokens, metavar="N", help=f"(default: {tokens})")
    add("--temperature", type=float, metavar="T", help=f"0 is greedy (default: {temperature})")
    add("--top-p", type=float, metavar="P", help="draw from the likeliest that together have P")
    add("--seed", type=int, metavar="S", help="repeat the same draws (default: new ones)")
    _add_device(command)


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="annotated-transformer",
        description='Train and run the Transformer of "Attention Is All You Need".',
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    _add_train(command("train", "train a model; the same command resumes it"))

    translate = command("translate", "translate text, with one line out for each line in")
    translate.add_argument("text", nargs="*", metavar="TEXT", help="(default: standard input)")
    _add_default_model(translate)
    translate.add_argument(
        "--input", metavar="FILE", help="a file with a sentence or paragraph a line"
    )
    translate.add_argument("--encoding", help="of input that is not Unicode, such as cp1252")
    translate.add_argument(
        "--n-best", type=int, metavar="N", help="print up to N translations: line, score and text"
    )
    _add_search(translate)
    _add_sampling(translate)

    generate = command("generate", "continue a text with a language model")
    generate.add_argument("prompt", nargs="?", default="", metavar="PROMPT", help="(default: none)")
    _add_writing(generate, 200, 1)

    chat = command("chat", "talk to a model, with a turn for each line of standard input")
    chat.add_argument("--system", metavar="TEXT", help="the system message (default: the model's)")
    _add_writing(chat, 256, 0)

    evaluate = command("evaluate", "score a translator with sacreBLEU, or give a perplexity")
    _add_data(evaluate, f"{_DATA_OR_TEXT}. A translator's further files are further references")
    evaluate.add_argument("--model", required=True, metavar="DIR|NAME")
    evaluate.add_argument(
        "--against", metavar="DIR|NAME", help="another model: is the difference more than luck?"
    )
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")
    _add_search(evaluate)

    inspect = command("inspect", "show how some data is understood")
    _add_data(inspect)
    inspect.add_argument("--pairs", action="store_true", help="print each pair as a JSON array")

    attention = command("attention", "show where every head looks for one sentence")
    attention.add_argument("text", metavar="TEXT")
    attention.add_argument(
        "--model",
        default="tatoeba-en-de",
        metavar="DIR|NAME",
        help="a model folder, a shipped model (default: tatoeba-en-de), or a published GPT-2, "
        "BERT, T5 or Llama, such as openai-community/gpt2",
    )
    _add_architecture(attention)
    attention.add_argument("--out", required=True, metavar="FILE", help=".html, .png or .svg")
    attention.add_argument(
        "--layer", type=int, metavar="N", help="for a picture (default: the last)"
    )

    export = command("export", "write a model in another library's format")
    export.add_argument("--model", required=True, metavar="DIR|NAME")
    formats = ["ctranslate2", "marian", "onnx", "transformers"]
    export.add_argument("--to", required=True, choices=formats)
    export.add_argument("--out", required=True, metavar="DIR", help="a new or empty folder")
    export.add_argument("--int8", action="store_true", help="8-bit weights, for ctranslate2")

    add = command("import", "make a model folder of a published T5").add_argument
    add("model", metavar="NAME|DIR", help="such as google-t5/t5-small, on the Hugging Face Hub")
    add("--source-lang", required=True, metavar="L", help="the language it is to read, such as en")
    add("--target-lang", required=True, metavar="L", help="the language it is to write, such as de")
    add("--out", required=True, metavar="DIR", help="a new or empty folder")
    return parser
