"""Writing a network back under its published names, as a folder that `transformers` opens."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotated_transformer.today.gpt2 import LanguageModel
from annotated_transformer.today.t5 import T5
from ..system.files import write_bytes, write_json
from ..system.tensors import write_tensors
from .chat import TEMPLATE, TOKENIZER_CONFIG
from .checkpoint import WEIGHTS
from .loading import FAMILIES, GENERATION
from .repository import CONFIG, Repository
from .tokenizer import TOKENIZER

COMPANIONS = (TOKENIZER, TOKENIZER_CONFIG, "special_tokens_map.json", TEMPLATE, GENERATION)


def copy_companions(source: Repository, folder: Path) -> None:
    """The files of its tokenizer, its chat template and its end tokens."""
    for name in COMPANIONS:
        if path := source.find(name):
            write_bytes(folder / name, path.read_bytes())


def write_network(network: LanguageModel | T5, config: Mapping[str, Any], folder: Path) -> None:
    """`config` is the `config.json` that it was built from."""
    family = FAMILIES[config["model_type"]]
    weights = dict(family.published(network))
    values = {key: value for key, value in config.items() if key != "torch_dtype"}
    values |= {"architectures": [family.CLASSES[0]], "dtype": "float32"}
    values["tie_word_embeddings"] = "lm_head.weight" not in weights
    if isinstance(network, T5):
        values["scale_decoder_outputs"] = values["tie_word_embeddings"]
    write_json(folder / CONFIG, values)
    write_tensors(folder / WEIGHTS, weights, {"format": "pt"})
