import io
import subprocess
import sys
from contextlib import ExitStack

import pytest

from recognizer import train
from recognizer.cli import main
from tests.live.scenes import GRAMMAR, SLACK, takes


@pytest.fixture(scope="package")
def model():
    return train(takes().samples, takes().labels, jobs=1)


@pytest.fixture(scope="package")
def files(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    model.save(folder / "words.hmm")
    (folder / "lamp.jsgf").write_text(GRAMMAR)
    return folder


@pytest.fixture
def run(files, capsys, monkeypatch):
    """Runs a command in this process, with bytes on its standard input."""
    monkeypatch.chdir(files)

    def run(*arguments, piped=b"", status=0):
        pipe = io.BytesIO(piped) if isinstance(piped, bytes) else piped
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def start(files):
    """Starts `listen` as a process, which says at its end which heavy libraries it loaded."""
    program = (
        "import atexit, signal, sys; from recognizer.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "heavy = {'numba', 'scipy', 'librosa', 'sklearn', 'matplotlib'};"
        "atexit.register(lambda: sys.stderr.writelines(heavy & set(sys.modules))); main()"
    )
    with ExitStack() as stack:

        def start(*arguments, prelude="", **options):
            command = [sys.executable, "-c", prelude + program, "listen", files / "words.hmm"]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = subprocess.Popen([*command, *SLACK, *arguments], bufsize=0, **pipes | options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start
