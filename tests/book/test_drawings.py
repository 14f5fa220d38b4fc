"""Chinese labels are drawn where the English ones stood, and nothing else changes."""

import json
import re
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from annotated_transformer.toolkit.views import vector
from book.translation import drawings
from tests.helpers import ROOT

needs_font = pytest.mark.skipif(
    not (ROOT / "book/node_modules/@fontsource").is_dir(), reason="`make book` fetches the font"
)


def drawn():
    figure = Figure((4, 2), 100)
    figure.text(0.25, 0.5, "layer 12", ha="right", bbox={"fc": "red"})
    figure.text(0.75, 0.5, 'dog "<&>" -->', parse_math=False)
    return vector.svg(figure, crop=False)


def test_a_drawing_says_what_its_labels_are_and_is_the_same_each_time():
    assert drawn() == drawn()
    root = ElementTree.fromstring(drawn())
    first, second = (json.loads(g.get("data-label")) for g in root.iter() if g.get("data-label"))
    assert (root.get("width"), root.get("height")) == ("400", "200")
    assert (first["s"], first["x"], first["y"]) == ("layer 12", 72, 72)
    assert second["s"] == 'dog "<&>" -->'


def test_labels_are_found_in_pictures_and_inside_html():
    for data in (
        {"image/svg+xml": drawn()},
        {"text/html": f'<img src="{vector.address(drawn())}">'},
    ):
        notebook = {"cells": [{"outputs": [{"data": data}]}]}
        assert drawings.labels(notebook) == ["layer #", 'dog "<&>" -->']


@needs_font
@pytest.mark.filterwarnings("error")  # as for a character that the font lacks
def test_a_label_is_replaced_and_keeps_its_numbers_and_its_frame():
    english = drawn()
    assert drawings.translated(english, {"cat": "猫"}) == english
    chinese = drawings.translated(english, {"layer #": "第 # 层"})
    groups = [g for g in ElementTree.fromstring(chinese).iter() if g.get("data-label")]
    assert [sum(e.tag.endswith("use") for e in g.iter()) for g in groups] == [0, 13]
    assert "#ff0000" in chinese
    used, names = (re.findall(pattern, chinese) for pattern in ('href="#(.*?)"', ' id="(.*?)"'))
    assert set(used) <= set(names)
    assert len(names) == len(set(names))
    assert ["Noto" in name for name in used if name.startswith("zh-")] == [1, 0, 0, 0, 0, 1]


@needs_font
def test_the_picture_grows_for_a_label_that_is_longer():
    chinese = drawings.translated(drawn(), {"layer #": "很" * 20 + "#"})
    left, _, width, _ = map(float, ElementTree.fromstring(chinese).get("viewBox").split())
    assert left < -100
    assert left + width == pytest.approx(288, abs=0.1)
