"""Picking a grammar's sentences out of a stream of words, without dropping a word to make one."""

from typing import Generic, TypeVar

import numpy as np

from recognizer.search.grammar import NO_WORDS, Grammar, Parses

T = TypeVar("T")

# In seconds.
_PAUSE = 0.5  # after a whole sentence, so that it is not the start of something else
_FRESH_START = 1.5  # after words that are no sentence, so that what follows is not their end
_ABANDONED = 10.0


class SentenceFinder(Generic[T]):
    """Holds words back until they finish a sentence and a pause follows.

    A word that does not fit spoils those that are held, and all that follow it closely. Times are
    in frames, at `frame_rate` a second.
    """

    def __init__(self, grammar: Grammar, frame_rate: float) -> None:
        self._grammar, self._frame_rate = grammar, frame_rate
        self._parses = NO_WORDS
        self._held: list[T] = []
        self._stop = 0  # of the last word

    @property
    def pending(self) -> bool:
        """Whether it holds a whole sentence, which a pause will release."""
        return bool(self._held) and self._grammar.is_whole(self._parses)

    def expected(self, start: int) -> np.ndarray:
        """(labels,) the log weight of each label as a word that begins at `start`."""
        return np.max([self._grammar.following(each) for each in self._openings(start)], axis=0)

    def add(self, word: T, label: int, start: int, stop: int) -> None:
        """Take the next word. Call `release` with its `start` first."""
        for opening in self._openings(start):
            if opening is not self._parses:
                self._held = []
            parses = self._grammar.after(opening, label)
            if parses:
                break
        self._parses, self._stop = parses, stop
        self._held = [*self._held, word] if parses else []

    def release(self, now: float) -> list[T]:
        """The words to give out, knowing that no other begins before `now`."""
        paused = self._grammar.is_loop or now - self._stop >= _PAUSE * self._frame_rate
        if not (self._held and paused and self._grammar.is_whole(self._parses)):
            return []
        words, self._held = self._held, []
        return words

    def _openings(self, start: int) -> list[Parses]:
        """The parses that a word at `start` may go on from: the present ones if it can."""
        gap = (start - self._stop) / self._frame_rate
        whole = self._grammar.is_whole(self._parses)
        if gap >= _ABANDONED and not whole:
            return [NO_WORDS]
        if gap >= (_PAUSE if whole else _FRESH_START):
            return [self._parses, NO_WORDS]
        return [self._parses]
