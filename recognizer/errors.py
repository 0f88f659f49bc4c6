"""The product's exceptions. They are defined beside the front ends, which raise them too."""

from recognizer_features.base.errors import InputError, RecognizerError, UsageError

__all__ = ["InputError", "RecognizerError", "UsageError"]
