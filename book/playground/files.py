"""What the playground fetches: its scripts, two libraries from npm, and the shipped models."""

import html
import html.entities
import json
import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from babel import Locale

from annotated_transformer.data.spans import PLACEHOLDERS, visible
from annotated_transformer.toolkit.corpus.languages import lacks_its_script
from annotated_transformer.toolkit.export.formats import export
from annotated_transformer.toolkit.i18n import in_chinese, translate
from annotated_transformer.toolkit.model_folder import MODEL, SHIPPED, load
from annotated_transformer.toolkit.system.files import read_json
from annotated_transformer.toolkit.text import conventions, normaliser, patterns, spans
from annotated_transformer.toolkit.text.rules import rules_for
from annotated_transformer.toolkit.views.attention import SCRIPT, head_colours
from book import npm
from book.translation.messages import HTML_LABEL

HERE = Path(__file__).parent
_VENDOR = [
    "onnxruntime-web/dist/ort.wasm.min.mjs",
    "onnxruntime-web/dist/ort-wasm-simd-threaded.mjs",
    "onnxruntime-web/dist/ort-wasm-simd-threaded.wasm",
    "@huggingface/tokenizers/dist/tokenizers.min.mjs",
]
MODELS = sorted(path.parent for path in SHIPPED.glob(f"*/{MODEL}"))
tr = partial(translate, HERE / "zh.po")


def markup() -> str:
    """The playground's HTML, with a choice for each shipped model."""
    options, names = "", Locale("zh" if in_chinese() else "en").languages
    for folder in MODELS:
        about = read_json(folder / MODEL)
        source, target = about["source_lang"], about["target_lang"]
        colours = html.escape(json.dumps(head_colours(about["model"]["heads"])))
        first = " selected" * (in_chinese() and source == "zh")
        options += f'<option value="{folder.name}" data-source="{source}"{first}'
        options += f' data-colours="{colours}">'
        options += tr("{source} to {target}", source=names[source], target=names[target])
        options += "</option>"
    page = (HERE / "page.html").read_text("utf-8")
    if in_chinese():  # that edition is one folder down, and shares the English one's files
        page = HTML_LABEL.sub(lambda run: run[0].replace(run[0].strip(), tr(run[0].strip())), page)
        page = page.replace('"../_static/', '"../../_static/')
    return page.replace("<!-- models -->", options)


def _text_rules(model: Path) -> dict[str, Any]:
    """The package's own rules and tables, for the scripts in `text/`."""
    stored = load(model)
    tables = {
        name: value
        for module in (conventions, normaliser, patterns, spans)
        for name, value in vars(module).items()
        if name.isupper() and name[0] != "_"
    }
    tables |= {
        "PLACEHOLDERS": PLACEHOLDERS,
        "names": {p[0]: visible(p[0]) for pool in PLACEHOLDERS.values() for p in pool},
        "entities": {name: text for name, text in html.entities.html5.items() if name[-1] == ";"},
        "latin": not lacks_its_script("a", stored.source_lang),
        "length_ratio": stored.length_ratio,
    }
    return asdict(rules_for(stored)) | tables


def write_playground(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(
        HERE, folder, ignore=shutil.ignore_patterns("*.ts", "*.mts", "*.html", "*.p[oy]", "__*")
    )
    shutil.copy(SCRIPT, folder)
    for name in _VENDOR:
        shutil.copy(npm.PACKAGES / name, folder / "vendor")
    shutil.copy(
        npm.PACKAGES / "@huggingface/tokenizers/LICENSE",
        folder / "vendor/tokenizers.LICENSE",
    )
    for model in MODELS:
        export(model, "onnx", folder / "models" / model.name)
        (folder / "models" / model.name / "text.json").write_text(json.dumps(_text_rules(model)))
    # A host that compresses its files gives no usable length, so the progress bar reads these.
    sizes = {
        path.relative_to(folder).as_posix(): path.stat().st_size for path in folder.rglob("*.*")
    }
    (folder / "sizes.json").write_text(json.dumps(sizes))
