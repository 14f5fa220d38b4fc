"""The Transformer of "Attention Is All You Need", as a book and as a translation toolkit.

The names below load on first use, so that importing the package does not import PyTorch.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__version__ = "0.2.0"

_HOMES = {
    "AttentionView": "toolkit.views.attention",
    "Candidate": "toolkit.text.pipeline",
    "Comparison": "toolkit.comparison",
    "Corpus": "toolkit.corpus.pairs",
    "InputError": "errors",
    "LogProbs": "toolkit.search.likelihood",
    "Perplexity": "toolkit.perplexity",
    "Pretrained": "toolkit.pretrained",
    "Scores": "decoding.scores",
    "TrainingError": "errors",
    "TranslationWarning": "errors",
    "Translator": "toolkit.translator",
    "check_model": "toolkit.architecture.check",
    "compare": "toolkit.comparison",
    "evaluate": "toolkit.evaluation",
    "load_pretrained": "toolkit.pretrained",
    "plot_curves": "toolkit.runs.plotting",
    "read_corpus": "toolkit.corpus.read",
    "show_attention": "toolkit.views.attention",
    "train": "toolkit.runs.train",
}
__all__ = [
    "AttentionView",
    "Candidate",
    "Comparison",
    "Corpus",
    "InputError",
    "LogProbs",
    "Perplexity",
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
    from annotated_transformer.decoding.scores import Scores
    from annotated_transformer.errors import InputError, TrainingError, TranslationWarning
    from annotated_transformer.toolkit.architecture.check import check_model
    from annotated_transformer.toolkit.comparison import Comparison, compare
    from annotated_transformer.toolkit.corpus.pairs import Corpus
    from annotated_transformer.toolkit.corpus.read import read_corpus
    from annotated_transformer.toolkit.evaluation import evaluate
    from annotated_transformer.toolkit.perplexity import Perplexity
    from annotated_transformer.toolkit.pretrained import Pretrained, load_pretrained
    from annotated_transformer.toolkit.runs.plotting import plot_curves
    from annotated_transformer.toolkit.runs.train import train
    from annotated_transformer.toolkit.search.likelihood import LogProbs
    from annotated_transformer.toolkit.text.pipeline import Candidate
    from annotated_transformer.toolkit.translator import Translator
    from annotated_transformer.toolkit.views.attention import AttentionView, show_attention
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
