"""What the chapters need beside the code that they teach: examples, drawings and checks.

`check`, `answers`, `Parts`, `OwnTransformer` and `weights_of` are public. All else here changes
with the book.
"""

from annotated_transformer.course.exercises.weights import weights_of
from annotated_transformer.course.own import answers
from annotated_transformer.course.own.answers import check
from annotated_transformer.course.own.model import OwnTransformer
from annotated_transformer.course.own.parts import Parts
from annotated_transformer.toolkit.system.console import quiet
from annotated_transformer.toolkit.system.device import tune_cpu

__all__ = ["OwnTransformer", "Parts", "answers", "check", "quiet", "tune_cpu", "weights_of"]
