import json
import re

import pytest

from book.site.notebook_copies import colab_link, repository, write_copies
from tests.helpers import ROOT

ON_A_GPU = {"translator", "papers_run", "change_one_thing"}
ON_A_GPU |= {"train_gpt", "scaling", "lora", "assistant"}


def test_copies_install_from_the_address_and_link_to_the_site(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_REPOSITORY", "https://github.com/OWNER/NAME")
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_SITE", "https://site.example/book/")
    write_copies(tmp_path)
    assert (
        colab_link("a.ipynb")
        == "https://colab.research.google.com/github/OWNER/NAME/blob/notebooks/a.ipynb"
    )
    for path in (ROOT / "nbs").glob("*.ipynb"):
        cells = json.loads((tmp_path / path.name).read_text("utf-8"))["cells"]
        code, prose = (
            ["".join(c["source"]) for c in cells if c["cell_type"] == kind]
            for kind in ("code", "markdown")
        )
        assert re.search(r'PACKAGE = "git\+https://github.com/OWNER/NAME@[0-9a-f]{40}"', code[0])
        asks = json.loads((tmp_path / path.name).read_text("utf-8"))["metadata"].get("accelerator")
        assert asks == ("GPU" if path.stem[3:] in ON_A_GPU else None)
        assert "#|" not in "".join(code)
        assert all(
            link.startswith("https://") for link in re.findall(r"\]\((.*?)\)", "".join(prose))
        )
        assert not re.search(r"```\{|:::|\{\w+\}`", "".join(prose)), (
            "Colab cannot show MyST's syntax"
        )


def test_only_github_gets_a_colab_link_and_an_address_is_only_an_address(monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_REPOSITORY", "file:///books/one.git")
    assert colab_link("a.ipynb") is None
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_REPOSITORY", 'https://a.example/"><script>')
    with pytest.raises(SystemExit, match="plain https"):
        repository()
