"""A figure as SVG, in which each label also says what it reads and where it stands.

The letters are outlines, so the picture needs no font. The book's Chinese edition draws other
words in the labels' places.
"""

import base64
import html
import io
import json
import re

import matplotlib as mpl
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

POINTS = 72  # in an inch. An SVG counts in these.


def _label(text: Text, left: float, bottom: float) -> str:
    """The arguments of `Figure.text`, with x and y in points from the lower left corner."""
    x, y = text.get_transform().transform(text.get_unitless_position())
    known = ["horizontalalignment", "verticalalignment", "rotation", "rotation_mode", "fontsize"]
    found = {key: getattr(text, f"get_{key}")() for key in [*known, "fontweight", "parse_math"]}
    found |= {"x": round(x - left, 2), "y": round(y - bottom, 2), "s": text.get_text()}
    return html.escape(json.dumps(found | {"color": to_hex(text.get_color())}))


def svg(figure: Figure, crop: bool = True) -> str:
    """The same figure gives the same text. Its layout is fixed from then on."""
    dpi = figure.get_dpi()
    figure.set_dpi(POINTS)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    box = figure.get_tightbbox().padded(0.08) if crop else figure.bbox_inches.frozen()
    labels: dict[str, str] = {}
    for text in figure.findobj(Text):
        if re.search("[A-Za-z]{2}", text.get_text()):
            text.set_gid(name := f"label-{len(labels)}")
            labels[name] = _label(text, box.x0 * POINTS, box.y0 * POINTS)
    drawn = io.StringIO()
    with mpl.rc_context({"svg.hashsalt": "", "svg.fonttype": "path"}):
        about = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(
            drawn, format="svg", dpi=200, bbox_inches=box, facecolor="white", metadata=about
        )
    found = drawn.getvalue()
    found = re.sub(r"<!--.*?-->", "", found[found.index("<svg") :], flags=re.DOTALL)
    size = f'width="{box.width * dpi:.0f}" height="{box.height * dpi:.0f}"'  # as a PNG would be
    found = re.sub(r'width=".*?" height=".*?"', size, found, count=1)
    found = re.sub(r"\s+", " ", found).replace("> <", "><")
    return re.sub(r'<g id="(label-\d+)"', lambda g: f'<g data-label="{labels[g[1]]}"', found)


def address(drawing: str) -> str:
    """What an `<img>` takes as its `src`, to hold the SVG itself."""
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.encode()).decode()}"
