"""Chromium and Firefox as the system has them, each with a microphone that plays a file."""

import os
import shutil
import subprocess
import tempfile
import time
import wave
from base64 import b64decode, b64encode
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakSet

import numpy as np
import pytest

PATIENCE_MS = int(os.environ.get("RECOGNIZER_PATIENCE_MS", 240_000))

# Firefox's own fake microphone only hums, so a stream that plays the file takes its place.
_PLAY_IN_FIREFOX = """if (navigator.mediaDevices) {
  navigator.mediaDevices.getUserMedia = async () => {
    const wav = Uint8Array.from(atob(await microphoneWav()), (x) => x.charCodeAt(0));
    const context = new AudioContext();
    const buffer = await context.decodeAudioData(wav.buffer);
    const source = new AudioBufferSourceNode(context, { buffer, loop: true });
    const { stream } = source.connect(context.createMediaStreamDestination());
    source.start();
    stream.getTracks()[0].stop = () => context.close();
    return stream;
  };
}"""
_CATCH_DOWNLOAD = """() => {
  const [blobs, create] = [new Map(), URL.createObjectURL];
  URL.createObjectURL = (blob) => (blobs.set((blob.url = create(blob)), blob), blob.url);
  window.download = new Promise((resolve) => {
    HTMLAnchorElement.prototype.click = function () {
      const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result) });
      if (this.download) reader.readAsDataURL(blobs.get(this.href));
    };
  });
}"""


class Microphone:
    """Plays its file in a loop, from the start each time that a page opens it."""

    def __init__(self, file):
        self.file = file
        self._plugged = WeakSet()

    def play(self, page, *sounds):
        """Allow the microphone, and play `sounds` in a quiet room. First call it before `goto`."""
        rate = sounds[0].rate
        parts = [np.pad(sound.samples, rate // 2) for sound in sounds]
        samples = np.concatenate([np.zeros(2 * rate), *parts, np.zeros(rate)])
        samples += np.random.default_rng(0).normal(0, 1e-3, len(samples))
        with wave.open(str(self.file), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
        context = page.context
        if context.browser.browser_type.name == "chromium":
            context.grant_permissions(["microphone"])
        elif context not in self._plugged:
            self._plugged.add(context)
            context.expose_function(
                "microphoneWav", lambda: b64encode(self.file.read_bytes()).decode()
            )
            context.add_init_script(_PLAY_IN_FIREFOX)


def _program(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {names[0]} on PATH")
    return program


@contextmanager
def _silent_speaker():
    """The address of a sound server of our own. Without one, Firefox starts no `AudioContext`."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        command = [
            *(_program("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"),
            "--load=module-null-sink",
            f"--load=module-native-protocol-unix socket={socket} auth-anonymous=1",
        ]
        environment = {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
            try:
                while not socket.exists():
                    assert server.poll() is None, "pulseaudio did not start"
                    time.sleep(0.02)
                yield f"unix:{socket}"
            finally:
                server.terminate()


@contextmanager
def launched(playwright, name, microphone):
    if name == "chromium":
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        flags = [
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone.file}",
            "--deny-permission-prompts",
        ]
        yield playwright.chromium.launch(
            executable_path=_program(*names), args=flags, timeout=PATIENCE_MS
        )
        return
    program = _program("firefox-esr", "firefox")
    with _silent_speaker() as speaker:
        yield playwright.firefox.launch(
            channel="moz-firefox",  # the ordinary build, driven by WebDriver BiDi
            executable_path=program,
            env={**os.environ, "PULSE_SERVER": speaker},
            firefox_user_prefs={
                "media.navigator.streams.fake": True,
                "media.navigator.permission.disabled": False,
                "permissions.default.microphone": 2,  # denied
            },
            timeout=PATIENCE_MS,
        )


def downloaded(page, button):
    """The bytes that a click on `button` saves. Firefox tells Playwright of no such download."""
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            button.click()
        return Path(download.value.path()).read_bytes()
    page.evaluate(_CATCH_DOWNLOAD)
    button.click()
    return b64decode(page.evaluate("download").partition("base64,")[2])
