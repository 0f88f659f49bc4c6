"""Pressing and holding keys, through pynput."""

import logging
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from typing import Any

from recognizer.errors import InputError, UsageError

logger = logging.getLogger(__name__)

TAP_SECONDS = 0.03  # a game looks at the keys only once a frame
STALL_SECONDS = 2.0

# What keyboards and other programs call the keys that pynput names otherwise.
_ALIASES = {
    "control": "ctrl",
    "super": "cmd",
    "win": "cmd",
    "command": "cmd",
    "option": "alt",
    "return": "enter",
    "escape": "esc",
    "del": "delete",
}

Chord = tuple[Any, ...]  # pynput's keys, in the order of pressing


class Keyboard:
    """Keys go down and up in order, on a thread that neither delays listening nor gets Ctrl+C."""

    def __init__(self) -> None:
        self._pynput, self._controller = _connect()
        self._held: dict[Hashable, Chord] = {}
        self._down: list[Any] = []
        self._fed_at = time.monotonic()
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()

    def chord(self, text: str) -> Chord:
        """From names with + between them, such as `Right`, `ctrl+c` or `ctrl++`."""
        return tuple(self._key(name.strip()) for name in re.split(r"(?<=[^+])\+(?=.)", text))

    def hold(self, holder: Hashable, chord: Chord) -> None:
        self._jobs.put(lambda: self._settle(self._held | {holder: chord}))

    def release(self, holder: Hashable) -> None:
        self._jobs.put(lambda: self._settle({k: v for k, v in self._held.items() if k != holder}))

    def tap(self, chord: Chord) -> None:
        self.hold(holder := object(), chord)
        self._jobs.put(partial(time.sleep, TAP_SECONDS))
        self.release(holder)

    def keep_holding(self) -> None:
        """Say that sound still arrives. If it stalls, the end of a hiss would never be heard."""
        self._fed_at = time.monotonic()

    def close(self) -> None:
        """Release every key."""
        self._jobs.put(partial(self._settle, {}))
        self._jobs.put(None)
        self._worker.join()

    def _key(self, name: str) -> Any:
        if len(name) == 1:
            return self._character(name.lower())
        named = self._pynput.Key.__members__
        plain = _plain(name)
        for known, key in named.items():
            if _plain(known) == _ALIASES.get(plain, plain):
                return key
        raise UsageError(f"there is no key {name!r}; give one character, or {', '.join(named)}")

    def _character(self, character: str) -> Any:
        # On X11, pynput sends a character as a made-up event, which games and terminals ignore and
        # which holds nothing down. A keysym, in Latin-1 the code point, presses the key itself.
        layout = getattr(self._controller, "keyboard_mapping", {})
        _, shifted = layout.get(ord(character), (None, True))
        if ord(character) < 256 and not shifted:
            return self._pynput.KeyCode.from_vk(ord(character))
        return self._pynput.KeyCode.from_char(character)

    def _work(self) -> None:
        while True:
            try:
                job = self._jobs.get(timeout=STALL_SECONDS / 4)
            except Empty:
                if time.monotonic() - self._fed_at > STALL_SECONDS:
                    self._settle({})
                continue
            if job is None:
                return
            job()

    def _settle(self, held: dict[Hashable, Chord]) -> None:
        """A key is down for as long as any chord in `held` has it."""
        wanted = list(dict.fromkeys(key for chord in held.values() for key in chord))
        changes = [(key, False) for key in reversed(self._down) if key not in wanted]
        changes += [(key, True) for key in wanted if key not in self._down]
        self._held, self._down = held, wanted
        for key, down in changes:
            try:
                self._controller.touch(key, down)
            except Exception as error:  # each system's backend has errors of its own
                verb = "pressed" if down else "released"
                logger.warning("a key could not be %s: %s", verb, repr(error))


def _plain(name: str) -> str:
    return re.sub(r"[ _-]", "", name.lower())


def _connect() -> tuple[Any, Any]:
    """pynput's keyboard module, and a controller."""
    if not find_spec("pynput"):
        raise UsageError('key: needs its extra: in your clone, run pip install ".[keys]"')
    try:
        from pynput import keyboard

        controller = keyboard.Controller()
    except Exception as error:  # it connects to the display as it is imported
        cause = str(error).partition("\n")[0]
        if sys.platform == "linux":
            display = os.environ.get("DISPLAY")
            cause = f"the display {display} cannot be opened" if display else "DISPLAY is not set"
        raise InputError(f"key: needs a desktop, and {cause}") from None
    if os.environ.get("WAYLAND_DISPLAY"):
        logger.warning("under Wayland, keys reach only X11 programs; ydotool can reach the others")
    return keyboard, controller
