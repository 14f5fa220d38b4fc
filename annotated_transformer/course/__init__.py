"""What the chapters need beside the code that they teach: examples, drawings and checks.

`check` is public. All else here changes with the book.
"""

from annotated_transformer.course.exercises import check
from annotated_transformer.toolkit.system.console import quiet
from annotated_transformer.toolkit.system.device import tune_cpu

__all__ = ["check", "quiet", "tune_cpu"]
