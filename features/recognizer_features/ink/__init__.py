"""The ink front end: pen traces become chain codes or trajectory features."""

from recognizer_features.ink.frontend import InkFrontEnd

__all__ = ["InkFrontEnd"]
