"""The errors that the package raises on purpose. Each message is one line for the user."""


class InputError(ValueError):
    """An argument, a setting, a file or a folder cannot be used as given."""


class TrainingError(RuntimeError):
    """A run could not go on. The message says which saved state is still good."""
