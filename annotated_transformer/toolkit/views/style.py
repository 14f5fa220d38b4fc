"""One look for every figure: a colour-blind-safe palette (Okabe and Ito's) on white."""

from typing import Any

from cycler import cycler

COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B6B6B", "#B8A800"]
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "figure.constrained_layout.use": True,
    "figure.dpi": 110,
    "figure.facecolor": "white",  # not transparent, so that it reads on a dark page too
    "font.size": 9.5,
    "legend.frameon": False,
}
