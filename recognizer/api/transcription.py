"""Recognising words as they are said: a search finds them, and the classifier judges each."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from recognizer.corpus import Clip, stream_audio
from recognizer.corpus.kinds import load_as
from recognizer.decoding.batch import Batch
from recognizer.decoding.classifier import softmax
from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.model.online_scorer import Listener
from recognizer.results import Alternative, Word
from recognizer.search.beam import BeamSearch, Segment, WordNetwork
from recognizer.search.grammar import Grammar
from recognizer_features.samples import Audio

MOST_ALTERNATIVES = 20

# Frames are far from independent, so their scores count for less than the grammar's weights.
_ACOUSTIC_SCALE = 0.1
_WORD_COST = 3.0
_BEAM = 100.0
_PATIENCE, _LULL = 1000, 50  # frames
_HISS = 0.01  # of the level of a word
_MARGIN = 10  # frames of pause on each side of a word, for a classifier that has silence states
# A word that is cut out of a string fits less well than the lone words that set the model's own.
_THRESHOLD = 0.5


@dataclass(frozen=True)
class Transcript:
    """A whole recording's `words`. `label` joins them, and is None if it is rejected.

    `confidence` is that of the weakest word. `alternatives` are whole strings, best first.
    """

    label: str | None
    confidence: float
    alternatives: tuple[Alternative, ...]
    words: tuple[Word, ...]


class WordStream:
    """Feed it audio of `rate` hertz in chunks of any size, and get each word soon after it ends.

    `grammar` is a `Grammar` or a JSGF file; without one, any word may follow any other. A word
    whose confidence is below `threshold` is left out, unless the grammar needs it. The transcript
    lists `top` alternatives.
    """

    def __init__(
        self,
        model: Model,
        rate: int,
        grammar: Grammar | str | Path | None = None,
        *,
        threshold: float | None = None,
        top: int = 1,
    ) -> None:
        if not 1 <= top <= MOST_ALTERNATIVES:
            raise UsageError(f"top must be from 1 to {MOST_ALTERNATIVES} for strings, not {top}")
        self._model, self._rate, self._top = model, rate, top
        self._grammar = as_grammar(grammar, model)
        self._listener = Listener(model, rate, memory=2 * _PATIENCE)
        network = WordNetwork.of(self._grammar, model.classifier.hmms, _WORD_COST, _ACOUSTIC_SCALE)
        self._search = BeamSearch(network, top, beam=_BEAM, patience=_PATIENCE, lull=_LULL)
        self._threshold = min(_THRESHOLD, model.threshold) if threshold is None else threshold
        self._words: list[Word] = []
        self._judged = 0  # segments, with those that were left out
        self._stop = 0  # the frame at which the last kept word ended
        self._transcript: Transcript | None = None

    def feed(self, chunk: np.ndarray | Audio) -> list[Word]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives the words settled."""
        if self._transcript is not None:
            raise UsageError("the stream is finished; make a new one for more audio")
        if not isinstance(chunk, Audio):
            if isinstance(chunk, bytes | bytearray):
                raise InputError("give samples and not bytes, as in np.frombuffer(chunk, np.int16)")
            samples = np.asarray(chunk)
            if not samples.size:
                return []
            chunk = Audio(samples[:, 0] if samples.shape[1:] == (1,) else samples, self._rate)
        if chunk.rate != self._rate:
            raise InputError(f"the stream is of {self._rate} Hz, and a chunk of {chunk.rate} Hz")
        return self._settled(self._listener.hear(chunk.samples))

    def finish(self) -> list[Word]:
        """End the recording, and give the words that `feed` has not."""
        if self._transcript is not None:
            return []
        words = self._settled(self._listener.hear(np.zeros(0, np.float32), last=True))
        sentences = self._search.sentences()
        if sentences:
            rest = sentences[0].segments[self._judged :]
            starts = [*(segment.start for segment in rest), self._search.frames][1:]
            words += self._judge(zip(rest, starts, strict=False))
        labels = self._model.labels
        strings = [" ".join(labels[s.label] for s in each.segments) for each in sentences]
        self._transcript = self._summed_up(
            dict(zip(strings, (s.score for s in sentences), strict=True))
        )
        return words

    @property
    def transcript(self) -> Transcript:
        if self._transcript is None:
            raise UsageError("finish the stream before asking for its transcript")
        return self._transcript

    def _settled(self, blocks: Iterator[np.ndarray]) -> list[Word]:
        search, words = self._search, []
        for scores in blocks:
            segments = search.advance(_ACOUSTIC_SCALE * scores)
            words += self._judge((segment, search.next_start(segment)) for segment in segments)
        return words

    def _judge(self, segments: Iterable[tuple[Segment, int]]) -> list[Word]:
        """The words to keep of `segments`, each of which comes with the start of the next."""
        known, margin = len(self._words), 0 if self._listener.frontend.trim else _MARGIN
        for segment, following in segments:
            self._judged += 1
            start = max(segment.start - margin, self._stop)
            samples = self._listener.excerpt(start, min(segment.stop + margin, following))
            label, confidence = self._classify(samples, segment)
            # Only a word that leads back to where it began can go without breaking the sentence.
            if confidence >= self._threshold or any(a != b for a, b in segment.places):
                begins, ends = map(self._listener.seconds, (segment.start, segment.stop))
                self._words.append(Word(self._model.labels[label], begins, ends, confidence))
                self._stop = segment.stop
        return self._words[known:]

    def _classify(self, samples: np.ndarray, segment: Segment) -> tuple[int, float]:
        """The best of the words that the grammar allows in every place of `segment`."""
        model, frontend = self._model, self._listener.frontend
        # The front end would strip a margin of digital silence, and with it the word's onset.
        hiss = np.random.default_rng(0).normal(0, _HISS * samples.std(dtype=float), len(samples))
        audio = Audio(np.where(samples == 0, hiss, samples), frontend.rate)
        batch = Batch.of([frontend.extract(audio)], [audio], model.encoder)
        evidence = model.classifier.weigh(batch)
        classes = evidence.candidates[0]
        allowed = np.min([self._grammar.between(*place) for place in segment.places], axis=0)
        allowed = allowed[classes]
        posteriors = softmax(evidence.logits[0] + allowed)
        best = int(posteriors.argmax())
        known = model.rejection.confidences(evidence)[0, allowed > -np.inf].sum()
        return int(classes[best]), float(posteriors[best] * known)

    def _summed_up(self, scores: dict[str, float]) -> Transcript:
        """`scores` are of the search's best strings; there is none if the sentence broke off."""
        words = tuple(self._words)
        text = " ".join(word.label for word in words)
        confidence = min(word.confidence for word in words) if words and scores else 0.0
        alternatives = [Alternative(text, confidence)]
        if rivals := [string for string in scores if string not in (text, "")][: self._top - 1]:
            shares = softmax(np.array([scores[string] for string in rivals]))
            shares *= min(confidence, 1 - confidence)
            alternatives += map(Alternative, rivals, shares.tolist())
        accepted = bool(words and scores) and confidence >= self._threshold
        return Transcript(text if accepted else None, confidence, tuple(alternatives), words)


