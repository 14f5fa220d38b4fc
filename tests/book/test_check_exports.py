import shutil

from book.exports import disorder, stale_exports
from tests.helpers import ROOT


def test_it_finds_an_edit_an_orphan_and_a_chapter_out_of_order(tmp_path):
    for name in ("nbs", "annotated_transformer"):
        shutil.copytree(ROOT / name, tmp_path / name)
    masks = tmp_path / "annotated_transformer/model/masks.py"
    shutil.copy(masks, masks.with_name("old.py"))
    masks.write_text(masks.read_text().replace("<=", "<"))
    lines = (ROOT / "_toc.yml").read_text().splitlines()
    first = sorted(lines, key=lambda line: "_loss" not in line)
    (tmp_path / "_toc.yml").write_text("\n".join(first))
    edited, orphan = stale_exports(tmp_path)
    assert "masks.py differs" in edited
    assert "old.py is an orphan" in orphan
    (early,) = disorder(tmp_path)
    assert "imports annotated_transformer.model.masks" in early
