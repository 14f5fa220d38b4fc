import os
import signal
from pathlib import Path

import pytest
import torch

import annotated_transformer as at
from tests.browser import SITE, chromium, served, watched_page
from tests.helpers import TINY

os.environ["ANNOTATED_TRANSFORMER_OFFLINE"] = "1"
os.environ["OMP_NUM_THREADS"] = "1"  # for child processes: sums depend on the number of threads
torch.set_num_threads(1)
# A shell's background job ignores Ctrl-C, and so would the processes that the tests start and stop.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_ANSWERS", str(tmp_path / "my_answers.py"))
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("ANNOTATED_TRANSFORMER_DATA")
    if not folder or not Path(folder, "multi30k").is_dir():
        pytest.skip("needs the real corpora: point ANNOTATED_TRANSFORMER_DATA at them")
    return Path(folder)


@pytest.fixture(scope="session")
def lab_run(tmp_path_factory):
    """The folder of a small model that has learnt `lab` fairly well. Tests must not change it."""
    folder = tmp_path_factory.mktemp("lab") / "run"
    settings = TINY | {"d_model": 48, "d_ff": 96, "heads": 4, "layers": 2, "vocab_size": 1000}
    settings |= {"batch_tokens": 512, "lr": 0.01, "dropout": 0, "valid_every": 1000}
    at.train("lab", folder, steps=500, settings=settings, device="cpu")
    return folder


@pytest.fixture(scope="session")
def built_book():
    if not (SITE / "zh/index.html").is_file():
        pytest.skip("needs the book: run `make book` first")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A phone's page with no network at all. It must end without an error."""
    opened, problems = watched_page(browser, "file:", viewport={"width": 375, "height": 800})
    yield opened
    opened.close()
    assert problems == []


@pytest.fixture(scope="module")
def site(built_book, browser):
    """A browser, and the address of the built book."""
    with served(SITE) as address:
        yield browser, address


@pytest.fixture
def command(capfd):
    """Run the command line in this process: (status, standard output, standard error)."""

    def run(*arguments):
        from annotated_transformer.cli import main

        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capfd.readouterr()

    return run


def pytest_ignore_collect(collection_path, config):
    """`-m gpu` must run where the other tests' libraries are not installed."""
    if config.option.markexpr == "gpu" and collection_path.name.startswith("test_"):
        return collection_path.name != "test_gpu.py"
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture, mark in [("built_book", "book"), ("real_data", "data")]:
            if fixture in item.fixturenames:
                item.add_marker(mark)


def pytest_addoption(parser):
    parser.addoption("--device", default="cuda", help="cpu rehearses the tests of `-m gpu`")
