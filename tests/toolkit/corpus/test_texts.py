"""Reading a language model's text and conversations."""

import gzip
import json

import pytest

from annotated_transformer.errors import InputError
from annotated_transformer.toolkit.corpus.texts import is_for_language_model, open_texts
from tests.helpers import TEXT

USER, ASSISTANT = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Woof"}


def documents(texts):
    return "".join("\0" * passage.opens + passage.text for passage in texts).split("\0")[1:]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", "é\r\nb\r\n".encode("utf-8-sig"), None),
        ("A.TXT", "é\nb\n".encode("utf-16"), None),
        ("a", "é\nb\n".encode("cp1252"), "cp1252"),
        ("a.txt.gz", gzip.compress("é\nb\n".encode()), None),
        ("a.JSONL", b'\r\n{"Text": "\\u00e9\\nb\\n", "id": 3}\r\n{"text": ""}\n\n', None),
    ],
)
def test_a_text_reads_the_same_however_it_was_saved(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content)
    assert documents(open_texts([tmp_path / name], encoding=encoding)) == ["é\nb\n"]


def test_a_folder_is_its_files_in_order_without_hidden_ones_and_runs(tmp_path):
    for name in ["b.py", "a.md", "c/d.txt", ".DS_Store", ".git/HEAD", "runs/x/run.json", "e"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name * (name != "e"))
    assert documents(open_texts([tmp_path])) == ["a.md", "b.py", "c/d.txt"]
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\xff")
    with pytest.raises(InputError, match=r"photo\.png, line 1: not valid"):
        len(open_texts([tmp_path]))


@pytest.mark.parametrize("text", [TEXT * 40, "狗在睡觉" * 50_000], ids=["words", "no spaces"])
def test_the_parts_of_a_long_text_add_up_to_it(tmp_path, text):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    texts = open_texts([tmp_path / "a.txt"])
    assert max(len(passage.text) for passage in texts) < 140_000 < len(texts) == len(text)
    for cut in (1, 65_536, 150_001):
        parts = texts.part(0, cut), texts.part(cut, len(text))
        assert [documents(part) for part in parts] == [[text[:cut]], [text[cut:]]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"messages": [', "line 3 is not one JSON object"),
        ([USER, ASSISTANT], 'line 3 must be an object with "messages" or "text"'),
        ({"messages": "Hi"}, "line 3: messages must be a list"),
        ({"messages": [USER]}, "line 3: the last message must be the assistant's"),
        ({"messages": [USER, USER]}, "line 3, message 2 has the role user, but it is the assis"),
        ({"messages": [ASSISTANT]}, "message 1 has the role assistant, but it is the user's"),
        ({"messages": [USER | {"role": "human"}]}, "message 1 has the role 'human'"),
        ({"messages": [USER, {"role": "assistant"}]}, 'message 2 needs a "role" and a "content"'),
        ({"messages": [USER, ASSISTANT | {"content": None}]}, "message 2: its content is not a"),
        ({"messages": [USER, ASSISTANT | {"content": " "}]}, "message 2 is empty"),
        ({"messages": [USER | {"content": "\ud800"}]}, "not valid Unicode"),
        ({"text": "Hi"}, "line 1 is a conversation, among plain text"),
    ],
)
def test_a_malformed_conversation_is_refused_with_its_line(tmp_path, line, message):
    good = json.dumps({"messages": [{"Role": "System", "Content": ""}, USER, ASSISTANT]})
    line = line if isinstance(line, str) else json.dumps(line)
    (tmp_path / "a.jsonl").write_text(f"{good}\n\n{line}\n")
    with pytest.raises(InputError, match=message):
        len(open_texts([tmp_path / "a.jsonl"]))


@pytest.mark.parametrize(
    ("record", "is_text"),
    [
        ({"text": "a", "url": "b"}, True),
        ({"messages": []}, True),
        ({"en": "a", "de": "b"}, False),
        ({"en": "a", "de": "b", "text": "c"}, False),
        ({"text": "c", "translation": {"en": "a", "de": "b"}}, False),
        ({"messages": [{"en": "a", "de": "b"}]}, False),
    ],
)
def test_json_lines_of_pairs_are_not_taken_for_text(tmp_path, record, is_text):
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    assert is_for_language_model([tmp_path / "a.jsonl"]) == is_text


def test_shakespeare_is_split_as_is_the_custom(real_data):
    whole = (real_data / "shakespeare/input.txt").read_text()
    cut = int(0.9 * len(whole))
    found = [documents(open_texts(["shakespeare"], purpose)) for purpose in ("train", "test")]
    assert found == [[whole[:cut]], [whole[cut:]]]
