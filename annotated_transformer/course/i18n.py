"""`tr` gives the words of the checks and the interactive figures in the reader's language."""

from functools import partial
from pathlib import Path

from annotated_transformer.toolkit.i18n import translate

tr = partial(translate, Path(__file__).with_name("zh.po"))
