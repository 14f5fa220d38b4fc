"""The builder's commands. The Makefile has a target for each."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from book import chapters, exports, outputs, solutions
from book.homework import assignment, marking
from book.site import notebook_copies
from book.translation import catalogue, check, drawings, messages


def _lint() -> None:
    pages = [catalogue.Catalogue(name) for name in catalogue.names()]
    warnings = [f"nbs/zh/{page.name}.toml: {w}" for page in pages for w in page.warnings()]
    for warning in [*warnings, *messages.warnings()]:
        print(f"warning: {warning} (see `make chinese`)")
    problems = [f"nbs/zh/{page.name}.toml: {p}" for page in pages for p in check.problems(page)]
    problems += [*messages.problems(), *outputs.stale_recordings()]
    problems += [*exports.stale_exports(chapters.ROOT), *exports.disorder(chapters.ROOT)]
    sys.exit("\n".join(problems) or None)


def _show_stale(name: str | None) -> None:
    for page in map(catalogue.Catalogue, [name] if name else catalogue.names()):
        print(*page.to_do(), sep="\n", end="")
    if not name:
        messages.update()
        print(*messages.warnings(), sep="\n")


def _show_labels(name: str) -> None:
    """Run the chapter if need be, and compare its drawings' labels with those translated."""
    outputs.run([name])
    outputs.fill_in(name, notebook := chapters.read(name))
    drawn, known = drawings.labels(notebook), catalogue.Catalogue(name).labels
    print(
        "# In English:",
        *(json.dumps(x, ensure_ascii=False) for x in drawn if x not in known),
        sep="\n",
    )
    print("# Translated, but in no drawing:", *(x for x in known if x not in drawn), sep="\n")


def _accept(name: str, keys: list[str]) -> None:
    page = catalogue.Catalogue(name)
    accepted = page.accept(keys)
    if problems := list(check.problems(page)):
        sys.exit("\n".join([*problems, "Nothing was accepted."]))
    page.write()
    print(f"Accepted {', '.join(accepted) or 'nothing'}", *page.warnings(), sep="\n")


def _record(commit: str, file: Path) -> None:
    from benchmarks.common import hardware

    about = {"command": "make record", "commit": commit, "hardware": hardware()}
    outputs.store(file.stem, json.loads(file.read_bytes()), about)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m book", description=__doc__)
    command = parser.add_subparsers(dest="command", required=True).add_parser
    page: dict[str, Any] = {"choices": catalogue.names(), "metavar": "PAGE"}
    command("build", help="build the site, or one page of it").add_argument("page", nargs="?")
    command("downloads", help="add the PDFs, the EPUBs and the slides to the built site")
    command("slides", help="build one deck").add_argument("deck", help="such as 02")
    command("export", help="export the notebooks to the package")
    command("lint", help="check the exports, the recordings and the Chinese")
    command("chinese", help="show what needs translating").add_argument("page", nargs="?", **page)
    command("labels", help="show a chapter's labels that are not translated").add_argument(
        "page", **page
    )
    accept = command("accept", help="accept a page's entries as translations of today's English")
    accept.add_argument("page", **page)
    accept.add_argument("keys", nargs="*", help="(default: all)")
    command("solutions", help="print the solutions, as a reader's file of answers")
    command("recorded", help="list the recorded chapters")
    record = command("record", help="keep the outputs of a chapter's copy that has been run")
    record.add_argument("commit")
    record.add_argument("file", type=Path)
    command("publish", help="push the chapters' copies to a branch").add_argument("remote")
    homework = command("homework", help="make an assignment from chapters")
    homework.add_argument("folder", type=Path, help="where the assignment goes")
    homework.add_argument("chapters", nargs="+", help="such as 04 05")
    homework.add_argument("--seed", type=int, help="for the numbers (default: a secret one)")
    homework.add_argument("--chinese", action="store_true")
    mark = command("mark", help="mark submissions into a CSV. This runs the students' code.")
    mark.add_argument("assignment", type=Path, help="the folder that `homework` made")
    mark.add_argument("submissions", type=Path, help="a folder of notebooks")
    mark.add_argument("--out", type=Path, help="(default: marks.csv, beside the assignment)")
    mark.add_argument("--seconds", type=int, default=60, help="the limit for each (default: 60)")
    match (given := parser.parse_args()).command:
        case "build":
            from book.site.builder import build

            build(given.page)
        case "downloads":
            from book.site.builder import add_downloads

            add_downloads()
        case "slides":
            from book.site.builder import build_deck

            build_deck(given.deck)
        case "export":
            exports.export(chapters.ROOT)
        case "lint":
            _lint()
        case "chinese":
            _show_stale(given.page)
        case "labels":
            _show_labels(given.page)
        case "accept":
            _accept(given.page, given.keys)
        case "solutions":
            sys.stdout.buffer.write(solutions.answer_file().encode())
        case "recorded":
            print(*(name for name in chapters.names() if chapters.is_recorded(chapters.read(name))))
        case "record":
            _record(given.commit, given.file)
        case "homework":
            assignment.make(given.chapters, given.folder, given.seed, given.chinese)
        case "mark":
            marking.mark(given.assignment, given.submissions, given.out, given.seconds)
        case "publish":
            notebook_copies.publish(given.remote)


if __name__ == "__main__":
    main()
