"""The reader's file of answers: where it is, running it, and changing it without losing an edit."""

import ast
import hashlib
import io
import json
import linecache
import os
import sys
import tokenize
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from annotated_transformer.course.exercises import CHECKS, mark
from annotated_transformer.course.exercises.explaining import in_words
from annotated_transformer.course.exercises.grading import Answer
from annotated_transformer.course.exercises.guarding import EndlessError, limited
from annotated_transformer.course.exercises.linking import STAND_INS
from annotated_transformer.course.i18n import tr
from annotated_transformer.course.own.sources import definitions, lines_of, names_bound, names_read
from annotated_transformer.errors import InputError
from annotated_transformer.toolkit.system.files import write_bytes

VARIABLE = "ANNOTATED_TRANSFORMER_ANSWERS"
MODULE = "<my answers>"  # the `__name__` under which the file runs
_NAME, _DRIVE = Path("my-transformer/my_answers.py"), Path("/content/drive/MyDrive")


@cache
def _ask_for_drive() -> None:
    try:
        sys.modules["google.colab"].drive.mount(str(_DRIVE.parent))
    except Exception:  # Colab has several kinds for a refusal
        print(
            tr(
                "Google Drive is not connected, so your answers will be lost when this runtime "
                "ends, and earlier ones cannot be found. Connect it in the file browser on the "
                "left, and run this cell again."
            )
        )


def location() -> Path:
    if given := os.environ.get(VARIABLE):
        return Path(given).expanduser()
    if "google.colab" in sys.modules:
        if not _DRIVE.is_dir():
            _ask_for_drive()
        if _DRIVE.is_dir():
            return _DRIVE / _NAME
    return Path.home() / _NAME


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()[:16]


def run(text: str, place: str) -> dict[str, Any]:
    """The variables that `text` defines. `place` names it in errors."""
    file, names = f"{place} ({_digest(text)[:6]})", {"__name__": MODULE}
    linecache.cache[file] = len(text), None, io.StringIO(text).readlines(), file
    try:
        with limited():
            exec(compile(text, file, "exec"), names)
    except SyntaxError as error:
        reason = tr("line {number} is not valid Python", number=error.lineno) + f" ({error.msg})"
    except (Exception, EndlessError) as error:  # the reader's own code
        reason = in_words(error)
    else:
        return names
    raise InputError(tr("{path} does not run: {reason}", path=place, reason=reason))


def _statements(text: str) -> dict[str, ast.stmt]:
    """The last statement that defines each name."""
    return {name: node for node in ast.parse(text).body for name in names_bound(node)}


def _code(text: str, node: ast.stmt) -> str:
    return "".join(io.StringIO(text).readlines()[lines_of(node)]).rstrip()


def _with(text: str, name: str, code: str, answer: str) -> str:
    """`text`, with `code` in the place of `name`. What is new goes above the `answer` it serves."""
    lines, defined = io.StringIO(text.rstrip() + "\n").readlines(), _statements(text)
    if name in defined:
        lines[lines_of(defined[name])] = [f"{code}\n"]
    elif code.startswith(("import ", "from ")):
        end, gap = 0, ""
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import | ast.ImportFrom) or ast.get_docstring(
                ast.Module([node], [])
            ):
                end, gap = node.end_lineno or 0, "\n" * isinstance(node, ast.Expr)
            else:
                break
        lines.insert(end, f"{gap}{code}\n")
    elif answer in defined:
        lines.insert(lines_of(defined[answer]).start, f"{code}\n\n\n")
    else:
        lines.append(f"\n\n{code}\n")
    return "".join(lines)


def _users(text: str, names: set[str]) -> set[str]:
    """`names`, and all in `text` that depend on them. Parts are marked without one another."""
    reads = {name: set(names_read(_code(text, node))) for name, node in _statements(text).items()}
    while more := {name for name in reads if reads[name] & names - STAND_INS.keys()} - names:
        names = names | more
    return names


class AnswerFile:
    """The file as it is now. Beside it lies a hash of each definition that `keep` wrote."""

    def __init__(self) -> None:
        self.path, self.encoding = location(), "utf-8"
        self.shown = str(self.path)
        with suppress(ValueError):
            self.shown = str("~" / self.path.relative_to(Path.home()))
        self.text = self._read()
        self.names = run(self.text, self.shown)

    def _read(self) -> str:
        try:
            with tokenize.open(self.path) as file:
                self.encoding = file.encoding
                return file.read()
        except FileNotFoundError:
            return ""
        except (OSError, SyntaxError, UnicodeError) as error:
            reason = tr("{path} cannot be read as Python text in UTF-8", path=self.shown)
            raise InputError(f"{reason} ({error})") from error

    def keep(self, answer: Answer) -> None:
        """Write `answer` and what it needs, or raise why not. Nothing else in the file changes."""
        record, hashes = self.path.with_name(f".{self.path.name}.kept"), {}
        with suppress(OSError, ValueError, TypeError):  # without it, everything counts as edited
            hashes = dict(json.loads(record.read_bytes()))
        heading = tr(
            "Your answers to the exercises. `check` adds each right one. Edit as you like."
        )
        text, helpers = self.text if self.text.strip() else f'"""{heading}"""\n', set()
        old = _statements(self.text)
        for name, (code, value) in definitions(answer).items():
            if name in old:
                if self.names.get(name) is value or (there := _code(self.text, old[name])) == code:
                    continue
                if hashes.get(name) != _digest(there):
                    raise InputError(
                        tr(
                            "you have edited `{name}` in {path}, line {number}, and that version "
                            "stays. To replace it, delete it there and run this cell again",
                            name=name,
                            path=self.shown,
                            number=old[name].lineno,
                        )
                    )
            text, hashes[name] = _with(text, name, code, answer.__name__), _digest(code)
            helpers |= {name} - {answer.__name__}
        if text == self.text:
            return
        self._verify(text, {answer.__name__} | _users(text, helpers) & CHECKS.keys())
        if self._read() != self.text:
            raise InputError(tr("{path} has just changed; run this cell again", path=self.shown))
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(self.path.resolve(), text.encode(self.encoding))
            write_bytes(record, json.dumps(hashes).encode())
        except (OSError, UnicodeError) as error:
            reason = tr("{path} cannot be written", path=self.shown)
            raise InputError(f"{reason} ({error})") from error

    def _verify(self, text: str, exercises: set[str]) -> None:
        """Every answer that the change reaches must be right as the file would have it."""
        names = run(text, self.shown)
        for name in sorted(exercises):
            if not (found := mark(names[name])).right:
                raise InputError(
                    tr(
                        "with it, `{name}` would be wrong in {path}. If both use a helper of one "
                        "name, rename it here. {words}",
                        name=name,
                        path=self.shown,
                        words=found.words,
                    )
                )