def as_grammar(grammar: Grammar | str | Path | None, model: Model) -> Grammar:
    """What a stream of `model` follows. Streams can share it, so that a file is read once."""
    if model.kind != "audio":
        raise UsageError(f"strings of words need a model of audio, and this is of {model.kind}")
    if grammar is None:
        return Grammar.loop(model.labels)
    if not isinstance(grammar, Grammar):
        return Grammar.read(grammar, model.labels)
    if grammar.labels != model.labels:
        raise UsageError("the grammar was made for the labels of another model")
    return grammar


def transcribe(
    model: Model,
    recording: Audio | Clip | str | Path,
    grammar: Grammar | str | Path | None = None,
    *,
    threshold: float | None = None,
    top: int = 1,
) -> Transcript:
    """All the words of a recording, through a `WordStream`. A file is read block by block."""
    grammar = as_grammar(grammar, model)
    if isinstance(recording, Clip) and recording.start is None and recording.end is None:
        recording = recording.path
    if isinstance(recording, str | Path):
        blocks = stream_audio(recording)
    else:
        blocks = iter([load_as("audio", recording)])
    first = next(blocks)
    stream = WordStream(model, first.rate, grammar, threshold=threshold, top=top)
    for block in chain([first], blocks):
        stream.feed(block)
    stream.finish()
    return stream.transcript
