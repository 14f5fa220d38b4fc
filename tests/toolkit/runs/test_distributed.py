import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest
import torch
from torch.testing import assert_close

import annotated_transformer as at
from annotated_transformer.toolkit.runs import checkpoints, process_group
from tests.helpers import ROOT, TEXT, TINY, TINY_LM, same_weights, set_flags, wait_for, write_tsv
from tests.toolkit.runs import ddp_worker


def torchrun(module, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "-m", module]
    environment = os.environ | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})
    return subprocess.Popen(
        [*launcher, *map(str, arguments)],
        cwd=ROOT,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    notes = process.communicate(timeout=200)[1]
    assert process.returncode == 0, notes
    return notes


def test_two_processes_give_the_gradients_of_one(tmp_path):
    assert "Warning" not in finish(torchrun("tests.toolkit.runs.ddp_worker", tmp_path))
    for rank in (0, 1):
        assert_close(torch.load(tmp_path / f"{rank}.pt"), ddp_worker.results(0, 1))


def test_two_processes_resume_after_one_is_killed(tmp_path):
    data = write_tsv(tmp_path / "a.tsv")

    def start(name):
        flags = set_flags(TINY | {"save_seconds": 0})
        return torchrun(
            "annotated_transformer",
            "train",
            data,
            "--out",
            tmp_path / name,
            "--steps",
            80,
            "--device",
            "cpu",
            "--architecture=tests.variants:Rotary",
            *flags,
        )

    assert finish(start("unbroken")).count("2 processes") == 1
    launcher = start("broken")
    wait_for(lambda: len(checkpoints.saved(tmp_path / "broken")) > 1)
    (second,) = (
        p for p in psutil.Process(launcher.pid).children() if p.environ().get("RANK") == "1"
    )
    second.send_signal(signal.SIGKILL)
    launcher.communicate(timeout=200)
    assert launcher.returncode != 0
    assert checkpoints.step_of(checkpoints.saved(tmp_path / "broken")[-1]) < 80
    assert "Resuming from step" in finish(start("broken"))
    assert same_weights(tmp_path / "broken", tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("message", "lost"),
    [
        ("[gloo/transport/tcp/pair.cc:534] Connection closed by peer", True),
        ("[gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 1200000ms", True),
        ("NCCL error in: ProcessGroupNCCL.cpp:3690, remote process exited\nncclRemoteError", True),
        ("NCCL communicator was aborted on rank 0.", True),
        ("NCCL error in: NCCLUtils.cpp:77, invalid usage\nDuplicate GPU detected", False),
        ("CUDA error: an illegal memory access was encountered", False),
    ],
)
def test_a_lost_process_is_told_from_other_faults(message, lost):
    assert bool(process_group.ProcessGroup(0, 2).explain_failure(RuntimeError(message))) == lost
    assert process_group.ProcessGroup().explain_failure(RuntimeError(message)) is None


def test_the_long_wait_is_for_the_data_alone(tmp_path):
    launcher = torchrun("tests.toolkit.runs.ddp_worker", tmp_path, "hang")
    notes = launcher.communicate(timeout=200)[1]
    assert (tmp_path / "waited").exists(), notes
    assert "TrainingError: another process of the run has ended, or has hung" in notes


def test_two_processes_train_the_language_model_that_one_does(tmp_path):
    (text := tmp_path / "a.txt").write_text(TEXT)
    settings = TINY_LM | {"dropout": 0, "precision": "float32", "optimizer": "adamw", "clip": 0.1}
    flags = ["--task=lm", "--steps=10", "--device=cpu", *set_flags(settings)]
    two = torchrun("annotated_transformer", "train", text, "--out", tmp_path / "two", *flags)
    one = at.train(text, tmp_path / "one", task="lm", steps=10, settings=settings, device="cpu")
    assert "2 processes" in finish(two)
    found = at.load_pretrained(tmp_path / "two").logits("The dog")
    assert_close(found, one.logits("The dog"), atol=1e-3, rtol=0)
