"""Ctrl+C, SIGTERM and SIGHUP as the end of the input, so that what was heard is answered."""

import signal
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Self, TypeVar

T = TypeVar("T")

# A terminal that is closed sends SIGHUP, which would otherwise leave a held key down.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Stopping(ExitStack):
    """A signal interrupts only the wait for input. A second one interrupts anything."""

    def __enter__(self) -> Self:
        self._asked = self._waiting = False
        for number in _SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as in a shell's background job
                self.callback(signal.signal, number, signal.signal(number, self._ask))
        return self

    def until_asked(self, items: Iterator[T]) -> Generator[T, None, None]:
        while True:
            try:
                self._waiting = True
                item = None if self._asked else next(items, None)
                self._waiting = False
            except BaseException:  # a decoder may give the interruption as an error of its own
                self._waiting = False
                if not self._asked:
                    raise
                return
            if item is None:
                return
            yield item

    def _ask(self, *_: object) -> None:
        again, self._asked = self._asked, True
        if again or self._waiting:
            raise KeyboardInterrupt
