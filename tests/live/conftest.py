import pytest

from recognizer import train
from tests.live.scenes import GRAMMAR, takes


@pytest.fixture(scope="package")
def model():
    return train(takes().samples, takes().labels, jobs=1)


@pytest.fixture(scope="package")
def files(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    model.save(folder / "words.hmm")
    (folder / "lamp.jsgf").write_text(GRAMMAR)
    return folder
