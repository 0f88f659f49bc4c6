"""The text of an utterance that will be acted on: all of it, or nothing."""

from collections.abc import Iterator

import numpy as np

from recognizer.api.transcription import transcribe
from recognizer.model import Model
from recognizer.model.online_scorer import streaming_frontend
from recognizer.serve.models import Served, working
from recognizer_features.pretrained.frontend import SILENCE
from recognizer_features.samples import Audio

# In seconds.
_FRINGE = 0.12  # on each side of a word, which the search may leave out
_SYLLABLE = 0.1  # of speech outside the words is another word

_SPEECH = 0.15  # a frame that is less silent than this is clearly speech
# Without the network, speech is what is so many decibels above the noise, and near the words.
_ABOVE_NOISE, _BELOW_WORDS = 12.0, 10.0


def text_of(served: Served, audio: Audio) -> str:
    """Empty unless it is one sentence whose words explain all the clear speech."""
    with working:
        transcript = transcribe(served.model, audio, served.grammar)
        if not transcript.label:
            return ""
        strengths = np.concatenate([*_strengths(served.model, audio)])
    frontend = streaming_frontend(served.model.pipeline)
    times = np.array([*map(frontend.boundary, range(len(strengths)))]) + 0.5 / frontend.frame_rate
    explained = np.zeros(len(times), bool)
    for word in transcript.words:
        explained |= (word.start - _FRINGE < times) & (times < word.end + _FRINGE)
    least = 1 - _SPEECH
    if not served.spots:
        least = max(_ABOVE_NOISE, float(np.quantile(strengths[explained], 0.75)) - _BELOW_WORDS)
    unexplained = (strengths[~explained] > least).sum() / frontend.frame_rate
    return transcript.label if unexplained < _SYLLABLE else ""


def _strengths(model: Model, audio: Audio) -> Iterator[np.ndarray]:
    """Of runs of frames: their decibels above the noise, or how far the network hears speech."""
    stream, done = streaming_frontend(model.pipeline).stream(audio.rate), 0
    for at in range(0, len(audio.samples) + audio.rate, audio.rate):
        second = audio.samples[at : at + audio.rate]
        frames = stream.push(second) if len(second) else stream.finish()
        levels = stream.levels(done, done := done + len(frames))
        yield 1 - frames[:, SILENCE] if levels is None else levels
