"""Text in, text out, and the score of that text."""

import copy
import os
import re
from collections.abc import Iterable
from pathlib import Path

import torch

from annotated_transformer import _device, _model_folder, _settings
from annotated_transformer._files import new_folder
from annotated_transformer.data import _languages
from annotated_transformer.data._corpus import Options, clean
from annotated_transformer.data._read import Data, as_corpus, make_options
from annotated_transformer.data.subwords import Subwords
from annotated_transformer.decoding.beam import search_all
from annotated_transformer.decoding.scores import Scores, score
from annotated_transformer.errors import InputError
from annotated_transformer.model.kernels import training_kernel
from annotated_transformer.model.transformer import Transformer

MAX_TOKENS = 1024  # in a sentence to translate

_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029\0]")


class Translator:
    """A trained model with its vocabulary. Get one from `train`, `load` or `from_model`."""

    def __init__(self, stored: _model_folder.Stored) -> None:
        self._stored = stored

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        device: str | torch.device = "auto",
        precision: str = "float32",
    ) -> "Translator":
        """Open a model folder, or a shipped model by its name.

        Args:
            model: The folder or the name.
            device: `"auto"`, `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
            precision: `"auto"` is faster where the hardware has a 16-bit format, but its rounding
                lets a few translations depend on their batch. Also `"bfloat16"` and `"float16"`.
        """
        _device.tune_cpu()
        chosen = _device.resolve_device(device)
        dtype = _device.resolve_precision(precision, chosen)
        stored = _model_folder.load(_model_folder.locate(model))
        stored.model.to(chosen, dtype)
        return cls(stored)

    @classmethod
    def from_model(
        cls,
        model: Transformer,
        subwords: Subwords,
        *,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> "Translator":
        """Wrap a copy of a model that you trained with a loop of your own.

        It searches as the paper does, with a beam of 4 and a length penalty of 0.6.

        Args:
            model: The network. The copy stays on its device.
            subwords: The vocabulary that it was trained with.
            source_lang: The language it reads, such as `"en"`.
            target_lang: The language it writes.
        """
        if type(model) is not Transformer or not isinstance(subwords, Subwords):
            raise InputError(
                "from_model takes a Transformer and its Subwords, not a "
                f"{type(model).__name__} and a {type(subwords).__name__}"
            )
        if len(subwords) != model.config.vocab_size:
            raise InputError(
                f"the vocabulary has {len(subwords):,} pieces, but the model has "
                f"{model.config.vocab_size:,}: give the one that it was trained with"
            )
        langs = make_options(source_lang, target_lang, None, None, None, None)
        copied = copy.deepcopy(model).eval()
        return cls(_model_folder.Stored(copied, subwords, langs.source_lang, langs.target_lang))

    @property
    def model(self) -> Transformer:
        """The network."""
        return self._stored.model

    @property
    def subwords(self) -> Subwords:
        """The vocabulary that both languages share."""
        return self._stored.subwords

    @property
    def source_lang(self) -> str | None:
        """The language it reads, if training named one."""
        return self._stored.source_lang

    @property
    def target_lang(self) -> str | None:
        """The language it writes, if training named one."""
        return self._stored.target_lang

    def __repr__(self) -> str:
        size = sum(parameter.numel() for parameter in self.model.parameters())
        return f"<Translator {self.source_lang} to {self.target_lang}, {size:,} parameters>"

    def translate(
        self,
        texts: Iterable[str],
        beam_size: int | None = None,
        *,
        length_penalty: float | None = None,
    ) -> list[str]:
        """One line for each text, in order. A blank text gives an empty one.

        Args:
            texts: Sentences, each of at most 1,024 subwords.
            beam_size: 1 is greedy decoding. The default is the one stored with the model.
            length_penalty: The α of the paper's §6.1. The default is stored with the model.
        """
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise InputError('translate takes a list of sentences, such as ["A dog runs."]')
        sources = [self._encode(text, f"sentence {number}") for number, text in enumerate(texts, 1)]
        return self._search(sources, beam_size, length_penalty)

    def _encode(self, text: str, place: str) -> list[int]:
        if not isinstance(text, str):
            raise InputError(f"{place} is not a string: {text!r:.60}")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{place} is not valid Unicode, at character {error.start + 1}"
            ) from error
        config = self.model.config
        limit = min(MAX_TOKENS, config.positions) if config.learned_positions else MAX_TOKENS
        ids = self.subwords.encode([clean(text)[: 20 * limit]])[
            0
        ]  # a piece has at most 16 characters
        if len(ids) > limit:
            raise InputError(
                f"{place} is longer than the limit of {limit:,} subwords: split it into sentences"
            )
        return ids

    def _search(
        self, sources: list[list[int]], beam_size: int | None, alpha: float | None
    ) -> list[str]:
        texts = map(self.subwords.decode, self._search_ids(sources, beam_size, alpha))
        return [_LINE_BREAKS.sub(" ", text).strip() for text in texts]

    def _search_ids(
        self, sources: list[list[int]], beam_size: int | None, alpha: float | None
    ) -> list[list[int]]:
        given = {"beam_size": beam_size, "length_penalty": alpha}
        chosen = _settings.parse({key: value for key, value in given.items() if value is not None})
        width = chosen.get("beam_size", self._stored.beam_size)
        penalty = chosen.get("length_penalty", self._stored.length_penalty)
        device = self.model.embedding.weight.device
        tokens, kernel = 32_768 if device.type == "cuda" else 8192, training_kernel(device)
        written = [ids for ids in sources if len(ids) > 1]  # more than EOS
        found = iter(search_all(self.model.eval(), written, width, penalty, tokens, kernel))
        return [next(found) if len(ids) > 1 else [] for ids in sources]

    def save(self, folder: str | os.PathLike[str], *, float16: bool = False) -> None:
        """Write a model folder, without any training state, to a new or empty folder.

        Args:
            folder: Where to write.
            float16: Store the weights at half the size. They are widened again on loading.
        """
        with new_folder(Path(folder)) as draft:
            _model_folder.save(self._stored, draft, torch.float16 if float16 else torch.float32)


def evaluate(
    translator: Translator,
    corpus: Data,
    beam_size: int | None = None,
    *,
    length_penalty: float | None = None,
) -> Scores:
    """Translate a corpus's sources, and score the text against its targets with sacreBLEU.

    Args:
        translator: The model.
        corpus: A `Corpus`, or what `read_corpus` takes. A data set's bare name means its test set.
        beam_size: As in `Translator.translate`.
        length_penalty: As in `Translator.translate`.
    """
    if not isinstance(translator, Translator):
        raise InputError("evaluate takes a Translator first: open a model with Translator.load")
    pairs = as_corpus(corpus, Options(translator.source_lang, translator.target_lang), "test")
    _languages.check_same("the model", translator, pairs._name, pairs)
    sources = [
        translator._encode(s, f"{pairs._name}, pair {n}") for n, (s, _) in enumerate(pairs, 1)
    ]
    translations = translator._search(sources, beam_size, length_penalty)
    return score(
        translations, [target for _, target in pairs], pairs.target_lang or translator.target_lang
    )
