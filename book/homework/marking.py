"""Marking a folder of submissions into a CSV. This runs the students' code, and is no sandbox."""

import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import psutil

from annotated_transformer.toolkit.i18n import VARIABLE
from book.chapters import ROOT
from book.homework.assignment import KEY
from book.homework.words import say

MEGABYTES, GIGABYTES = 50, 3  # of a submission's file, and of its processes' memory


class UnmarkedError(Exception):
    """Why a whole submission gets no marks."""


def _code(path: Path, chinese: bool) -> list[str]:
    """Its cells of code. Its metadata, which could name a kernel or a test, is left behind."""
    try:
        if path.stat().st_size > MEGABYTES * 1e6:
            raise UnmarkedError(say("too-large", chinese, limit=MEGABYTES))
        cells = json.loads(path.read_bytes())["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        reason = f"{type(error).__name__}: {error}"
        raise UnmarkedError(say("no-notebook", chinese, error=reason)) from error


def _watch(process: psutil.Popen, seconds: float, chinese: bool) -> None:
    """Wait for it to end, within the limits. Then stop whatever it has started."""
    began, started = time.monotonic(), {psutil.Process(process.pid)}
    try:
        while process.poll() is None:
            taken = 0
            with suppress(psutil.Error):
                started |= set(process.children(recursive=True))
            for each in started:
                with suppress(psutil.Error):
                    taken += each.memory_info().rss
            if taken > GIGABYTES * 1e9:
                raise UnmarkedError(say("memory", chinese, limit=GIGABYTES))
            if time.monotonic() > began + seconds:
                raise UnmarkedError(say("endless", chinese, limit=seconds))
            time.sleep(0.1)
    finally:
        for each in started:
            with suppress(psutil.Error):
                each.kill()
        process.wait()


def _examine(sources: list[str], key: dict[str, Any], seconds: float) -> dict[str, Any]:
    cells = [nbformat.v4.new_code_cell(code) for code in sources]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log, result = Path(folder, "log"), Path(folder, "found.json")
        notebook = json.dumps(nbformat.v4.new_notebook(cells=cells))
        Path(folder, "submission.ipynb").write_text(notebook, "utf-8")
        # It gets none of your environment's secrets, and a home of its own.
        environment = {
            name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ
        }
        environment |= dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR"], folder)
        environment |= {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
        environment[VARIABLE] = "zh" if key["chinese"] else "en"
        command = [sys.executable, "-m", "book.homework.examining", json.dumps(key)]
        with log.open("wb") as file:
            process = psutil.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
            _watch(process, seconds, key["chinese"])
        if process.returncode or not result.exists():
            last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            raise UnmarkedError(say("crashed", key["chinese"], error=last[:300]))
        return dict(json.loads(result.read_bytes()))


def _row(path: Path, folder: Path, key: dict[str, Any], seconds: float) -> list[object]:
    try:
        found = _examine(_code(path, key["chinese"]), key, seconds)
        faults = [found["faults"][name] for name in key["answers"]]
        marks, reason = [int(fault is None) for fault in faults], ""
        lines = [say("cell-failed", key["chinese"], number=n, error=e) for n, e in found["errors"]]
        lines += [f"{name}: {x}" for name, x in zip(key["answers"], faults, strict=True) if x]
    except UnmarkedError as error:
        marks, reason, lines = [0] * len(key["answers"]), str(error), []
    name, feedback = path.relative_to(folder).as_posix(), "\n".join(line[:600] for line in lines)
    print(f"{sum(marks):3} of {len(marks)}  {name!a}  {reason!a}".removesuffix("  ''"), flush=True)
    return [_as_text(name), sum(marks), len(marks), *marks, _as_text(reason), _as_text(feedback)]


def _as_text(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula, or make a number of it."""
    return f"'{text}" if re.match(r"\s*[=+\-@]|[\d\s.,:/%$()eE+\-]+$", text) else text


def mark(assignment: Path, folder: Path, out: Path | None, seconds: float) -> None:
    out = out or assignment / "marks.csv"
    if not (assignment / KEY).is_file():
        sys.exit(f"{assignment} is no assignment: it has no {KEY}.")
    if out.exists():
        sys.exit(f"{out} exists, and may have your corrections in it. Delete it, or name --out.")
    key = json.loads((assignment / KEY).read_bytes())
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    if not paths:
        sys.exit(f"{folder} has no files. Name the folder that holds the submissions.")
    try:  # a fault of this machine must not become everyone's 0
        _examine([], key, max(seconds, 60))
    except UnmarkedError as error:
        sys.exit(f"Nothing was marked: even an empty notebook fails here. {error}")
    out.parent.mkdir(parents=True, exist_ok=True)
    print(f"Running the code of {len(paths)} submissions, with your rights.")
    # The mark of UTF-8 is for Excel. Each row is written as it comes, so a stop loses little.
    with (
        out.open("w", encoding="utf-8-sig", errors="replace", newline="", buffering=1) as file,
        ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool,
    ):
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["file", "total", "out of", *key["answers"], "not marked", "feedback"])
        writer.writerows(pool.map(partial(_row, folder=folder, key=key, seconds=seconds), paths))
    print(f"Wrote {out}")
