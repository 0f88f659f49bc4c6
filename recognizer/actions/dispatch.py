"""From detections to their actions."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack

from recognizer.actions.bindings import Binding
from recognizer.actions.commands import Commands
from recognizer.actions.keys import Chord, Keyboard
from recognizer.results import Detection, Onset


class Actions(ExitStack):
    """Acts on each detection without waiting. On leaving, it releases every key.

    `resolve` spells a binding's label as its detections will, or refuses it.
    """

    def __init__(self, bindings: Iterable[Binding], resolve: Callable[[str], str]) -> None:
        super().__init__()
        labelled = [(resolve(binding.label), binding) for binding in bindings]
        self._commands: dict[str, list[Binding]] = defaultdict(list)
        self._chords: dict[str, list[Chord]] = defaultdict(list)
        self._lasting: set[tuple[str, float]] = set()  # the label and start of each onset
        self._runner = Commands()
        self._keyboard: Keyboard | None = None
        with ExitStack() as stack:
            stack.callback(self._runner.close)
            for label, binding in labelled:
                if binding.chord is None:
                    self._commands[label].append(binding)
                    continue
                if not self._keyboard:
                    self._keyboard = Keyboard()
                    stack.callback(self._keyboard.close)  # before the wait for commands
                self._chords[label].append(self._keyboard.chord(binding.chord))
            self.push(stack.pop_all())

    def act_on(self, heard: Detection) -> None:
        sound = heard.label, heard.start
        if sound in self._lasting:
            if not isinstance(heard, Onset):
                self._lasting.remove(sound)
                if self._keyboard:
                    self._keyboard.release(sound)
            return
        chords = self._chords[heard.label]
        if isinstance(heard, Onset):
            self._lasting.add(sound)
            if self._keyboard:
                self._keyboard.hold(sound, sum(chords, ()))
        elif self._keyboard:
            for chord in chords:
                self._keyboard.tap(chord)
        for binding in self._commands[heard.label]:
            self._runner.start(binding, heard)

    def note_sound(self) -> None:
        """Call it for each block of the input. Keys are held only while those keep coming."""
        if self._keyboard:
            self._keyboard.keep_holding()
