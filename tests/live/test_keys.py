"""`key:`, as a window on a virtual X display sees it."""

import gc
import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from queue import Queue
from types import SimpleNamespace

import pytest

from recognizer import train
from recognizer.actions import keys
from recognizer.actions.bindings import parse_binding
from recognizer.actions.dispatch import Actions
from recognizer.results import Onset
from tests.live.scenes import LAMP, OFF, ON, SLACK, heard, pcm, scene, takes
from tests.live.test_sounds import mixed_scene, taught

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("Xvfb"), reason="it needs Xvfb"
)

LISTEN = ("listen", "words.hmm", "-", *SLACK)
# Each word stands for the onset of a sound that never ends.
ENDLESS = (
    "from recognizer.api import spotting; from recognizer.results import Onset;"
    "from recognizer.actions import keys; spotting.Detection = Onset; keys.STALL_SECONDS = 1e3;"
)


class Window:
    """It has the focus. Like a game or a terminal, it ignores events that a client made up."""

    def __init__(self, name):
        from Xlib import XK, X, display

        self.display, self._signs = display.Display(name), {X.KeyPress: "+", X.KeyRelease: "-"}
        self._names = {code: name[3:] for name, code in vars(XK).items() if name[:3] == "XK_"}
        mask = X.KeyPressMask | X.KeyReleaseMask
        window = self.display.screen().root.create_window(0, 0, 9, 9, 0, 0, event_mask=mask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self.display.change_keyboard_control(auto_repeat_mode=X.AutoRepeatModeOff)
        self.display.sync()

    def keys(self, least=0):
        """The presses and releases so far. It waits until there are at `least` so many."""
        seen = []
        while True:
            self.display.sync()
            while self.display.pending_events():
                event = self.display.next_event()
                if event.type in self._signs and not event.send_event:
                    name = self._names[self.display.keycode_to_keysym(event.detail, 0)]
                    seen.append(self._signs[event.type] + name)
            if len(seen) >= least or not select.select([self.display], [], [], 60)[0]:
                return " ".join(seen)


@pytest.fixture(scope="module", autouse=True)
def screen():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"]
    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(server.terminate)
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("DISPLAY", name := f":{int(server.stdout.readline())}")
        patch.delenv("WAYLAND_DISPLAY", raising=False)
        yield name
        gc.collect()  # a controller complains if it outlives its display


@pytest.fixture
def window(screen):
    window = Window(screen)
    yield window
    window.display.close()


def acting(*bindings):
    return Actions(map(parse_binding, bindings), str)


def test_words_press_their_keys(run, window, monkeypatch):
    blocks = []
    monkeypatch.setattr(Actions, "note_sound", lambda _: blocks.append(None))
    on = ("--on", f"{ON}=key:Right", "--on", f"{OFF}=key:Control+C")
    run(*LISTEN, *on, piped=pcm(scene(ON, 0.5, LAMP, 0.5, OFF)))
    assert window.keys() == "+Right -Right +Control_L +c -c -Control_L"
    assert blocks


@pytest.mark.parametrize(
    ("name", "key"), [("PageDown", "Page_Down"), ("Return", "Return"), ("7", "7"), ("=", "equal")]
)
def test_keys_go_by_their_usual_names(window, name, key):
    with acting(f"a=key:{name}") as actions:
        actions.act_on(heard("a"))
    assert window.keys() == f"+{key} -{key}"


def test_a_key_is_held_from_the_onset_to_the_end(window, monkeypatch):
    monkeypatch.setattr(keys, "STALL_SECONDS", 1e3)
    with acting("hiss=key:shift+w", "pop=key:shift+space") as actions:
        actions.act_on(heard("hiss", 1, Onset))
        actions.act_on(heard("pop", 2))
        assert window.keys(4) == "+Shift_L +w +space -space"
        actions.act_on(heard("hiss", 1))
        assert window.keys(2) == "-w -Shift_L"
    assert not window.keys()


def test_a_hiss_holds_a_key_beside_a_grammar(run, window, tmp_path):
    samples, names = taught("hiss", "pop")
    model = train([*takes().samples, *samples], [*takes().labels, *names], jobs=1)
    model.save(path := tmp_path / "mixed.hmm")
    on = ("--grammar", "lamp.jsgf", "--on", "hiss=key:w", "--on", "pop=key:space")
    run("listen", path, "-", *on, piped=pcm(mixed_scene(1.0, ("hiss", 2.0), 1.0, "pop", 1.0)))
    assert window.keys() == "+w -w +space -space"


def test_a_key_is_held_only_while_sound_arrives(window, monkeypatch):
    clock, looks = [0.0], Queue()
    stopped = SimpleNamespace(monotonic=lambda: looks.put(None) or clock[0])
    monkeypatch.setattr(keys, "time", stopped)
    monkeypatch.setattr(keys, "STALL_SECONDS", 0.05)
    with acting("hiss=key:w") as actions:
        clock[0] = 10.0
        actions.note_sound()
        actions.act_on(heard("hiss", 1, Onset))
        for _ in range(looks.qsize() + 3):
            looks.get(timeout=60)
        assert window.keys(1) == "+w"
        clock[0] = 20.0
        assert window.keys(1) == "-w"
        actions.act_on(heard("hiss", 1))
    assert not window.keys()


def test_a_key_is_released_on_an_error(window):
    with pytest.raises(OSError, match="unplugged"), acting("hiss=key:w") as actions:
        actions.act_on(heard("hiss", 1, Onset))
        raise OSError("unplugged")
    assert window.keys() == "+w -w"


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP", "the end of the input"])
def test_a_key_is_released_when_listening_stops(start, window, ending):
    process = start("-", "--on", f"{ON}=key:w", prelude=ENDLESS)
    process.stdin.write(pcm(scene(ON, 1.0)))
    assert window.keys(1) == "+w"
    if ending.startswith("SIG"):
        process.send_signal(getattr(signal, ending))
    else:
        process.stdin.close()
    assert (process.wait(), process.stderr.read(), window.keys()) == (0, b"", "-w")


def test_a_key_that_fails_is_reported_and_the_rest_go_on(window, monkeypatch, caplog):
    from pynput.keyboard import Controller, Key

    def press(self, key, press=Controller.press):
        return press(self, None if key is Key.up else key)

    monkeypatch.setattr(Controller, "press", press)
    with acting("a=key:Up", "b=key:Down") as actions:
        actions.act_on(heard("a"))
        actions.act_on(heard("b"))
    assert "a key could not be pressed" in caplog.text
    assert window.keys().endswith("+Down -Down")


@pytest.mark.parametrize("chord", ["Rihgt", "", "ctrl+"])
def test_an_unknown_key_lists_the_known_ones(run, chord):
    assert "page_down" in run(*LISTEN, "--on", f"{ON}=key:{chord}", status=2).err


def test_it_says_what_is_missing(run, start, monkeypatch):
    bare = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    _, err = start("-", "--on", f"{ON}=key:w", env=bare).communicate()
    assert err == b"error: key: needs a desktop, and DISPLAY is not set\n"
    monkeypatch.setitem(sys.modules, "pynput", None)
    assert '".[keys]"' in run(*LISTEN, "--on", f"{ON}=key:w", status=2).err
