"""Chinese labels in the drawings. `nbs/zh/NAME.toml` has a chapter's, in its table `[labels]`.

A label is looked up with `#` for each number in it. One that is not there stays as it is, as a
token of the example must.
"""

import base64
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from book import npm
from book.chapters import ROOT, Notebook

_SVG, _LINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_INLINE = re.compile(r"(?<=data:image/svg\+xml;base64,)[\w+/=]+")
FONT = "Noto Sans SC"
ElementTree.register_namespace("", _SVG)
ElementTree.register_namespace("xlink", _LINK)


@cache
def fonts() -> Path:
    """A folder with the Chinese font, which npm has only in a form for browsers."""
    from fontTools.ttLib import TTFont

    source, folder = npm.PACKAGES / "@fontsource/noto-sans-sc/files", ROOT / "build/fonts"
    folder.mkdir(parents=True, exist_ok=True)
    for weight, style in [(400, "Regular"), (700, "Bold")]:
        if not (path := folder / f"{style}.ttf").exists():
            font = TTFont(source / f"noto-sans-sc-chinese-simplified-{weight}-normal.woff")
            font.flavor = None
            for record in font["name"].names:  # both call themselves "Thin"
                names = {1: FONT, 2: style, 4: f"{FONT} {style}", 6: f"NotoSansSC-{style}"}
                record.string = (names | {16: FONT, 17: style}).get(record.nameID, record.string)
            font.save(draft := path.with_suffix(".part"))
            draft.replace(path)
    return folder


@cache
def _add_fonts() -> None:
    from matplotlib.font_manager import fontManager

    for path in fonts().glob("*.ttf"):
        fontManager.addfont(path)


def _key(label: str) -> str:
    return _NUMBER.sub("#", " ".join(label.split()))


def _labelled(root: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, dict[str, Any]]]:
    for group in root.iter():
        if label := group.get("data-label"):
            yield group, json.loads(label)


def _fill(words: str, english: str) -> str:
    numbers = iter(_NUMBER.findall(english))
    return re.sub("#", lambda _: next(numbers), words)


def translated(drawing: str, words: Mapping[str, str]) -> str:
    """Take out each label that has a translation, and lay a picture of those over the rest."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

    root = ElementTree.fromstring(drawing)
    due = [(group, label) for group, label in _labelled(root) if _key(label["s"]) in words]
    if not due:
        return drawing
    _add_fonts()
    width, height = map(float, root.attrib["viewBox"].split()[2:])
    layer, boxes = Figure((width / 72, height / 72), 72), []
    for group, label in due:
        if (label["horizontalalignment"], label["verticalalignment"]) == ("left", "baseline"):
            # A legend may find another place each time it is drawn. Its outlines say which.
            x, y = re.findall(r"-?[\d.]+", [*group][-1].attrib["transform"])[:2]
            label |= {"x": float(x), "y": height - float(y)}
        # A box around the words stays, and so do the letters' outlines, which other labels share.
        frames = [part for part in group if part.get("id", "").startswith("patch")]
        group[:] = [*frames, *group.iter(f"{{{_SVG}}}defs")]
        label |= {"x": label["x"] / width, "y": label["y"] / height}
        label["s"] = _fill(words[_key(label["s"])], label["s"])
        # Beside an equation, matplotlib uses only the first font.
        family = [FONT] if "$" in label["s"] else ["DejaVu Sans", FONT]
        boxes.append(layer.text(**label, family=family).get_window_extent().padded(3))
    drawn = io.StringIO()
    with rc_context({"svg.hashsalt": ""}):
        layer.savefig(drawn, format="svg", transparent=True)
    # Its names must not be those of the picture below.
    above = re.sub(r'( id="|href="#)', r"\1zh-", drawn.getvalue())
    root.extend(ElementTree.fromstring(above).findall(f"{{{_SVG}}}g"))
    box = Bbox.union([Bbox.from_bounds(0, 0, width, height), *boxes])
    corner = {"x": f"{box.x0:.2f}", "y": f"{height - box.y1:.2f}"}
    size = {"width": f"{box.width:.2f}", "height": f"{box.height:.2f}"}
    root.insert(0, ElementTree.Element(f"{{{_SVG}}}rect", corner | size, fill="white"))
    zoom = float(root.attrib["width"]) / width
    root.attrib |= {key: f"{float(value) * zoom:.0f}" for key, value in size.items()}
    root.set("viewBox", " ".join((corner | size).values()))
    return ElementTree.tostring(root, encoding="unicode")


def change_each(notebook: Notebook, change: Callable[[str], str]) -> None:
    """Put every drawing among a chapter's outputs through `change`, those inside HTML too."""

    def inline(found: re.Match[str]) -> str:
        return base64.b64encode(change(base64.b64decode(found[0]).decode()).encode()).decode()

    for cell in notebook["cells"]:
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "image/svg+xml" in data:
                data["image/svg+xml"] = change("".join(data["image/svg+xml"]))
            if "text/html" in data:
                data["text/html"] = _INLINE.sub(inline, "".join(data["text/html"]))


def labels(notebook: Notebook) -> list[str]:
    """The labels of a chapter's drawings, as they are looked up."""
    found: list[str] = []

    def note(drawing: str) -> str:
        found.extend(_key(label["s"]) for _, label in _labelled(ElementTree.fromstring(drawing)))
        return drawing

    change_each(notebook, note)
    return list(dict.fromkeys(found))
