"""Reading people's files: recordings, ink and their own sequences, singly or as a corpus."""

from recognizer.corpus.audio.codec import stream_audio
from recognizer.corpus.loading import load_corpus, load_rejects
from recognizer.corpus.records import Clip, Corpus
from recognizer.corpus.samples import fingerprint, load_sample, read_each, read_samples

__all__ = [
    "Clip",
    "Corpus",
    "fingerprint",
    "load_corpus",
    "load_rejects",
    "load_sample",
    "read_each",
    "read_samples",
    "stream_audio",
]
