"""One layer's attention as a picture: a part for each kind, a panel for each head."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import IO, Any

import matplotlib
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from torch import Tensor

from ..system.console import note
from .style import STYLE

_TITLES = {
    "cross": "decoder to source",
    "encoder": "encoder self-attention",
    "decoder": "decoder self-attention",
    "given": "attention",
}


def fonts_for(text: str) -> tuple[list[str], set[str]]:
    """Installed font families that between them can draw `text`, and the characters none can."""
    families, missing = [], set(text)
    default = font_manager.findfont("DejaVu Sans")
    for path in [
        default,
        *sorted(
            font_manager.findSystemFonts(), key=lambda p: ("Sans" not in p, "Regular" not in p, p)
        ),
    ]:
        try:
            font = font_manager.get_font(path)
            drawn = {character for character in missing if font.get_char_index(ord(character))}
            if drawn and font.scalable:
                font_manager.fontManager.addfont(path)  # its cached list may predate this font
                families.append(font.family_name)
                missing -= drawn
        except (OSError, RuntimeError):  # colour emoji, and other fonts that it cannot use
            continue
        if not missing:
            break
    return families, missing


def heatmaps(
    file: IO[bytes],
    file_format: str,
    weights: Mapping[str, Tensor],
    axes: Mapping[str, tuple[list[str], list[str]]],
    colours: Sequence[str],
    layer: int | None,
) -> None:
    families, missing = fonts_for("a" + "".join("".join(q + k) for q, k in axes.values()))
    if missing and file_format == "png":
        note(
            f"No installed font has {' '.join(sorted(missing)[:8])}: install one such as Noto Sans "
            "CJK, or save as .svg or .html"
        )
    longest = max(len(tokens) for pair in axes.values() for tokens in pair)
    rows = math.ceil(len(colours) / 6) if len(colours) > 8 else 1  # for each kind
    columns = math.ceil(len(colours) / rows)
    side = min(1 + 0.17 * longest, 60 / max(columns, rows * len(axes)))  # inches
    style: dict[Any, Any] = STYLE | {
        "font.family": [*families, "sans-serif"],
        "svg.fonttype": "none",
        "text.parse_math": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(side * columns + 1, rows * len(axes) * (side + 0.67)))
        for part, (kind, (queries, keys)) in zip(
            figure.subfigures(len(axes), squeeze=False)[:, 0], axes.items(), strict=True
        ):
            number = min(layer or len(weights[kind]), len(weights[kind]))
            part.suptitle(f"{_TITLES[kind]}, layer {number} (white is 0, full colour is 1)")
            heads = weights[kind].size(1)
            grid = part.subplots(rows, min(columns, heads), sharey=True, squeeze=False)
            for ax in grid.flat[heads:]:
                ax.set_axis_off()
            for head, (ax, colour) in enumerate(zip(grid.flat, colours[:heads], strict=False)):
                shades = LinearSegmentedColormap.from_list("head", ["white", colour])
                ax.imshow(
                    weights[kind][number - 1, head].numpy(),
                    shades,
                    vmin=0,
                    vmax=1,
                    aspect="auto",
                    interpolation="none",
                )
                ax.set_xticks(range(len(keys)), keys, rotation=90)
                ax.set(title=f"head {head + 1}", xlabel="key")
            for ax in grid[:, 0]:
                ax.set_yticks(range(len(queries)), queries)
                ax.set_ylabel("token being written" if kind == "cross" else "query")
        figure.savefig(file, format=file_format, facecolor="white")
