"""`Translator`: the Python interface to a trained model."""

import os
import re
import warnings
from collections.abc import Iterable
from itertools import islice

import torch

from annotated_transformer.data.subwords import Subwords
from annotated_transformer.errors import InputError, TranslationWarning, printable
from annotated_transformer.model.transformer import Transformer
from . import model_folder
from .architecture import attributes, building, identity
from .corpus.languages import normalise
from .corpus.pairs import check_text
from .families import family_of
from .search import likelihood, search
from .search.engine import Engine
from .search.likelihood import LogProbs
from .search.options import DecodeOptions, decode_options
from .system.device import resolve_device, resolve_precision
from .system.files import new_folder
from .text.normaliser import normalise as normalise_text
from .text.pipeline import Candidate, Pipeline, joined
from .text.wrapping import unwrap


def _listed(texts: Iterable[str], name: str) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputError(f'{name} takes a list of sentences, such as ["A dog runs."]')
    return list(texts)


class Translator:
    """A trained model with its vocabulary. Get one from `train`, `load` or `from_model`."""

    def __init__(self, stored: model_folder.StoredModel, engine: Engine | None = None) -> None:
        self.stored, self.pipeline = stored, Pipeline(stored, engine)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        device: str | torch.device = "auto",
        precision: str = "float32",
        architecture: type[Transformer] | None = None,
        engine: str = "torch",
    ) -> "Translator":
        """Open a model folder, or a shipped model by its name.

        Args:
            model: The folder or the name.
            device: `"auto"`, `"cpu"`, `"cuda"`, `"cuda:N"` or `"mps"`.
            precision: `"auto"` is faster where the hardware has a 16-bit format, but its rounding
                lets a few translations depend on their batch. Also `"bfloat16"` and `"float16"`.
            architecture: Your own subclass of `Transformer`, if the model was trained as one.
            engine: `"ctranslate2"` searches with that library, in int8, which is faster. It needs
                the extra of its name, and keeps a converted copy of the model in the cache.
        """
        if engine not in ("torch", "ctranslate2"):
            raise InputError(f"engine is torch or ctranslate2, not {engine!r:.60}")
        if engine != "torch" and precision not in ("float32", "auto"):
            raise InputError(f"the ctranslate2 engine works in int8, not in {precision!s:.60}")
        chosen = resolve_device(device)
        dtype = resolve_precision(precision, chosen)
        stored = model_folder.load(model_folder.locate(model), identity.checked(architecture))
        if dtype == torch.float16 and not (family := family_of(stored.model)).fits_float16:
            if precision != "auto":
                raise InputError(f"{family.name} can overflow float16: use float32 or bfloat16")
            dtype = torch.float32
        if engine != "torch":
            return cls(stored, Engine(stored, chosen))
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
            model: A `Transformer`, or an instance of a subclass. The copy stays on its device.
            subwords: The vocabulary that it was trained with.
            source_lang: The language it reads, such as `"en"`.
            target_lang: The language it writes.
        """
        if not isinstance(model, Transformer) or not isinstance(subwords, Subwords):
            raise InputError(
                "from_model takes a Transformer and its Subwords, not a "
                f"{type(model).__name__} and a {type(subwords).__name__}"
            )
        if len(subwords) != model.config.vocab_size:
            raise InputError(
                f"the vocabulary has {len(subwords):,} pieces, but the model has "
                f"{model.config.vocab_size:,}: give the one that it was trained with"
            )
        if type(subwords) is not (family := family_of(model)).vocabulary:
            raise InputError(f"this vocabulary is not the kind that {family.name} takes")
        building.check_finite(model, "the model")
        langs = normalise(source_lang), normalise(target_lang)
        return cls(model_folder.StoredModel(attributes.copy_of(model).eval(), subwords, *langs))

    @property
    def model(self) -> Transformer:
        """The network."""
        return self.stored.model

    @property
    def subwords(self) -> Subwords:
        """The vocabulary that both languages share."""
        return self.stored.subwords

    @property
    def source_lang(self) -> str | None:
        """The language it reads, if training named one."""
        return self.stored.source_lang

    @property
    def target_lang(self) -> str | None:
        """The language it writes, if training named one."""
        return self.stored.target_lang

    def __repr__(self) -> str:
        size = sum(parameter.numel() for parameter in self.model.parameters())
        return f"<Translator {self.source_lang} to {self.target_lang}, {size:,} parameters>"

    def translate(
        self,
        texts: Iterable[str],
        beam_size: int | None = None,
        *,
        length_penalty: float | None = None,
        split: bool = True,
        raw: bool = False,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
    ) -> list[str]:
        """A translation of each text, in order, with as many lines as the text has.

        Names, numbers, addresses and markup are kept from the model, and put back afterwards.

        Args:
            texts: Sentences or paragraphs. Two texts are never joined.
            beam_size: 1 is greedy decoding. The default is the one stored with the model.
            length_penalty: The α of the paper's §6.1. The default is stored with the model.
            split: Translate a text's sentences one by one, and join them again.
            raw: Give each text to the model as it is, and return just what the model writes.
            temperature: Draw each token at random, and do not search. Below 1 favours the likely
                ones, and 0 is greedy decoding. It is 1 if only `top_p` is given.
            top_p: Draw only from the likeliest tokens that together have this probability.
            seed: The same seed and texts give the same draws. The default is a new one each time.

        Warns:
            TranslationWarning: The model lost a name, a number or some markup, or the source has
                a script that the model never saw.
        """
        sampling = {"temperature": temperature, "top_p": top_p, "seed": seed}
        options = decode_options(
            split, raw, beam_size=beam_size, length_penalty=length_penalty, **sampling
        )
        return [best.text for best, *_ in self._translated(_listed(texts, "translate"), options)]

    def candidates(
        self,
        texts: Iterable[str],
        n: int = 4,
        *,
        beam_size: int | None = None,
        length_penalty: float | None = None,
        split: bool = True,
        raw: bool = False,
    ) -> list[list[Candidate]]:
        """For each text, up to `n` different translations as `(text, score)`, best first.

        The beam is widened to `n` if need be, and the search goes on for longer, so the first may
        differ from what `translate` gives. A text of several sentences has the sum of their
        scores. The other arguments and the warnings are those of `translate`.
        """
        options = decode_options(
            split, raw, n=n, beam_size=beam_size, length_penalty=length_penalty
        )
        return self._translated(_listed(texts, "candidates"), options)

    def log_probs(self, texts: Iterable[str], translations: Iterable[str]) -> list[LogProbs]:
        """For each pair, the translation's tokens and the log-probability of each.

        Each text is tidied, and then read as one sentence, with no placeholders. The sum for a
        translation is its score in `candidates` with `length_penalty=0`, provided that search read
        and spelt the same subwords.
        """
        texts, translations = _listed(texts, "log_probs"), _listed(translations, "log_probs")
        if len(texts) != len(translations):
            raise InputError(
                f"log_probs takes a translation for each text, not {len(translations):,} for "
                f"{len(texts):,}"
            )
        sources, targets = [], []
        for n, (text, translation) in enumerate(zip(texts, translations, strict=True), 1):
            check_text(text, f"text {n}")
            text = normalise_text(text, self.pipeline.rules)
            sources.append(search.encode(self.stored, text, f"text {n}"))
            targets.append(search.encode(self.stored, translation, f"translation {n}"))
        return likelihood.log_probs(self.stored, sources, targets)

    def _translated(self, texts: list[str], options: DecodeOptions) -> list[list[Candidate]]:
        lines, counts = [], []
        for number, text in enumerate(texts, 1):
            check_text(text, f"text {number}")
            rows = [text] if options.raw else re.split("\r\n?|\n", text.rstrip("\r\n"))
            groups = list(unwrap(rows, self.pipeline.rules, options.split))
            lines += [self.pipeline.read(group, f"text {number}", options) for group in groups]
            counts.append(len(groups))
        translated = self.pipeline.translate(lines, options)
        for message in (note for line in translated for note in line.notes):
            warnings.warn(printable(message), TranslationWarning, stacklevel=3)
        each = (line.candidates for line in translated)
        return [joined(islice(each, count), "\n", options.n) for count in counts]

    def save(self, folder: str | os.PathLike[str], *, float16: bool = False) -> None:
        """Write a model folder, with its card and no training state, to a new or empty folder.

        Args:
            folder: Where to write.
            float16: Store the weights at half the size. They are widened again on loading.
        """
        if family_of(self.model).rebuilt_from_sizes:
            identity.check_rebuilds(self.model)
        with new_folder(folder) as draft:
            model_folder.save(self.stored, draft, torch.float16 if float16 else torch.float32)
