"""A run survives being stopped, killed, starved of disk, or fed a NaN."""

import errno
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import pytest
import torch
from safetensors.torch import load_file

import annotated_transformer as at
from annotated_transformer.toolkit.corpus.pairs import Corpus
from annotated_transformer.toolkit.runs import checkpoints, prepare
from annotated_transformer.toolkit.runs.learner import make_learner
from annotated_transformer.toolkit.runs.metrics import read_metrics
from annotated_transformer.toolkit.settings import PRESETS, Preset, Recipe
from annotated_transformer.training.scale import Learner, Objective
from tests.helpers import (
    PAIRS,
    PROGRAM,
    ROOT,
    TINY,
    same_weights,
    set_flags,
    tiny_model,
    wait_for,
    write_tsv,
)
from tests.toolkit.corpus.test_misread_files import peak_megabytes

SETTINGS = TINY | {"save_seconds": 0, "average_gap": 0.2}


def train(folder, steps=20, **changes):
    return at.train(PAIRS, folder, steps=steps, settings=SETTINGS | changes, device="cpu")


def train_arguments(run, steps, settings, *flags):
    """The same run as `train`, for the command line. Its data goes beside the run's folder."""
    data = write_tsv(run.with_name("a.tsv"))
    words = ["train", data, "--out", run, "--steps", steps, *flags, *set_flags(settings)]
    return [str(word) for word in words]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(folder)
    return folder


def at_step(monkeypatch, number, action):
    """Call `action(learner)` during the given step of the next run."""
    original, calls = Learner.__call__, []

    def learn(self, update, rate):
        calls.append(None)
        if len(calls) == number:
            action(self)
        return original(self, update, rate)

    monkeypatch.setattr(Learner, "__call__", learn)


@pytest.mark.parametrize(
    ("number", "error"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, SystemExit)]
)
def test_10_steps_a_signal_and_10_more_equal_20(tmp_path, unbroken, monkeypatch, number, error):
    handler = signal.getsignal(number)
    at_step(monkeypatch, 10, lambda _: signal.raise_signal(number))
    with pytest.raises(error):
        train(tmp_path, save_seconds=1000)
    assert [checkpoints.step_of(path) for path in checkpoints.saved(tmp_path)] == [10]
    assert signal.getsignal(number) == handler
    assert not same_weights(tmp_path, unbroken)
    train(tmp_path)
    assert (
        checkpoints._read(checkpoints.saved(tmp_path)[-1])[1]["checksum"]
        == checkpoints._read(checkpoints.saved(unbroken)[-1])[1]["checksum"]
    )
    assert same_weights(tmp_path, unbroken)


def test_a_finished_run_can_be_made_longer_but_not_shorter(tmp_path):
    paper = {"optimizer": "adam", "decay": 0, "average": 1}
    train(tmp_path / "a", 20, **paper)
    for steps in (10, 20, 20):
        train(tmp_path / "b", steps, **paper)
    assert same_weights(tmp_path / "a", tmp_path / "b")
    with pytest.raises(at.InputError, match="already trained for 20 steps"):
        train(tmp_path / "b", 5, **paper)


# Importing torch takes longer than this run, so each life is a fork of one process that has it.
LIVES = """
import os, sys
import torch._dynamo
import annotated_transformer.toolkit.runs.train
from annotated_transformer.cli import main
for _ in sys.stdin:
    if (pid := os.fork()) == 0:
        os._exit(main(sys.argv[1:]))
    print(pid, flush=True)
    print(os.waitpid(pid, 0)[1], flush=True)
"""


