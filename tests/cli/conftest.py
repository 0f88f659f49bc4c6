import shlex

import pytest

from recognizer.cli import main


@pytest.fixture
def run(files, capsys, monkeypatch):
    """Runs a command line in the test module's `files`, and checks its exit status."""
    monkeypatch.chdir(files)

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stop:
            main([*shlex.split(line), *map(str, more)])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run
