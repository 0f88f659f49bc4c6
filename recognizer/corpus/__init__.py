"""Reading people's files: recordings, ink and their own sequences, singly or as a corpus."""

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