def test_sigkill_at_20_random_moments_changes_nothing(tmp_path):
    run, steps, chance = tmp_path / "run", 300, random.Random(0)
    arguments = train_arguments(run, steps, SETTINGS, "--device", "cpu")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    during_a_save = 0
    with subprocess.Popen(
        [sys.executable, "-c", LIVES, *arguments], text=True, cwd=ROOT, **pipes
    ) as parent:

        def start():
            print(file=parent.stdin, flush=True)
            return int(parent.stdout.readline())

        for life in range(20):
            pid, goal = (
                start(),
                12 * life - 30 + chance.randrange(12),
            )  # the first lives die while preparing
            wait_for(
                lambda goal=goal: (
                    goal < 0 or checkpoints.saved(run)[-1:] >= [run / f"checkpoints/step-{goal:09}"]
                )
            )
            time.sleep(chance.uniform(0, 0.1 if goal < 0 else 0.02))
            if life % 2 and goal > 0:
                wait_for(lambda pid=pid: any(run.glob(f"checkpoints/*.{pid}.partial")), pause=0)
            os.kill(pid, signal.SIGKILL)
            assert int(parent.stdout.readline()) == signal.SIGKILL
            during_a_save += any(run.rglob(f"*.{pid}.partial"))
        start()
        assert int(parent.stdout.readline()) == 0
    train(tmp_path / "unbroken", steps, save_seconds=1000)
    assert during_a_save
    assert same_weights(run, tmp_path / "unbroken")
    assert not list(run.rglob("*.partial"))
    logged = [row["step"] for row in read_metrics(run) if "loss" in row]
    assert logged == sorted(set(logged))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_command_saves_on_a_signal(tmp_path, number):
    run = tmp_path / "run"
    arguments = train_arguments(run, 1_000_000, TINY)
    with subprocess.Popen([*PROGRAM, *arguments], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: read_metrics(run))
        process.send_signal(number)
        notes = process.communicate()[1]
    assert process.returncode == 128 + number
    assert "Traceback" not in notes
    assert f"saved at step {checkpoints.step_of(checkpoints.saved(run)[-1]):,}" in notes


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:-4] + b"oops"]
)
def test_a_damaged_checkpoint_is_passed_over(tmp_path, unbroken, capfd, damage):
    train(tmp_path)
    older, newer = checkpoints.saved(tmp_path)
    newer.write_bytes(damage(newer.read_bytes()))
    train(tmp_path)
    assert "passed over" in capfd.readouterr().err
    assert same_weights(tmp_path, unbroken)
    for path in (older, newer):
        path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(at.InputError, match="--init"):
        train(tmp_path)
    assert same_weights(tmp_path, unbroken)


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, unbroken, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        at_step(patch, 8, lambda _: patch.setattr(os, "fsync", full))
        with pytest.raises(at.TrainingError, match=r"No space left.*step 7 is intact"):
            train(tmp_path)
    assert not list(tmp_path.rglob("*.partial"))
    assert len(at.Translator.load(tmp_path).translate(["A dog."])) == 1
    train(tmp_path)
    assert same_weights(tmp_path, unbroken)


def test_a_nan_is_never_saved(tmp_path, unbroken, monkeypatch):
    at_step(
        monkeypatch, 8, lambda learner: next(learner.objective.parameters()).data.fill_(torch.nan)
    )
    with pytest.raises(at.TrainingError, match=r"loss is nan.*step 7 is intact"):
        train(tmp_path)
    assert all(p.isfinite().all() for p in at.Translator.load(tmp_path).model.parameters())
    train(tmp_path)
    assert same_weights(tmp_path, unbroken)


def test_out_of_memory_halves_the_micro_batch_or_names_it(tmp_path, monkeypatch, capfd):
    plain = {"dropout": 0, "precision": "float32", "optimizer": "adam"}
    train(tmp_path / "roomy", **plain)
    forward, room = Objective.forward, 128

    def cramped(self, batch):
        if self.model.training and batch.target.numel() > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return forward(self, batch)

    monkeypatch.setattr(Objective, "forward", cramped)
    train(tmp_path / "cramped", **plain)
    assert "micro_tokens=128" in capfd.readouterr().err
    ends = [read_metrics(tmp_path / name)[-1]["valid_loss"] for name in ("roomy", "cramped")]
    assert ends[0] == pytest.approx(ends[1], abs=2e-3)
    room = 0
    with pytest.raises(at.TrainingError, match=r"out of memory.*micro_tokens"):
        train(tmp_path / "hopeless")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"corpus": PAIRS[1:]}, r"training data was .*200 pairs.* now .*199 pairs"),
        ({"valid": PAIRS[:3]}, "validation data was held out"),
        ({"settings": SETTINGS | {"heads": 4}}, "heads was 2 and is now 4"),
        ({"seed": 2}, "seed was 1 and is now 2"),
    ],
)
def test_another_run_in_the_same_folder_is_refused(unbroken, change, message):
    before = {path: path.read_bytes() for path in unbroken.rglob("*.*")}
    with pytest.raises(at.InputError, match=message):
        at.train(**{"corpus": PAIRS, "out": unbroken, "steps": 20, "settings": SETTINGS} | change)
    assert {path: path.read_bytes() for path in unbroken.rglob("*.*")} == before


def test_a_second_process_is_refused(tmp_path):
    with (
        filelock.FileLock(tmp_path / ".lock"),
        pytest.raises(at.InputError, match="another process"),
    ):
        train(tmp_path)


