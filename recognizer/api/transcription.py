"""Recognising strings of words as they are said."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.api.handwriting import StrokeStream
from recognizer.api.spotting import chunk_samples
from recognizer.api.strings import alternatives, as_grammar, check_top
from recognizer.corpus.kinds import load_as
from recognizer.decoding.classifier import Evidence, softmax
from recognizer.errors import InputError, UsageError
from recognizer.model import Model
from recognizer.model.extraction import for_each
from recognizer.model.online_decoder import OnlineDecoder, read_chunks
from recognizer.model.segments import Judged, SegmentJudge
from recognizer.results import Transcript, Word
from recognizer.runtime.workers import working
from recognizer.search.beam import Segment
from recognizer.search.grammar import Grammar
from recognizer.search.sentences import SentenceFinder
from recognizer_features.samples import Audio

# A word that is cut out of a string fits less well than the lone words that set the model's own.
_THRESHOLD = 0.5


class WordStream:
    """Feed it audio of `rate` hertz in chunks of any size, and get each word soon after it ends.

    A model of your own frames takes frames, and no `rate`. A word whose confidence is below
    `threshold` is left out. `grammar` is a `Grammar` or a JSGF file; with one, words come only as
    whole sentences. The transcript lists `top` alternatives.
    """

    def __init__(
        self,
        model: Model,
        rate: int | None = None,
        grammar: Grammar | str | Path | None = None,
        *,
        threshold: float | None = None,
        top: int = 1,
    ) -> None:
        check_top(top)
        self._model, self._rate, self._top = model, rate, top
        self._threshold = min(_THRESHOLD, model.threshold) if threshold is None else threshold
        self._grammar = as_grammar(grammar, model)
        self._decoder = OnlineDecoder(
            model.pipeline, model.classifier, self._grammar, rate, top=top
        )
        self._frontend = self._decoder.scorer.frontend
        self._sentences = SentenceFinder[Word](self._grammar, self._frontend.frame_rate)
        self._judge = SegmentJudge(self._decoder, model.rejection)
        self._clear: list[int] = []  # the labels of all words that reached the threshold
        self._words: list[Word] = []  # those that were given out
        self._transcript: Transcript | None = None

    def feed(self, chunk: np.ndarray | Audio) -> list[Word]:
        """Take the next samples, (n,) or (n, 1) floats or integers. Gives the words settled."""
        if self._transcript is not None:
            raise UsageError("the stream is finished; make a new one for more input")
        if self._rate is not None:
            return self._take(self._decoder.push(chunk_samples(chunk, self._rate)))
        if not isinstance(chunk, Audio) and not np.size(chunk):
            return []
        return self._take(self._decoder.push(load_as(self._model.kind, chunk)))

    def finish(self) -> list[Word]:
        """End the recording, and give the words that `feed` has not."""
        if self._transcript is not None:
            return []
        words = self._take(self._decoder.finish())
        words += self._keep(self._judge.finish())
        words += self._release(np.inf)
        self._transcript = self._summed_up()
        return words

    @property
    def transcript(self) -> Transcript:
        if self._transcript is None:
            raise UsageError("finish the stream before asking for its transcript")
        return self._transcript

    def _take(self, settled: Iterator[tuple[Segment | None, int]]) -> list[Word]:
        words = []
        for segment, next_start in settled:
            words += self._keep(self._judge.take(segment, next_start))
            words += self._release(min(next_start, self._judge.held_from))
        return words

    def _keep(self, judged: list[Judged]) -> list[Word]:
        words = []
        for each in judged:
            words += self._release(each.segment.start)
            self._classify(*each)
        return words

    def _release(self, now: float) -> list[Word]:
        words = self._sentences.release(now)
        self._words += words
        return words

    def _classify(self, segment: Segment, evidence: Evidence, confidences: np.ndarray) -> None:
        """Keep `segment` if it is clearly a word that the grammar expects, or else any word."""
        classes = evidence.candidates[0]
        for weights in (self._sentences.expected(segment.start)[classes], np.zeros(len(classes))):
            if weights.max() == -np.inf:
                continue
            shares = softmax(evidence.logits[0] + weights) * confidences[weights > -np.inf].sum()
            confidence = float(shares.max())
            confidence = round(confidence, 5)  # the last bits depend on how the input was cut
            if confidence >= self._threshold:
                label = int(classes[(evidence.logits[0] + weights).argmax()])
                start, end = map(self._frontend.boundary, (segment.start, segment.stop))
                word = Word(self._model.labels[label], start, end, confidence)
                self._sentences.add(word, label, segment.start, segment.stop)
                self._clear.append(label)
                return

    def _summed_up(self) -> Transcript:
        labels, words = self._model.labels, tuple(self._words)
        text = " ".join(labels[label] for label in self._clear)
        accepted = 0 < len(words) == len(self._clear) and self._grammar.allows(self._clear)
        confidence = min(word.confidence for word in words) if accepted else 0.0
        rivals: dict[str, float] = {}
        for score, segments in self._decoder.search.sentences():
            if len(rivals) == self._top - 1:
                break
            said = [segment.label for segment in segments]
            string = " ".join(labels[label] for label in said)
            if string not in (text, "") and self._grammar.allows(said):
                rivals[string] = score
        listed = alternatives(text, confidence, rivals)
        return Transcript(text if accepted else None, confidence, listed, words)


def transcribe(
    model: Model,
    recording: Any,
    grammar: Grammar | str | Path | None = None,
    *,
    threshold: float | None = None,
    top: int = 1,
    right_to_left: bool = False,
) -> Transcript:
    """All the words of one sample, through a `WordStream` or a `StrokeStream`.

    A file of sound is read block by block.
    """
    grammar = as_grammar(grammar, model)
    if model.kind == "ink" or right_to_left:
        options: dict[str, Any] = {"threshold": threshold, "top": top}
        return StrokeStream(model, grammar, right_to_left=right_to_left, **options).read(recording)
    rate, chunks = read_chunks(model.kind, recording)
    stream = WordStream(model, rate, grammar, threshold=threshold, top=top)
    for chunk in chunks:
        stream.feed(chunk)
    stream.finish()
    return stream.transcript


def transcribe_all(
    model: Model, samples: Sequence[Any], grammar: Grammar, jobs: int | None, **choices: Any
) -> Generator[Transcript | InputError, None, None]:
    """Each sample's transcript in turn, or what is wrong with it. `choices` are `transcribe`'s."""
    with working(jobs if len(samples) > 1 else 1) as workers:
        read = partial(transcribe, model, grammar=grammar, **choices)
        yield from for_each(workers, read, samples)
