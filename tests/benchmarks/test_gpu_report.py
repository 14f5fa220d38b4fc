"""The report of a GPU, rehearsed on a CPU."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from benchmarks.gpu_report import Report
from benchmarks.gpu_stages import STAGES
from tests.helpers import ROOT, wait_for

COMMAND = [sys.executable, "-m", "benchmarks.gpu_report", "--device", "cpu", "--out", "results"]


def start(folder, *flags):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.Popen(
        [*COMMAND, *flags], cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    )


def files(folder):
    return {path.name: json.loads(path.read_text()) for path in (folder / "results").iterdir()}


@pytest.mark.slow
def test_it_is_stopped_and_goes_on_from_its_files(tmp_path_factory):
    first, fresh = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("fresh")
    report = start(first, "--minutes", "60")
    wait_for(lambda: any(first.glob("runs/*/capstone.log")), 0.1, 600)
    wait_for(lambda: next(first.glob("runs/*/capstone.log")).stat().st_size, 0.1, 600)
    report.send_signal(signal.SIGINT)
    assert "The same command goes on" in report.communicate(timeout=100)[0]
    before = files(first)
    assert sorted(result["status"] for result in before.values()) == 3 * ["done"] + ["unfinished"]

    shutil.copytree(first / "results", fresh / "results")
    report = start(fresh, "--minutes", "60")
    said = report.communicate(timeout=600)[0]
    assert (report.returncode, said.count("running")) == (0, 4), said
    after = files(fresh)
    assert after.keys() == {f"cpu-rehearsal-{stage}.json" for stage in STAGES}
    assert all(r["status"] == "done" and r["rehearsal"] for r in after.values())
    assert all(after[name] == r for name, r in before.items() if r["status"] == "done")
    assert len(after["cpu-rehearsal-tests.json"]["passed"]) >= 5
    assert after["cpu-rehearsal-speed-gpu.json"]["training"]["shapes"] == 2
    assert len({after[f"cpu-rehearsal-seed-{n}.json"]["scores"]["chrf"] for n in (1, 2, 3)}) == 3


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Report("cpu", tmp_path, "abc")


def test_a_stage_is_ended_when_its_time_is_up_and_then_gives_way(report):
    report.run("tests", 0.5)
    assert report.earlier("tests")["status"] == "unfinished"
    assert report.to_do(seconds=540) == list(STAGES)
    assert report.to_do(seconds=0.5) == [*list(STAGES)[1:], "tests"]


def test_a_stage_that_fails_is_recorded_with_its_cause(report):
    report.run("misspelt", 100)
    assert report.earlier("misspelt")["status"] == "failed"
    assert report.earlier("misspelt")["error"] == "KeyError: 'misspelt'"
