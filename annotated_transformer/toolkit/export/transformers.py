"""A language model or a T5, as a folder for `transformers`."""

from pathlib import Path

from annotated_transformer.errors import InputError
from annotated_transformer.today.bert import Bert
from ..hub import loading, saving
from ..hub.chat import TOKENIZER_CONFIG
from ..hub.repository import CARD, Repository
from ..hub.t5_import import ImportedT5
from ..model_folder import StoredModel
from ..system.files import write_bytes, write_json


def write_published(source: Repository, folder: Path) -> None:
    config = loading.read_config(source)
    network = loading.outline(config)
    if isinstance(network, Bert):
        raise InputError("BERT cannot be exported: transformers opens it as it is")
    loading.fill(network, config, source)
    saving.write_network(network, config.values, folder)
    saving.copy_companions(source, folder)
    if card := source.card():
        write_bytes(folder / CARD, card.encode())


def write_t5(stored: StoredModel, model: ImportedT5, folder: Path) -> None:
    saving.write_network(model, model.imported["config"], folder)
    write_bytes(folder / "spiece.model", stored.subwords.serialised)
    write_json(folder / TOKENIZER_CONFIG, {"tokenizer_class": "T5Tokenizer", "extra_ids": 0})
