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
from tests.browsers import PATIENCE_MS
from tests.studio.calls import add, retrained, trained
from tests.studio.voices import said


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
