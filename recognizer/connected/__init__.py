"""Strings of words, from a model that was trained on one word at a time."""

from recognizer.connected.grammar import Grammar
from recognizer.connected.stream import Transcript, WordStream, transcribe

__all__ = ["Grammar", "Transcript", "WordStream", "transcribe"]
