"""Commands other than `train` stop soon, keep what they have finished, and leave no drafts."""

import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import annotated_transformer as at
from tests.helpers import ROOT
from tests.toolkit.hub.published import publish

# A stand-in for a slow model: the engine's third call never ends, and Ctrl-C comes during it.
STUCK = """
import os, signal, sys, threading, ctranslate2
from annotated_transformer.cli import main
class Stuck(ctranslate2.Translator):
    calls = 0
    def translate_batch(self, *arguments, **options):
        Stuck.calls += 1
        if Stuck.calls == 3:
            os.kill(os.getpid(), signal.SIGINT)
            threading.Event().wait()
        return super().translate_batch(*arguments, **options)
ctranslate2.Translator = Stuck
sys.exit(main())
"""
TERMINATED = """
import os, signal, sys
from annotated_transformer.cli import main
os.fsync = lambda descriptor: signal.raise_signal(signal.SIGTERM)
sys.exit(main())
"""


def run(program, *words):
    command = [sys.executable, "-c", program, *map(str, words)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)


def test_ctrl_c_does_not_wait_for_the_engine_and_keeps_the_finished_lines():
    done = run(STUCK, "translate", "--engine", "ctranslate2", *["Where is the station?"] * 500)
    assert (done.returncode, done.stderr) == (130, "")
    assert done.stdout == "Wo ist der Bahnhof?\n" * (16 + 32)


def test_an_interrupt_in_python_drops_the_batches_that_are_waiting():
    translator = at.Translator.load("tatoeba-en-de", engine="ctranslate2")
    calls, go_on = [], threading.Event()

    def stuck(*arguments, **options):
        calls.append(threading.current_thread())
        if len(calls) == 2:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        go_on.wait()

    translator.pipeline.engine.translator = SimpleNamespace(
        translate_batch=stuck, num_translators=1, device="cpu"
    )
    with pytest.raises(KeyboardInterrupt):
        translator.translate(["Where is the station?"] * 2000)
    go_on.set()
    for thread in calls:
        thread.join(1)
    assert len(calls) == 2


def test_sigterm_during_import_leaves_nothing(tmp_path):
    model, out = publish(tmp_path / "published", "t5"), tmp_path / "out" / "t5"
    done = run(TERMINATED, "import", model, "--source-lang=en", "--target-lang=de", "--out", out)
    assert (done.returncode, list(out.parent.iterdir())) == (143, [])
