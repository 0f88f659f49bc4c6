"""Reading people's files: recordings, ink and their own sequences, singly or as a corpus."""

from typing import TYPE_CHECKING

from recognizer.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from recognizer.corpus.annotations import Interval as Interval
    from recognizer.corpus.audio.codec import recording_seconds as recording_seconds
    from recognizer.corpus.audio.codec import stream_audio as stream_audio
    from recognizer.corpus.loading import load_corpus as load_corpus
    from recognizer.corpus.loading import load_rejects as load_rejects
    from recognizer.corpus.reading import Reading as Reading
    from recognizer.corpus.recordings import Recording as Recording
    from recognizer.corpus.recordings import find_recordings as find_recordings
    from recognizer.corpus.recordings import load_recordings as load_recordings
    from recognizer.corpus.records import Clip as Clip
    from recognizer.corpus.records import Corpus as Corpus
    from recognizer.corpus.samples import fingerprint as fingerprint
    from recognizer.corpus.samples import load_sample as load_sample
    from recognizer.corpus.samples import read_each as read_each
    from recognizer.corpus.samples import read_samples as read_samples

_MODULES = {
    "recognizer.corpus.annotations": ("Interval",),
    "recognizer.corpus.audio.codec": ("recording_seconds", "stream_audio"),
    "recognizer.corpus.loading": ("load_corpus", "load_rejects"),
    "recognizer.corpus.reading": ("Reading",),
    "recognizer.corpus.recordings": ("Recording", "find_recordings", "load_recordings"),
    "recognizer.corpus.records": ("Clip", "Corpus"),
    "recognizer.corpus.samples": ("fingerprint", "load_sample", "read_each", "read_samples"),
}
__all__ = sorted(name for names in _MODULES.values() for name in names)

__getattr__ = lazy_names(__name__, _MODULES)
