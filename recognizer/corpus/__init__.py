"""Reading people's files: recordings, ink and their own sequences, singly or as a corpus."""

from typing import TYPE_CHECKING

from recognizer.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from recognizer.corpus.annotations import Interval
    from recognizer.corpus.audio.codec import recording_seconds, stream_audio
    from recognizer.corpus.loading import load_corpus, load_rejects
    from recognizer.corpus.reading import Reading
    from recognizer.corpus.recordings import (
        Recording,
        find_recordings,
        load_recordings,
        read_recordings,
    )
    from recognizer.corpus.records import Clip, Corpus
    from recognizer.corpus.samples import fingerprint, load_sample, read_each, read_samples

_MODULES = {
    "recognizer.corpus.annotations": ("Interval",),
    "recognizer.corpus.audio.codec": ("recording_seconds", "stream_audio"),
    "recognizer.corpus.loading": ("load_corpus", "load_rejects"),
    "recognizer.corpus.reading": ("Reading",),
    "recognizer.corpus.recordings": (
        "Recording",
        "find_recordings",
        "load_recordings",
        "read_recordings",
    ),
    "recognizer.corpus.records": ("Clip", "Corpus"),
    "recognizer.corpus.samples": ("fingerprint", "load_sample", "read_each", "read_samples"),
}

__all__ = [
    "Clip",
    "Corpus",
    "Interval",
    "Reading",
    "Recording",
    "find_recordings",
    "fingerprint",
    "load_corpus",
    "load_recordings",
    "load_rejects",
    "load_sample",
    "read_each",
    "read_recordings",
    "read_samples",
    "recording_seconds",
    "stream_audio",
]

__getattr__ = lazy_names(__name__, _MODULES)
