"""The exceptions that the product raises on purpose. Each message is one line for the user."""


class RecognizerError(ValueError):
    """The root of every error that is the input's fault and not the program's."""


class InputError(RecognizerError):
    """A file or sample cannot be used. The message names it, the place and the cause."""


class UsageError(RecognizerError):
    """The options make no sense, whatever the data."""