@pytest.mark.parametrize("name", ["thesis.txt", "run.json", "model.json"])
def test_a_folder_that_is_not_a_run_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(at.InputError, match=name):
        train(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, '{"mine": 1}')]


def test_a_second_start_parses_nothing_and_the_same_pairs_in_another_file_resume(
    tmp_path, monkeypatch
):
    data, run = write_tsv(tmp_path / "a.tsv"), tmp_path / "run"
    at.train(data, run, steps=2, settings=TINY)
    with monkeypatch.context() as patch:
        patch.setattr(Corpus, "statistics", property(lambda _: pytest.fail("parsed again")))
        at.train(data, run, steps=3, settings=TINY)
    data.write_bytes(data.read_text().replace("\n", "\r\n").encode("utf-16"))
    (run / prepare.FOLDER / "source").unlink()
    at.train(data, run, steps=4, settings=TINY)
    assert [row["step"] for row in read_metrics(run) if "valid_loss" in row] == [2, 3, 4]


def test_a_run_resumes_after_its_preset_is_retuned(tmp_path, monkeypatch):
    train(tmp_path, 2)
    retuned = Preset(PRESETS["quick"].settings | {"lr": 0.5}, steps=9)
    monkeypatch.setitem(PRESETS, "quick", retuned)
    train(tmp_path, 3)
    assert [row["lr"] for row in read_metrics(tmp_path) if "lr" in row][-1] < 0.003


def test_an_old_checkpoint_is_emptied_before_it_goes_unless_a_backup_shares_it(
    tmp_path, monkeypatch
):
    trash, unlink, run = [], Path.unlink, tmp_path / "run"

    def as_on_drive(path, **options):
        if path.suffix == ".safetensors":
            trash.append(path.stat().st_size)
        unlink(path, **options)

    settings = TINY | {"save_seconds": 0}
    at.train(PAIRS, run, steps=2, settings=settings)
    (tmp_path / "backup").hardlink_to(checkpoints.saved(run)[0])
    size = (tmp_path / "backup").stat().st_size
    monkeypatch.setattr(Path, "unlink", as_on_drive)
    at.train(PAIRS, run, steps=5, settings=settings)
    assert trash == [size, 0, 0]


def test_what_was_prepared_is_enough_to_resume(tmp_path, unbroken, monkeypatch, command):
    run, arguments = tmp_path / "run", train_arguments(tmp_path / "run", 20, SETTINGS)
    with monkeypatch.context() as patch:
        at_step(patch, 10, lambda _: signal.raise_signal(signal.SIGINT))
        assert command(*arguments)[0] == 130
    (tmp_path / "a.tsv").unlink()
    assert "seed was 1 and is now 2" in command(*arguments, "--seed", 2)[2]
    assert command(*arguments)[0] == 0
    assert same_weights(run, unbroken)
    (run / prepare.FOLDER / "source").unlink()
    assert "a.tsv is neither a file nor a data set" in command(*arguments)[2]


def test_a_named_set_is_not_fetched_again(tmp_path, monkeypatch):
    (folder := tmp_path / "data" / "multi30k").mkdir(parents=True)
    for name in ("train.en", "train.de", "val.en", "val.de"):
        (folder / f"{name}.gz").write_text("\n".join(pair["de" in name] for pair in PAIRS), "utf-8")
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_DATA", str(folder.parent))
    at.train("multi30k", tmp_path / "run", steps=2, settings=TINY)
    monkeypatch.delenv("ANNOTATED_TRANSFORMER_DATA")  # and downloads are forbidden
    at.train("multi30k", tmp_path / "run", steps=3, settings=TINY)
    assert read_metrics(tmp_path / "run")[-1]["step"] == 3
    with pytest.raises(at.InputError, match="cannot get multi30k"):
        at.train("multi30k", tmp_path / "new", steps=2, settings=TINY)
    assert not (tmp_path / "new").exists()


def test_a_save_makes_no_copy_of_the_state_on_the_cpu(tmp_path):
    model = tiny_model(d_model=256, d_ff=1024)
    for dtype in (torch.bool, torch.uint8, torch.int16, torch.bfloat16, torch.complex64):
        model.register_buffer(str(dtype)[6:] + "s", torch.ones(3, dtype=dtype))
    state = checkpoints.State(model, make_learner(model, Recipe(), torch.float32), {"steps": 1})
    assert peak_megabytes(lambda: checkpoints.save(tmp_path, state)) < 1
    (path,) = checkpoints.saved(tmp_path)
    assert path.stat().st_size > 10e6
    torch.testing.assert_close(load_file(path), state.tensors(), rtol=0, atol=0)
