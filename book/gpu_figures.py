"""What the pages say of GPUs: the files of `benchmarks.gpu_report`, or "unmeasured".

A page leaves room for it between `<!-- gpu: summary -->` or `<!-- gpu: tables -->` and
`<!-- /gpu -->`. The build fills that in. Run as a program, this rewrites the pages' sources too.
"""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
_PLACE = re.compile(r"<!-- gpu: (summary|tables) -->.*?<!-- /gpu -->", re.DOTALL)
_UNMEASURED = "**GPU figures are unmeasured: this code has not yet run on a GPU.**"
_TITLES = {
    "tests": "Tests",
    "speed-base": "Training speed, `base`",
    "speed-gpu": "Training speed, `gpu`",
    "capstone": "The capstone",
    **{f"seed-{seed}": f"`gpu` on Multi30k, seed {seed}" for seed in (1, 2, 3)},
}


def _results(root: Path) -> dict[str, dict[str, Any]]:
    paths = {stage: root / "results" / f"gpu-{stage}.json" for stage in _TITLES}
    found = {stage: json.loads(path.read_bytes()) for stage, path in paths.items() if path.exists()}
    return {
        stage: result
        for stage, result in found.items()
        if result["hardware"]["gpu"]
        and not result["rehearsal"]
        and result["status"] != "unfinished"
    }


def _finding(stage: str, result: dict[str, Any]) -> str:
    if "passed" in result:
        counts = ", ".join(
            f"{len(result[kind])} {kind}" for kind in ("passed", "failed", "skipped")
        )
        return counts if result["status"] == "done" else f"**{counts}**"
    if result["status"] == "failed":
        return "**failed**"
    if stage.startswith("speed"):
        cold, warm = (result["training"][state] for state in ("cold", "warm"))
        return (
            f"{warm['tokens_per_second']['ours']['median']:,.0f} tokens a second in "
            f"{result['precision']}, which is {warm['speed_up']['median']:.2f} times "
            f"`nn.Transformer` ({cold['speed_up']['median']:.2f} times on shapes not met before)"
        )
    return (
        f"{result['scores']['bleu']:.1f} BLEU on test2016, after {result['steps']:,} steps in "
        f"{result['training_minutes']:.1f} minutes"
    )


def summary(root: Path = ROOT) -> str:
    results = _results(root)
    if not results:
        return _UNMEASURED
    return "\n".join(
        f"- {_TITLES[stage]}, on one {result['hardware']['gpu']}: {_finding(stage, result)}."
        if (result := results.get(stage))
        else f"- {_TITLES[stage]}, on a GPU: unmeasured."
        for stage in ("speed-base", "capstone")
    )


def tables(root: Path = ROOT) -> str:
    results = _results(root)
    if not results:
        return _UNMEASURED
    lines = ["| Stage | Result | Card | PyTorch | Commit |", "|---|---|---|---|---|"]
    for stage, title in _TITLES.items():
        cells = ["unmeasured", "", "", ""]
        if result := results.get(stage):
            machine = result["hardware"]
            cells = [_finding(stage, result), machine["gpu"], machine["torch"], result["commit"]]
        lines.append(f"| {' | '.join([title, *cells])} |")
    return "\n".join(lines)


def filled(text: str, root: Path = ROOT) -> str:
    def fill(place: re.Match[str]) -> str:
        figures = summary(root) if place[1] == "summary" else tables(root)
        return f"<!-- gpu: {place[1]} -->\n\n{figures}\n\n<!-- /gpu -->"

    return _PLACE.sub(fill, text)


def fill_notebook(notebook: dict[str, Any], root: Path = ROOT) -> None:
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = filled("".join(cell["source"]), root).splitlines(keepends=True)


if __name__ == "__main__":
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("nbs/*.ipynb")]:
        if "<!-- gpu: " not in (source := page.read_text("utf-8")):
            continue
        if page.suffix == ".ipynb":
            fill_notebook(chapter := json.loads(source))
            page.write_text(json.dumps(chapter, indent=1, ensure_ascii=False) + "\n", "utf-8")
        else:
            page.write_text(filled(source), "utf-8")
