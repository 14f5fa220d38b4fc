"""The Transformer of "Attention Is All You Need", as a book and as a translation toolkit.

The names below load on first use, so that importing the package does not import PyTorch.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.2.0"

_HOMES = {
    "AttentionView": "views.attention",
    "Candidate": "prose.lines",
    "Comparison": "comparison",
    "Corpus": "corpus.pairs",
    "InputError": "errors",
    "LogProbs": "inference.likelihood",
    "Pretrained": "published",
    "Scores": "decoding.scores",
    "TrainingError": "errors",
    "TranslationWarning": "errors",
    "Translator": "translator",
    "check_model": "architecture.check",
    "compare": "comparison",
    "evaluate": "evaluation",
    "load_pretrained": "published",
    "plot_curves": "run.plotting",
    "read_corpus": "corpus.read",
    "show_attention": "views.attention",
    "train": "run.train",
}
__all__ = [
    "AttentionView",
    "Candidate",
    "Comparison",
    "Corpus",
    "InputError",
    "LogProbs",
    "Pretrained",
    "Scores",
    "TrainingError",
    "TranslationWarning",
    "Translator",
    "check_model",
    "compare",
    "evaluate",
    "load_pretrained",
    "plot_curves",
    "read_corpus",
    "show_attention",
    "train",
]

if _TYPE_CHECKING:
    from annotated_transformer.architecture.check import check_model
    from annotated_transformer.comparison import Comparison, compare
    from annotated_transformer.corpus.pairs import Corpus
    from annotated_transformer.corpus.read import read_corpus
    from annotated_transformer.decoding.scores import Scores
    from annotated_transformer.errors import InputError, TrainingError, TranslationWarning
    from annotated_transformer.evaluation import evaluate
    from annotated_transformer.inference.likelihood import LogProbs
    from annotated_transformer.prose.lines import Candidate
    from annotated_transformer.published import Pretrained, load_pretrained
    from annotated_transformer.run.plotting import plot_curves
    from annotated_transformer.run.train import train
    from annotated_transformer.translator import Translator
    from annotated_transformer.views.attention import AttentionView, show_attention
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
