import itertools
import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx
import pytest

from recognizer.corpus import Reading
from recognizer.demo import synthetic_ink, write_ink
from recognizer.recipe import Recipe
from recognizer.runtime.web.server import address, listen, make_server
from recognizer.studio.app import make_app
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace
from tests.studio.calls import add, retrained, trained
from tests.studio.voices import said

PATIENCE_MS = 240_000


class Studio(httpx.Client):
    """A studio in a thread of this process, and a client that has opened its page."""

    def __init__(self, path, port=0, recipe="classic", **reading):
        self.workspace = Workspace(path, Reading(**reading))
        self.trainer = Trainer(self.workspace, Recipe.of(recipe))
        app, listener = make_app(self.workspace, self.trainer), listen(port)
        self.address, self.port = address(listener), listener.getsockname()[1]
        self.server = make_server(app)
        self.thread = threading.Thread(target=self.server.run, args=([listener],))
        self.thread.start()
        super().__init__(
            base_url=f"{self.address}api/", timeout=PATIENCE_MS / 1000, trust_env=False
        )
        self.params = {"corpus": self.get("state").json()["corpus"]}

    def stop(self):
        self.close()
        self.server.should_exit = True
        self.thread.join()
        self.trainer.stop()
        self.workspace.folder.release()


@pytest.fixture
def open_studio():
    """Start a `Studio` on a path: in place of the one that it comes `after`, if that is given."""
    with ExitStack() as stack:

        def open_at(path, after=None, **reading):
            if after:
                after.stop()
            studio = Studio(path, after.port if after else 0, **reading)
            stack.callback(studio.stop)
            return studio

        yield open_at


@pytest.fixture(scope="session")
def _trained_once(tmp_path_factory):
    folder, ink = tmp_path_factory.mktemp("trained"), synthetic_ink(2, 3)
    kept = (i for i, label in enumerate(ink.labels) if label in ("circle", "zigzag"))
    write_ink(ink.subset(kept), folder / "ink.jsonl")
    studio = Studio(folder)
    trained(studio)
    studio.stop()
    return folder


@pytest.fixture
def trained_corpus(_trained_once, tmp_path):
    """Six circles and six zigzags, with the model that a studio trained on them."""
    return shutil.copytree(_trained_once, tmp_path / "trained")


@pytest.fixture(scope="session")
def _spoken_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spoken")
    studio = Studio(folder, recipe="auto")
    for word, take in itertools.product(("asi", "lumi"), range(2)):
        add(studio, said(word, take), word)
    retrained(studio)
    studio.stop()
    return folder


@pytest.fixture
def spoken(_spoken_once, open_studio, tmp_path):
    """A studio with two takes each of the synthetic words "asi" and "lumi", and their model."""
    return open_studio(shutil.copytree(_spoken_once, tmp_path / "ann's $words"), recipe="auto")


@pytest.fixture
def run_studio(tmp_path):
    """Start the real command. Gives its process and its address; its starters are in a folder."""
    program = (
        "import sys, pathlib, recognizer.starters, recognizer.cli;"
        "recognizer.starters.STARTER_FOLDER = pathlib.Path(sys.argv[1]);"
        "recognizer.cli.main(['studio', *sys.argv[2:]])"
    )
    with ExitStack() as stack:

        def run(corpus, *options, port=0, launcher=()):
            arguments = [tmp_path / "starters", corpus, "--port", str(port), *options]
            environment = {**os.environ, "RECOGNIZER_CACHE": str(tmp_path / "cache")}
            process = subprocess.Popen(
                [*launcher, sys.executable, "-c", program, *arguments],
                stdout=subprocess.PIPE,
                text=True,
                env=environment,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process, re.search(r"http://\S+", process.stdout.readline())[0]

        yield run


@pytest.fixture(scope="session")
def microphone_file(tmp_path_factory):
    """What the fake microphone plays, in a loop. It is read anew each time that it is opened."""
    return tmp_path_factory.mktemp("microphone") / "sound.wav"


# Not for longer: while Playwright is open, its event loop keeps other tests from running one.
@pytest.fixture(scope="module")
def browser(microphone_file):
    """Chromium, or Firefox if `RECOGNIZER_BROWSER` says so."""
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    with sync_api.sync_playwright() as playwright:
        if os.environ.get("RECOGNIZER_BROWSER") == "firefox":
            yield playwright.firefox.launch(
                channel="moz-firefox",  # the ordinary build, driven by WebDriver BiDi
                executable_path=shutil.which("firefox-esr") or shutil.which("firefox"),
                firefox_user_prefs={
                    "media.navigator.streams.fake": True,
                    "permissions.default.microphone": 2,  # denied
                },
                timeout=PATIENCE_MS,
            )
            return
        names = "chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path
        program = next(filter(None, map(shutil.which, names)), None)
        if program is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no Chromium on PATH")
        flags = [
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-audio-capture={microphone_file}",
            "--deny-permission-prompts",
        ]
        yield playwright.chromium.launch(executable_path=program, args=flags, timeout=PATIENCE_MS)


@pytest.fixture
def page(browser):
    """A page that fails the test if it breaks its security policy or has a bug of its own."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, has_touch=True)
    context.set_default_timeout(PATIENCE_MS)
    page, errors, addresses = context.new_page(), [], []
    # The messages for users are plain `Error`s.
    page.on("pageerror", lambda error: error.name == "Error" or errors.append(error.stack))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert not errors
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:", address) for address in addresses)
