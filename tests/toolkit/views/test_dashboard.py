"""Training as a notebook shows it, in a real kernel."""

import re

import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import annotated_transformer as at
from annotated_transformer.toolkit.views.dashboard import Dashboard
from benchmarks.chapter import code_cells
from tests.helpers import PAIRS, ROOT, TINY, same_weights

SAMPLE = "The <img src=x onerror=alert(1)> costs $2 & $3."
# The stop button sends SIGINT. Here it is pressed during the 30th step of the notebook.
PRESS = """
import itertools, signal
from torch.optim.optimizer import register_optimizer_step_pre_hook
calls = itertools.count(1)
register_optimizer_step_pre_hook(
    lambda *_: signal.raise_signal(signal.SIGINT) if next(calls) == 30 else None
);
"""
SMALL = {
    "20_translator": "data, size, epochs = 'lab', ModelConfig(600, 1, 1, 16, 16, 2), 1",
    "23_papers_run": f"data, settings, epochs = 'lab', {TINY | {'batch_tokens': 1024}}, 1",
}


@pytest.fixture
def execute(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def run(*sources):
        notebook = new_notebook(cells=[new_code_cell(source) for source in sources])
        where = {"metadata": {"path": tmp_path}}
        NotebookClient(notebook, allow_errors=True, resources=where).execute()
        return [cell.outputs for cell in notebook.cells]

    return run


def kinds(outputs):
    return [output.get("name", output.output_type) for output in outputs]


def test_one_display_a_stop_of_one_line_and_the_same_weights(execute, tmp_path):
    settings = TINY | {"valid_every": 40, "optimizer": "adam"}
    call = (
        f"at.train({PAIRS}, 'run', steps=80, device='cpu', settings={settings}, sample={SAMPLE!r});"
    )
    _, stopped, resumed = execute(f"import annotated_transformer as at{PRESS}", call, call)
    assert (kinds(stopped), kinds(resumed)) == (["display_data", "error"], ["display_data"])
    assert stopped[1].ename == "KeyboardInterrupt"
    (line,) = stopped[1].traceback
    assert line.startswith("Stopped and saved at step 30. Run this cell again")
    before, after = (outputs[0].data["text/html"] for outputs in (stopped, resumed))
    assert "Stopped at step 30" in before
    assert 'value="0.3750"' in before
    assert "BLEU" not in before
    for words in (
        "Finished at step 80",
        "Resuming from step 30",
        "BLEU",
        "Step 80",
        "&lt;img src=x",
    ):
        assert words in after
    assert after.count("<img") == 1
    at.train(PAIRS, tmp_path / "plain", steps=80, device="cpu", settings=settings)
    assert same_weights(tmp_path / "run", tmp_path / "plain")


@pytest.mark.parametrize("chapter", SMALL)
def test_a_chapter_is_stopped_used_and_resumed(execute, chapter):
    cells = code_cells(chapter)
    sources = [
        f"{code}\n{SMALL[chapter]}{PRESS}" if "parameters" in tags else code for code, tags in cells
    ]
    (training,) = (i for i, (_, tags) in enumerate(cells) if "training" in tags)
    outputs = execute(*sources, *sources[training : training + 2])
    complaints = [(i, o) for i, found in enumerate(outputs) for o in found if "traceback" in o]
    assert [(i, len(error.traceback)) for i, error in complaints] == [(training, 1)], complaints
    assert "stderr" not in kinds([output for found in outputs for output in found])
    assert outputs[training][0].data["text/plain"].startswith("Stopped at step 30,")
    assert outputs[-2][0].data["text/plain"].startswith("Finished")


def test_the_time_left_counts_this_sitting_alone(monkeypatch):
    dashboard, clock, shown = Dashboard(), [1000.0], []
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr(dashboard, "_show", lambda: shown.append(dashboard._html()))
    dashboard.begin(step=500, share=0.5)
    clock[0] += 60
    dashboard.advance(step=600, share=0.6)
    assert re.search("<b>(.*)</b>", shown[-1])[1] == "Training: 60%, step 600, about 4 min left"


@pytest.mark.parametrize("sample", ["", " ", 5, "x" * 201, "\ud800"])
def test_a_bad_sample_is_refused(tmp_path, sample):
    with pytest.raises(at.InputError, match="sample"):
        at.train(PAIRS, tmp_path, steps=1, settings=TINY, sample=sample)


def test_a_pause_in_the_last_steps_is_not_shown_as_the_speed():
    dashboard = Dashboard()
    dashboard.rows = [
        {"loss": 2, "tokens_per_second": speed} for speed in (900, 1000, 950, 1000, 60)
    ]
    assert dashboard._figures() == ["Training loss 2.00, 950 tokens a second"]
