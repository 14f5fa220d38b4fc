"""`HF_ENDPOINT` sends every download to a mirror, and a cached model needs none."""

import hashlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import annotated_transformer as at
from tests.toolkit.hub.published import publish

PROGRAM = """import annotated_transformer as at
print(at.load_pretrained("someone/tiny").generate("a dog", 5))"""


class Mirror(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.rsplit("/", 1)[1])

    def end_headers(self):
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        super().end_headers()

    def send_error(self, code, *arguments):
        self.send_response(code)
        if "generation_config" in self.path:  # a plain 404, without the Hub's own headers
            return SimpleHTTPRequestHandler.end_headers(self)
        self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()


def test_a_model_comes_from_the_mirror_and_then_from_the_cache(tmp_path):
    folder = publish(tmp_path / "tiny", "gpt2", saving={"max_shard_size": "8KB"})
    (folder / "README.md").unlink()  # `transformers` caches no card
    (folder / "generation_config.json").unlink()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        environment = {key: value for key, value in os.environ.items() if "OFFLINE" not in key}
        environment |= {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "cache")}
        environment |= {"https_proxy": address, "no_proxy": "127.0.0.1"}  # so nothing can go out

        def written(**changes):
            return subprocess.check_output(
                [sys.executable, "-c", PROGRAM], env=environment | changes
            )

        wanted = written()
        server.shutdown()
    assert wanted.decode().rstrip("\n") == at.load_pretrained(folder).generate("a dog", 5)
    assert written(HF_HUB_OFFLINE="1") == written() == wanted  # the mirror has gone
