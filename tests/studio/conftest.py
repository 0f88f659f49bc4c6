import os
import re
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx
import pytest
import uvicorn

from recognizer.corpus import Reading
from recognizer.recipe import Recipe
from recognizer.studio.server import listen, make_app
from recognizer.studio.trainer import Trainer
from recognizer.studio.workspace import Workspace

PATIENCE_MS = 240_000


@pytest.fixture
def open_studio():
    """Serve the corpus at a path from a thread of this process. Gives a client of it."""
    with ExitStack() as stack:

        def open_at(path, **reading):
            workspace = Workspace(path, Reading(**reading))
            app = make_app(workspace, Trainer(workspace, Recipe.of("classic")))
            listener = stack.enter_context(listen(0))
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = "http://{}:{}/api/".format(*listener.getsockname())
            client = httpx.Client(base_url=address, timeout=PATIENCE_MS / 1000, trust_env=False)
            return stack.enter_context(client)

        yield open_at


@pytest.fixture
def run_studio(tmp_path):
    """Start the real command. Gives its process and its address; its starters are in a folder."""
    program = (
        "import sys, pathlib, recognizer.starters, recognizer.cli;"
        "recognizer.starters.STARTER_FOLDER = pathlib.Path(sys.argv[1]);"
        "recognizer.cli.main(['studio', *sys.argv[2:]])"
    )
    with ExitStack() as stack:

        def run(corpus, *options, port=0):
            arguments = [tmp_path / "starters", corpus, "--port", str(port), *options]
            environment = {**os.environ, "RECOGNIZER_CACHE": str(tmp_path / "cache")}
            process = subprocess.Popen(
                [sys.executable, "-c", program, *arguments],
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


@pytest.fixture(scope="session")
def browser(microphone_file):
    from playwright import sync_api

    sync_api.expect.set_options(timeout=PATIENCE_MS)
    with sync_api.sync_playwright() as playwright:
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
