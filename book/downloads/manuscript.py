"""The whole book as one text in Markdown, with its answers at the back and its drawings beside it.

A part is a heading of level 1, a chapter of level 2, and so on.
"""

import re
import string
from collections.abc import Iterator
from pathlib import Path

import yaml

from book import chapters, editions
from book.chapters import ROOT, Cell
from book.downloads.stills import still
from book.translation import catalogue

REFERENCE = ("paper", "differences", "glossary", "references")  # the manual stays on the site


def _code(text: str, kind: str) -> str:
    return f"````{{.{kind}}}\n{text.strip(chr(10))}\n````"


class Manuscript:
    def __init__(self, folder: Path, chinese: bool) -> None:
        self.folder, self.chinese, self.drawn = folder, chinese, 0
        self.labels, self.answers = catalogue.labels(chinese=chinese), list[str]()

    def _link(self, found: re.Match[str]) -> str:
        if found["kind"] == "ipynb" or found["name"] in REFERENCE:
            return f"[{found['words']}](#page-{found['name']})"
        return chapters.link_to_site(found, self.chinese)

    def _prose(self, text: str, name: str) -> str:
        number = f"{int(name[:2])}. " if "01" <= name[:2] <= "49" else ""
        text = re.sub(r"```\{note\}\n(.*?)\n```", r"::: note\n\1\n:::", text, flags=re.DOTALL)
        parts = chapters.FENCE.split(text)
        for place, part in enumerate(parts[::2]):
            part = chapters.LINK.sub(self._link, part)
            part = re.sub(r"^# (.*)", rf"# {number}\1 {{#page-{name}}}", part, flags=re.MULTILINE)
            part = re.sub(r"^#(?=#* )", "##", part, flags=re.MULTILINE)
            part = re.sub(r"\\tag\{(\w+)\}", r"\\qquad (\1)", part).replace(r"\allowbreak", "")
            part = re.sub(
                r"\d+(\{,\}\d+)+", lambda n: rf"\text{{{n[0]}}}".replace("{,}", ","), part
            )
            parts[2 * place] = part.replace(r"& \text", r"& \quad \text")
        return "".join(parts)

    def _drawing(self, drawing: str, alt: str) -> str:
        self.drawn += 1
        # EPUBCheck refuses our labels, two equal pictures' one name, and a path that is empty.
        plain = re.sub(r' (data-label="[^"]*"|id="image\w+")', "", drawing)
        plain = re.sub(r"<path (?![^>]*\bd=)", '<path d="" ', plain)
        # Chrome's viewer snaps an upright rectangle to its pixels, which makes a point a comma.
        plain = plain.replace("scale(0.015625)", "scale(0.015625) rotate(0.01)")
        (self.folder / f"{self.drawn}.svg").write_text(plain, "utf-8")
        alt = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", alt)
        return f"::: drawing\n![{alt}]({self.drawn}.svg)\n:::"

    def _outputs(self, cell: Cell) -> Iterator[str]:
        for output in cell["outputs"]:
            data = {kind: "".join(value) for kind, value in output.get("data", {}).items()}
            if "image/svg+xml" in data:
                alt = cell["metadata"]["mystnb"]["image"]["alt"]
                yield self._drawing(data["image/svg+xml"], alt)
            elif "text/html" in data:
                found = still(data["text/html"], self.chinese)
                yield self._drawing(found.drawing, found.alt)
                yield (
                    _code(found.lines, "output")
                    if found.lines
                    else f"::: note\n{found.caption}\n:::"
                )
            elif text := "".join(output.get("text", data.get("text/plain", ""))).strip("\n"):
                yield _code(text, "output")

    def _chapter(self, name: str) -> Iterator[str]:
        notebook, exercise, title = editions.chapter(name, self.chinese), "", ""
        shown = {cell["id"] for cell in chapters.code_cells(notebook)}

        def to_the_back(found: re.Match[str]) -> str:
            nonlocal exercise, title
            exercise = [exercise, *re.findall(r"\*\*(\d+)\.", found.string[: found.start()])][-1]
            key = f"{name}-{exercise}"
            lead = f"#### [{self.labels['exercise']} {exercise}](#exercise-{key}) {{#answer-{key}}}"
            self.answers += [title, lead, self._prose(found[2], name)]
            title = ""  # it stands above the chapter's first answer only
            return f"::: pointer\n[]{{#exercise-{key}}}[→ {found[1]}](#answer-{key})\n:::\n\n"

        for cell in notebook["cells"]:
            text, tags = "".join(cell["source"]), cell["metadata"].get("tags", [])
            if cell["cell_type"] == "markdown":
                prose = self._prose(chapters.ANSWER.sub(to_the_back, text), name)
                if heading := re.match(r"## (.*) \{#", prose):
                    title = f"### {heading[1]}"
                exercise = [exercise, *re.findall(r"^\*\*(\d+)\.", text, re.MULTILINE)][-1]
                yield prose
            elif cell["id"] in shown and "#| hide" not in text:
                code = chapters.without_directives(cell)
                if "hide-input" not in tags and not chapters.IMPORTS.fullmatch(code):
                    yield (
                        f"::: exported\n{_code(code, 'python')}\n:::"
                        if "#| export" in text
                        else _code(code, "python")
                    )
                if "exercise" not in tags:
                    yield from self._outputs(cell)

    def _pages(self) -> Iterator[str]:
        contents = yaml.safe_load((ROOT / "_toc.yml").read_bytes())
        yield f"# {self.labels['preface']}"
        yield from self._chapter(Path(contents["root"]).name)
        for part in contents["parts"]:
            names = [Path(entry["file"]).name for entry in part["chapters"]]
            if names := [name for name in names if name in (*chapters.names(), *REFERENCE)]:
                yield f"# {catalogue.part(part['caption']) if self.chinese else part['caption']}"
            for name in names:
                if name in REFERENCE:
                    text = (ROOT / f"docs/{name}.md").read_text("utf-8")
                    translated = self.chinese and name in catalogue.DOCS
                    yield self._prose(
                        catalogue.Catalogue(name).page(text) if translated else text, name
                    )
                else:
                    yield from self._chapter(name)
        yield f"## {self.labels['answers']}"
        yield from self.answers

    def write(self) -> Path:
        (path := self.folder / "book.md").write_text("\n\n".join(self._pages()) + "\n", "utf-8")
        return path
