"""The stored outputs of the heavy chapters."""

import copy
import json
import re

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

import annotated_transformer as at
from book import outputs as recordings
from book.outputs import join_prints
from tests.helpers import ROOT

ABOUT = {"commit": "abc", "hardware": {"gpu": None, "threads": 2, "processor": "Some CPU"}}
TIMES = {"iopub.status.busy": "2026-01-01T10:00:00Z", "iopub.status.idle": "2026-01-01T10:07:00Z"}


def write(path, notebook):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(notebook))
    return path


def chapter():
    cells = [new_markdown_cell("# A"), new_code_cell('#| hide\nPACKAGE = ""'), new_code_cell("f()")]
    return new_notebook(cells=cells, metadata={"mystnb": {"execution_mode": "off"}})


def executed(stream):
    notebook = chapter()
    notebook.cells[1].source = 'PACKAGE = "git+file:///somewhere"'
    notebook.cells[2].outputs = [new_output("stream", name=stream, text="42")]
    notebook.cells[2].metadata = {"execution": TIMES}
    return notebook


def test_outputs_outlast_a_change_of_prose_or_comments_but_not_of_code(tmp_path):
    notebook = chapter()
    write(tmp_path / "nbs/a.ipynb", notebook)
    assert "has no recording" in next(recordings.stale_recordings(tmp_path))
    recordings.store("a", executed("stdout"), ABOUT, tmp_path)
    notebook.cells[0].source = "# Another title"
    notebook.cells[2].source = "# A comment\nf(\n)  # and another"
    write(tmp_path / "nbs/a.ipynb", notebook)
    assert list(recordings.stale_recordings(tmp_path)) == []
    recordings.fill_in("a", page := copy.deepcopy(notebook), tmp_path)
    assert "(Some CPU; threads: 2). It took 7 min, at commit abc" in page.cells[1]["source"]
    assert page.cells[-1].outputs[0]["text"] == "42\n"

    notebook.cells[2].source = "g()"
    write(tmp_path / "nbs/a.ipynb", notebook)
    assert "has no recording" in next(recordings.stale_recordings(tmp_path))
    with pytest.raises(LookupError):
        recordings.fill_in("a", notebook, tmp_path)
    (tmp_path / "nbs/a.ipynb").unlink()
    assert "belongs to no recorded chapter" in next(recordings.stale_recordings(tmp_path))


def test_a_run_with_a_warning_is_not_stored(tmp_path):
    with pytest.raises(SystemExit, match="code cell 1, gave a warning"):
        recordings.store("a", executed("stderr"), ABOUT, tmp_path)


@pytest.mark.parametrize("name", sorted(p.stem for p in ROOT.glob("book/recorded/*.json")))
def test_a_recording_holds_no_corpus_and_no_path_of_its_machine(name, real_data):
    text = (ROOT / f"book/recorded/{name}.json").read_text("utf-8")
    text = re.sub(r"[A-Za-z0-9+/]{200,}", "", text)  # pictures
    assert "raincoat" in text or name != "20_translator"  # so the search below sees the outputs
    assert not re.search(r"[\s\"'(]/(tmp|home|root|Users|opt|usr|var)/", text)
    assert str(real_data) not in text
    corpora = [at.read_corpus(f"multi30k:{part}") for part in ("train", "valid", "test")]
    # English only: a short translation of our own sentence may be somebody's caption by chance.
    assert [s for corpus in corpora for s, _ in corpus if len(s) > 20 and s in text] == []


def test_prints_are_joined_as_they_were_written_and_the_notebook_is_left_alone():
    outputs = [new_output("stream", text=text) for text in ("a\n\n", "b", "c\n", "d\n")]
    outputs.insert(3, new_output("display_data"))
    before = copy.deepcopy(outputs)
    assert [output.get("text") for output in join_prints(outputs)] == ["a\n\nbc\n", None, "d\n"]
    assert outputs == before
