"""What the package raises on purpose. Each message is one line for the user."""

import re

_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Escape the control codes that a terminal would obey, in a form that JSON also reads."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class InputError(ValueError):
    """An argument, a setting, a file or a folder cannot be used as given."""

    def __str__(self) -> str:
        return printable(super().__str__())


class TrainingError(RuntimeError):
    """A run could not go on. The message says which saved state is still good."""

    def __str__(self) -> str:
        return printable(super().__str__())


class TranslationWarning(UserWarning):
    """There is a reason to doubt a translation. The message names the text and the reason."""
