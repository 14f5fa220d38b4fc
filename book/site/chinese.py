"""The Sphinx extension that makes the Chinese edition from the same sources and outputs.

Its anchors come from the English build, which must come first.
"""

import pickle
import re
from pathlib import Path
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

from book.chapters import ROOT
from book.translation import catalogue, messages


def _is_translated(page: str) -> bool:
    return page.startswith("nbs/") or Path(page).name in catalogue.DOCS


def translate(app: Sphinx, page: str, source: list[str]) -> None:
    """The pages in Markdown. A chapter comes translated from `editions`."""
    if Path(page).name in catalogue.DOCS:
        source[0] = catalogue.Catalogue(Path(page).name).page(source[0])


class BorrowAnchors(SphinxTransform):
    """Each heading keeps its English anchor, so links and the switch lead to the same place."""

    default_priority = 200

    def apply(self, **kwargs: Any) -> None:
        page = self.env.docname
        english = pickle.loads((ROOT / "_build/.doctrees" / f"{page}.doctree").read_bytes())
        sections = [list(tree.findall(nodes.section)) for tree in (self.document, english)]
        if len(sections[0]) != len(sections[1]):
            raise ValueError(f"{page} has other headings than in the last English build")
        slugs = {}
        for ours, theirs in zip(*sections, strict=True):
            ours["ids"] = theirs["ids"]
            self.document.ids.update(dict.fromkeys(ours["ids"], ours))
            if "slug" in theirs:
                slugs[theirs["slug"]] = (ours.line, ours["ids"][0], ours[0].astext())
        self.env.metadata[page]["myst_slugs"] = self.document.myst_slugs = slugs


def name_parts(app: Sphinx, tree: Any) -> None:
    for contents in tree.findall(addnodes.toctree):
        contents["caption"] = catalogue.part(contents["caption"])


def say_who_translated(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    if tree:
        label = catalogue.labels()["model" if _is_translated(page) else "english"]
        notice = MarkdownIt().renderInline(label.format(address=f"../../{page}.html"))
        notice = f'<p class="translation-notice">{notice}</p>'
        body = context["body"].replace("</h1>", f"</h1>{notice}", 1)
        context["body"] = body if _is_translated(page) else f'<div lang="en">{body}</div>'


def write_words(app: Sphinx) -> None:
    """The words that scripts and styles show."""
    static, labels = Path(app.outdir, "_static"), catalogue.labels()
    (static / "words.js").write_text(messages.script(), "utf-8")
    styles = "".join(f'--{key}: "{labels[key]}";' for key in ("exported", "enlarge"))
    (static / "words.css").write_text(f":root {{ {styles} }}\n", "utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_transform(BorrowAnchors)
    app.add_js_file("words.js")
    app.add_css_file("words.css")
    app.connect("builder-inited", write_words, priority=600)
    app.connect("source-read", translate, priority=100)
    app.connect("doctree-read", name_parts, priority=100)
    app.connect("html-page-context", say_who_translated, priority=400)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def translate_theme(site: Path) -> None:
    """Replace the labels for which the theme has no Chinese of its own."""
    english, chinese = catalogue.labels(chinese=False), catalogue.labels()
    words = {english[key]: chinese[key] for key in english if key.startswith("theme-")}
    label = re.compile(f'(title="|aria-label=")({"|".join(words)})(?=")')
    for page in site.rglob("*.html"):
        fixed = label.sub(lambda found: found[1] + words[found[2]], page.read_text("utf-8"))
        page.write_text(fixed, "utf-8")
