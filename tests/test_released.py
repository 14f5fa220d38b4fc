"""A program written against a release keeps working. Never regenerate these fixtures."""

import json

import pytest

from tests.helpers import ROOT
from tests.surface import surface

RELEASES = sorted((ROOT / "tests/fixtures/released").glob("*.json"))
# Broken where readers gain. CHANGELOG.md has the upgrade step of each.
CHANGED = {
    "model.multihead.MultiHeadAttention.forward",
    "today.llama.GroupedAttention.forward",  # which inherits it
    *(f"model.encoder.{kind}.forward" for kind in ("EncoderLayer", "Encoder")),
    *(
        f"model.decoder.{name}"
        for name in ("DecoderLayer.forward", "Decoder.forward", "Decoder.read")
    ),
    *(f"model.transformer.{name}" for name in ("Memory", "Memory.keys_values")),
}
CHANGED |= {"Pretrained"}  # its constructor, which no release has shown


def accepts_old_calls(old, new):
    """Old parameters keep their place and their default, and new ones need not be given."""
    if not isinstance(old, list) or not isinstance(new, list):
        return old == new or old is None
    placed = [p for p in old if p[1] != "KEYWORD_ONLY"]
    now = {name: (kind, default) for name, kind, default in new}
    return (
        [p[:2] for p in new[: len(placed)]] == [p[:2] for p in placed]
        and all(name in now and default in (None, now[name][1]) for name, _, default in old)
        and all(
            default is not None or kind.startswith("VAR") or name in {p[0] for p in old}
            for name, (kind, default) in now.items()
        )
    )


def accepts_old_commands(old, new):
    return (
        (new["takes"], new["default"]) == (old["takes"], old["default"])
        and new["required"] <= old["required"]
        and (new["choices"] is None or set(old["choices"] or [None]) <= set(new["choices"]))
    )


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_all_that_was_released_is_still_there(release):
    old, new = json.loads(release.read_text()), surface(ROOT)
    old["names"] = {name: value for name, value in old["names"].items() if name not in CHANGED}
    assert [key for part in old for key in old[part] if key not in new[part]] == []
    assert [k for k, v in old["names"].items() if not accepts_old_calls(v, new["names"][k])] == []
    assert [
        k for k, v in old["flags"].items() if not accepts_old_commands(v, new["flags"][k])
    ] == []
    commands = {flag.split()[0] for flag in old["flags"]}
    added = {k: v for k, v in new["flags"].items() if k not in old["flags"]}
    assert [k for k, v in added.items() if v["required"] and k.split()[0] in commands] == []


A, B = ["a", "POSITIONAL_OR_KEYWORD", None], ["b", "POSITIONAL_OR_KEYWORD", "1"]


@pytest.mark.parametrize(
    ("new", "fine"),
    [
        ([A, B, ["c", "KEYWORD_ONLY", "2"]], True),
        ([A, B, ["c", "KEYWORD_ONLY", None]], False),
        ([B, A], False),
        ([A], False),
        ([A, ["b", "KEYWORD_ONLY", "1"]], False),
        ([A, [*B[:2], "2"]], False),
        (None, False),
    ],
)
def test_what_counts_as_a_break(new, fine):
    assert accepts_old_calls([A, B], new) == fine
