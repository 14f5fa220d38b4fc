"""The manual says what the code does."""

import re

import annotated_transformer as at
from annotated_transformer.toolkit import settings
from tests.helpers import ROOT


def test_the_table_of_settings_is_the_presets():
    rows = [line.split("|")[1:-1] for line in (ROOT / "docs/settings.md").read_text().splitlines()]
    rows = {row[0].strip(" `"): row[1:] for row in rows if len(row) == 7 and "`" in row[0]}
    for column, presets in enumerate(
        [["quick"], ["modern"], ["best", "gpu"], ["base"], ["big"]], 1
    ):
        documented = settings.parse({key: row[column].strip() for key, row in rows.items()})
        for preset in presets:
            assert documented == settings.flatten(*settings.resolve(preset, {}))
    assert {key for key, row in rows.items() if "*Free*" in row[0]} == set(settings.FREE)


def test_the_reference_has_every_public_name():
    documented = re.findall(
        r"^\.\. auto\w+:: annotated_transformer\.(\w+)",
        (ROOT / "docs/api.md").read_text(),
        re.MULTILINE,
    )
    assert sorted(documented) == sorted(at.__all__)
    assert all(getattr(at, name).__doc__ for name in at.__all__)
