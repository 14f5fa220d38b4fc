"""Reading and drawing an experiment that `benchmarks.study` recorded."""

from collections.abc import Iterable
from statistics import mean
from typing import Any

from matplotlib.axes import Axes

from annotated_transformer.course import plots
from annotated_transformer.course.measurements import SEEDS, recorded

Run = dict[str, Any]


class Results:
    """`tried` has each condition's runs with the first seed, and `runs` those at its best rate."""

    def __init__(self, *names: str, only: Iterable[str] | None = None) -> None:
        self.records = [recorded(name) for name in names]
        every = [run for record in self.records for run in record["runs"]]
        self.tried: dict[str, list[Run]] = {}
        self.runs: dict[str, list[Run]] = {}
        for name in only or dict.fromkeys(run["condition"] for run in every):
            own = sorted((r for r in every if r["condition"] == name), key=lambda r: r["rate"])
            self.tried[name] = [run for run in own if run["seed"] == SEEDS[0]]
            chosen = {run["rate"] for run in own if run["seed"] != SEEDS[0]}
            self.runs[name] = [run for run in own if run["rate"] in chosen]

    def rename(self, names: dict[str, str]) -> None:
        self.tried, self.runs = (
            {names.get(name, name): runs for name, runs in each.items()}
            for each in (self.tried, self.runs)
        )

    def values(self, key: str) -> dict[str, list[Any]]:
        """One figure of each seed, by condition."""
        return {name: [run[key] for run in runs] for name, runs in self.runs.items()}

    def table(self, **formats: str) -> None:
        """Print each condition's rate, and each figure named, for every seed."""
        rows = [["", "rate", *(key.replace("_", " ") for key in formats)]]
        for name, runs in self.runs.items():
            rows.append([name, f"{runs[0]['rate']:g}"])
            for key, form in formats.items():
                shown = ["never" if run[key] is None else form.format(run[key]) for run in runs]
                rows[-1].append(shown[0] if key in ("steps", "parameters") else " ".join(shown))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print(*(text.ljust(width + 1) for text, width in zip(row, widths, strict=True)))
        print("Recorded by", " and ".join(record["command"] for record in self.records))

    def curves(self, key: str, ax: Axes | None = None, legend: bool = True, **labels: Any) -> None:
        """A line for each seed. A run of `train` keeps its curves, with their steps, in `curve`."""
        ax, every = ax or plots.panels(1, 6.4, 3.1)[0], self.records[0].get("every", 0)
        for colour, (name, runs) in enumerate(self.runs.items()):
            for run in runs:
                y = run.get("curve", run)[key]
                x = run.get("curve", {}).get("step") or range(every, every * len(y) + 1, every)
                (line,) = ax.plot(x, y, color=f"C{colour}", lw=1.1, ls="-" if colour < 8 else "--")
            line.set_label(name)
        ax.set(**{"xlabel": "step"} | labels)
        if legend:
            ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8.5)

    def tuning(self, ax: Axes | None = None, **labels: Any) -> None:
        """The first seed's score at each rate that was tried."""
        ax = ax or plots.panels(1, 6.4, 3.1)[0]
        for colour, (name, runs) in enumerate(self.tried.items()):
            points = [(run["rate"], run["score"]) for run in runs]
            ax.plot(*zip(*points, strict=True), "o-" if colour < 8 else "s--", ms=4, label=name)
        rates = sorted({run["rate"] for runs in self.tried.values() for run in runs})
        ax.set(xscale="log", xlabel="peak learning rate", **labels)
        ax.set_xticks(rates, [f"{rate:g}" for rate in rates], size=8)
        ax.minorticks_off()
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8.5)

    def compare(self, key: str, name: str, base: str) -> str:
        """The change in the mean, and whether the two sets of seeds lie apart."""
        ours, theirs = (self.values(key)[each] for each in (name, base))
        apart = min(ours) > max(theirs) or max(ours) < min(theirs)
        return f"{mean(ours) - mean(theirs):+z.2f}, {'apart' if apart else 'overlapping'}"
