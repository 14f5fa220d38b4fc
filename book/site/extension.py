"""The site's Sphinx extension: it prepares the pages, adds buttons, and serves assets."""

import json
import re
import shutil
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any

from docutils import nodes
from markdown_it import MarkdownIt
from sphinx.application import Sphinx
from sphinx.util import logging

from book import chapters, editions, npm
from book.site.notebook_copies import colab_link
from book.translation import catalogue

HERE = Path(__file__).parent


def _is_chinese(app: Sphinx) -> bool:
    return bool(app.config.language == "zh_CN")


def add_outputs(app: Sphinx, page: str, source: list[str]) -> None:
    if page.startswith("nbs/"):
        try:
            source[0] = json.dumps(editions.chapter(Path(page).name, _is_chinese(app)))
        except LookupError as error:
            logging.getLogger(__name__).warning(f"{error}: see `make record`", location=page)


def read_again(app: Sphinx, *changes: Any) -> list[str]:
    """The page that was asked for, whose outputs or Chinese may have changed without its file."""
    return [app.config.page_to_read] if app.config.page_to_read else []


def _fold_imports(cells: list[dict[str, Any]], label: str) -> None:
    """Cells of nothing but imports are folded, and neighbours become one."""

    def only_imports(cell: dict[str, Any]) -> bool:
        return cell["cell_type"] == "code" and bool(chapters.IMPORTS.fullmatch(cell["source"]))

    shown = [cell for cell in cells if "remove-cell" not in cell["metadata"].get("tags", [])]
    for first, *others in [list(run) for yes, run in groupby(shown, only_imports) if yes]:
        first["source"] = "\n\n".join(cell["source"] for cell in [first, *others])
        first["metadata"] = {"tags": ["hide-input"], "mystnb": {"code_prompt_show": label}}
        for cell in others:
            cells.remove(cell)


def hide_directives(app: Sphinx, page: str, source: list[str]) -> None:
    """Drop `#|` lines. A `#| hide` cell still runs, unseen. Exported cells get a mark."""
    if not page.startswith("nbs/"):
        return
    notebook, labels = json.loads(source[0]), catalogue.labels(chinese=_is_chinese(app))
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            text = "".join(cell["source"])
            directives = re.findall(r"^#\|\s*(\w+)", text, re.MULTILINE)
            cell["source"] = chapters.without_directives(cell)
            tags = cell["metadata"].setdefault("tags", [])
            if "hide" in directives or not cell["source"].strip():
                tags.append("remove-cell")
            elif "export" in directives:
                tags.append("exported")
            if "image" in (options := cell["metadata"].get("mystnb", {})):
                options["code_prompt_show"] = labels["drawing"]
    _fold_imports(notebook["cells"], labels["imports"])
    source[0] = json.dumps(notebook)


def add_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Under a chapter's title, offer the copies of it that run alone."""
    if not page.startswith("nbs/"):
        return
    chinese = _is_chinese(app)
    name, labels = f"{'zh/' * chinese}{Path(page).name}.ipynb", catalogue.labels(chinese=chinese)
    copies = f"{'../' * chinese}../_static/notebooks"
    links = f'<a download href="{copies}/{name}">{labels["download"]}</a>'
    links += f'<a download href="{copies}/students/{name}">{labels["students"]}</a>'
    if colab := colab_link(name):
        links = f'<a href="{colab}">{labels["colab"]}</a>{links}'
    context["body"] = context["body"].replace("</h1>", f'</h1><p class="launch">{links}</p>', 1)


def add_switch(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Each page leads to the same page of the other edition."""
    step, language, name = ("..", "en", "English") if _is_chinese(app) else ("zh", "zh-CN", "中文")
    address = f"{'../' * page.count('/')}{step}/{page}.html"
    context["other_edition"] = {"address": address, "language": language, "name": name}


def link_figures(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """A figure opens at its full size, since a phone shrinks its labels."""
    if page.startswith("nbs/"):
        figure = re.compile(r'<img [^>]*src="(\.\./_images/[^"]+)"[^>]*>')
        link = r'<a class="enlarge" href="\1">\g<0></a>'
        context["body"] = figure.sub(link, context["body"])


def escape_equations(app: Sphinx, tree: Any) -> None:
    """The maths extension writes an equation into the page as it is, so `<t` would open a tag."""
    for block in tree.findall(nodes.math_block):
        block[:] = [nodes.Text(block.astext().replace("<", r"\lt "))]


def size_cells(app: Sphinx, tree: Any) -> None:
    """On a phone, a number or a vector stays on one line, and a sentence gets room."""
    for cell in tree.findall(nodes.entry):
        text = cell.astext()
        if len(text) <= 16 and not any(map(str.isalpha, text)):
            cell["classes"].append("short")
        elif len(text.encode()) > 45:
            cell["classes"].append("long")


def keep_punctuation(app: Sphinx, tree: Any) -> None:
    """A line may break after code or an equation, which would strand the comma that follows."""
    for node in list(tree.findall(lambda node: isinstance(node, nodes.literal | nodes.math))):
        place = node.parent.index(node)
        after = node.parent[place + 1 : place + 2]
        text = after[0] if after and isinstance(after[0], nodes.Text) else ""
        if len(node.astext()) < 30 and (marks := re.match(r"[.,;:?!)，。、；：？！）]+", text)):
            both = nodes.inline("", "", classes=["unbroken"])
            node.parent[place : place + 2] = [both, nodes.Text(text[marks.end() :])]
            both.extend([node, nodes.Text(marks[0])])


def add_playground(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Its scripts come with its markup, so no other page loads them."""
    if page == "docs/playground":
        from book.playground.files import markup  # it imports PyTorch, which is slow

        context["body"] = context["body"].replace("<!-- playground -->", markup())


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """The theme adds a script for live code, which names another host and is never used here."""

    def is_thebe(script: Any) -> bool:
        return "thebe" in f"{script.filename}{script.attributes.get('body')}".lower()

    context["script_files"][:] = [s for s in context["script_files"] if not is_thebe(s)]


def copy_assets(app: Sphinx) -> None:
    shutil.copytree(HERE / "static", static := Path(app.outdir, "_static"), dirs_exist_ok=True)
    npm.copy("katex", ["dist/katex.min.css", "dist/fonts"], static)


def leave_search_to_pagefind(app: Sphinx) -> None:
    """Sphinx writes no index, and `templates/search.html` is a page like any other."""
    app.builder.search = False  # type: ignore[attr-defined]


def set_labels(app: Sphinx, config: Any) -> None:
    labels = catalogue.labels(chinese=_is_chinese(app))
    config.nb_code_prompt_show, config.nb_code_prompt_hide = labels["show"], labels["hide"]
    config.html_context["labels"] = labels
    config.html_additional_pages = {"search": "search.html"}
    config.html_theme_options |= {
        "extra_footer": MarkdownIt().render(labels["footer"]),
        "search_bar_text": labels["search"],
    }


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_config_value("page_to_read", "", rebuild="")
    hooks: dict[str, list[Callable[..., Any]]] = {
        "config-inited": [set_labels],
        "builder-inited": [copy_assets, leave_search_to_pagefind],
        "env-get-outdated": [read_again],
        "source-read": [add_outputs, hide_directives],
        "doctree-read": [escape_equations, size_cells, keep_punctuation],
        "html-page-context": [add_buttons, add_switch, link_figures, add_playground],
    }
    for event, functions in hooks.items():
        for function in functions:
            app.connect(event, function)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
