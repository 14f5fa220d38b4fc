"""What stands on paper for an output that needs a browser."""

import base64
import json
from typing import Any, NamedTuple

from bs4 import BeautifulSoup, Tag
from matplotlib.figure import Figure

from annotated_transformer.toolkit.views import vector
from book.translation import catalogue


class Still(NamedTuple):
    drawing: str  # an SVG
    alt: str
    caption: str
    lines: str = ""  # text to print below it


def _attention(view: dict[str, Any], labels: dict[str, str]) -> Still:
    """The view as it opens: the last layer of its first kind, with a line for each weight."""
    name, kind = next(iter(view["kinds"].items()))
    rows = max(len(kind["queries"]), len(kind["keys"]))
    figure = Figure((3.6, 0.23 * rows + 0.1), 110)
    ax = figure.add_axes((0, 0, 1, 1), xlim=(-0.6, 1.6), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    for x, side, tokens in [(-0.04, "right", kind["queries"]), (1.04, "left", kind["keys"])]:
        for y, token in enumerate(tokens):
            ax.text(x, y, token, ha=side, va="center", size=9.5, parse_math=False)
    for colour, head in zip(view["colours"], kind["thousandths"][-1], strict=False):
        for query, weights in enumerate(head):
            for key, weight in enumerate(weights):
                if weight >= 20:
                    ax.plot([0, 1], [query, key], color=colour, alpha=weight / 1000, lw=1.4)
    caption = labels["still-attention"].format(kind=labels[f"still-{name}"])
    return Still(vector.svg(figure), caption, caption)


def _picture(image: Tag) -> str:
    return base64.b64decode(str(image["src"]).partition(",")[2]).decode()


def still(markup: str, chinese: bool) -> Still:
    page, labels = BeautifulSoup(markup, "html.parser"), catalogue.labels(chinese=chinese)
    if view := page.select_one("attention-view"):
        return _attention(json.loads(str(view["data-view"])), labels)
    if image := page.select_one(".movable img"):
        return Still(_picture(image), str(image["alt"]), labels["still-moving"])
    if image := page.select_one(".training-run img"):
        spans = [span.text for span in page.select("span")]
        lines = [
            div.text for div in page.select(".training-run > div") if not div.find(["span", "samp"])
        ]
        lines += [f"{a:12}{b}" for a, b in zip(spans[::2], spans[1::2], strict=True)]
        return Still(_picture(image), str(image["alt"]), "", "\n".join(lines))
    raise ValueError(f"there is no still picture for the output {markup[:80]!r}")
