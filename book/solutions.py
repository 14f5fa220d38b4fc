"""The exercises and the solutions, as the chapters print them."""

import re

from book import chapters

NOTEBOOKS = {name: chapters.read(name)["cells"] for name in chapters.names()}
CHAPTERS = {
    name: "\n".join("".join(cell["source"]) for cell in cells) for name, cells in NOTEBOOKS.items()
}
# The cell that the reader is given, under the name of the function that it checks.
CELLS = {
    name: "".join(cell["source"])
    for cells in NOTEBOOKS.values()
    for cell in cells
    if cell["cell_type"] == "code"
    for name in re.findall(r"^check\((\w+)\)", "".join(cell["source"]), re.MULTILINE)
}
# Each block of code in a folded "Solution", under the name of the checked function that it defines.
SOLUTIONS = {
    name: code
    for text in CHAPTERS.values()
    for folded in re.findall(r"Solution</summary>(.*?)</details>", text, re.DOTALL)
    for code in re.findall(r"```python\n(.*?)```", folded, re.DOTALL)
    for name in re.findall(r"^def (\w+)", code, re.MULTILINE)
    if name in CELLS
}


def answer_file() -> str:
    """The file of a reader who has copied every solution whose name begins `my_`."""
    head = "import math\n\nimport torch\n\nPAD, BOS, EOS = 0, 1, 2\n"
    return "\n\n".join(
        [head, *(code for name, code in SOLUTIONS.items() if name.startswith("my_"))]
    )
