import gzip
import hashlib
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import annotated_transformer as at
from annotated_transformer.toolkit.corpus import datasets, download
from annotated_transformer.toolkit.runs.metrics import read_metrics
from tests.helpers import PAIRS, TINY, set_flags


@pytest.fixture
def server(monkeypatch):
    """A local server. `replies[path]` lists what to send in turn; the last reply repeats."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            queue = self.server.replies.get(self.path, [404])
            reply = queue.pop(0) if len(queue) > 1 else queue[0]
            if isinstance(reply, int):
                return self.send_error(reply)
            body, length = reply if isinstance(reply, tuple) else (reply, len(reply))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        local.replies, local.requests, local.url = {}, 0, f"http://127.0.0.1:{local.server_port}/"
        for name in ("MULTI30K_URL", "TATOEBA_URL", "WMT14_URL"):
            monkeypatch.setattr(datasets, name, local.url)
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ANNOTATED_TRANSFORMER_OFFLINE")
        monkeypatch.delenv("ANNOTATED_TRANSFORMER_DATA", raising=False)
        threading.Thread(target=local.serve_forever, args=(0.01,), daemon=True).start()
        yield local
        local.shutdown()


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def side(index):
    return "".join(pair[index] + "\n" for pair in PAIRS).encode()


def test_a_download_retries_and_is_then_cached(server):
    server.replies["/a"] = [503, (b"who", 5), b"whole"]
    for _ in range(2):
        assert download.fetch("set/a", server.url + "a", sha256(b"whole")).read_bytes() == b"whole"
    assert server.requests == 3


@pytest.mark.parametrize(
    ("name", "reply", "digest", "message"),
    [
        ("a", (b"who", 5), None, "3 bytes read, 2 more expected"),
        ("a", b"wrong", sha256(b"whole"), "SHA256"),
        ("a.zip", b"<html>moved</html>", None, "not a zip"),
    ],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, name, reply, digest, message):
    server.replies["/a"] = [reply]
    with pytest.raises(at.InputError, match=message):
        download.fetch(f"set/{name}", server.url + "a", digest)
    assert list((tmp_path / "cache/set").iterdir()) == []


def test_a_dead_address_says_where_to_put_the_file_and_never_falls_back(server, tmp_path, command):
    status, _, error = command("train", "multi30k", "--out", tmp_path / "run")
    assert (status, server.requests) == (2, 3)
    assert str(tmp_path / "cache/multi30k/train.en.gz") in error
    assert not (tmp_path / "run").exists()


def test_the_demo_falls_back_to_lab_and_says_so(server, tmp_path, capfd):
    from annotated_transformer.cli.demo import demo

    demo(tmp_path, minutes=0.01, settings=TINY)
    printed = capfd.readouterr()
    assert "Multi30k cannot be had" in printed.err
    assert "synthetic" in printed.out
    assert "BLEU" in printed.out


def test_offline_asks_nobody(server, monkeypatch):
    monkeypatch.setenv("ANNOTATED_TRANSFORMER_OFFLINE", "1")
    with pytest.raises(at.InputError, match="OFFLINE forbids"):
        at.read_corpus("tatoeba", target_lang="fr")
    assert server.requests == 0


def test_tatoeba_downloads_any_language_and_splits_by_source(server):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("_about.txt", "")
        archive.writestr("fra.txt", "".join(f"{a}\t{b}\n{a}\t{b} 2\n" for a, b in PAIRS))
    server.replies["/fra-eng.zip"] = [content.getvalue()]
    splits = [
        at.read_corpus(f"tatoeba:{split}", target_lang="fr") for split in ("train", "valid", "test")
    ]
    sources = [{source for source, _ in split} for split in splits]
    assert [len(found) for found in sources] == [160, 20, 20]
    assert len(set.union(*sources)) == 200
    assert at.read_corpus("tatoeba:test", source_lang="fr")[0][1] in dict(PAIRS)


def test_base_takes_real_steps_through_wmt14(server, tmp_path, monkeypatch, command):
    archives = []
    for address, _, stem in datasets.WMT14_ARCHIVES:
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w:gz") as archive:
            for name, text in [
                ("other.fr", b"x\n"),
                (f"{stem}.de", side(1)),
                (f"{stem}.en", side(0)),
            ]:
                entry = tarfile.TarInfo(name)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text))
        server.replies[f"/{address}"] = [content.getvalue()]
        archives.append((address, sha256(content.getvalue()), stem))
    monkeypatch.setattr(datasets, "WMT14_ARCHIVES", archives)
    for lang, text in [("en", b"A cat sings.\n"), ("de", b"Eine Katze singt.\n")]:
        download.store(f"newstest/newstest2013.{lang}.gz", gzip.compress(text))
    assert list(at.read_corpus("wmt14")) == PAIRS * 3
    flags = set_flags({"batch_tokens": 200, "micro_tokens": 100})
    status, _, notes = command(
        "train", "wmt14", "--preset", "base", "--steps", 2, "--out", tmp_path / "run", *flags
    )
    assert status == 0
    assert "wmt14:newstest2013" in notes
    steps = [row for row in read_metrics(tmp_path / "run") if "lr" in row]
    assert [row["lr"] for row in steps] == pytest.approx(
        [n * 512**-0.5 * 4000**-1.5 for n in (1, 2)]
    )
    assert len(at.Translator.load(tmp_path / "run").model.decoder.layers) == 6


def test_newstest_comes_from_sacrebleus_full_sets(server, tmp_path, monkeypatch):
    from sacrebleu import utils

    def file_for(test_set, kind):
        (tmp_path / kind).write_text(f"{test_set} {kind}\n")
        return str(tmp_path / kind)

    monkeypatch.setattr(utils, "get_source_file", lambda name, pair: file_for(name, "src"))
    monkeypatch.setattr(utils, "get_reference_files", lambda name, pair: [file_for(name, "ref")])
    assert list(at.read_corpus("wmt14:test", source_lang="de")) == [
        ("wmt14/full ref", "wmt14/full src")
    ]


def test_real_sets(real_data):
    sizes = {"multi30k": 29_000, "multi30k:val": 1014, "multi30k:test2016": 1000}
    for name, size in (sizes | {"wmt14:newstest2014": 3003}).items():
        assert len(at.read_corpus(name)) == size
    forth = at.read_corpus("multi30k:val", source_lang="de", target_lang="fr")
    back = at.read_corpus("multi30k:val", source_lang="fr", target_lang="de")
    assert [pair[::-1] for pair in forth] == list(back)
    for name, digest in datasets.MULTI30K_SHA256.items():
        assert sha256((real_data / "multi30k" / name).read_bytes()) == digest


@pytest.mark.parametrize(
    ("source", "target", "tokenizer"), [("zh", "en", "13a"), ("en", "zh", "zh")]
)
def test_chinese_trains_from_the_zip_as_it_is(real_data, tmp_path, source, target, tokenizer):
    corpus = at.read_corpus(
        real_data / "tatoeba/cmn-eng.zip", source_lang=source, target_lang=target
    )
    translator = at.train(corpus, tmp_path, steps=2, settings=TINY, valid=corpus[:5])
    assert f"tok:{tokenizer}|" in at.evaluate(translator, corpus[:5]).bleu_signature
    assert len(translator.subwords) > 3500
