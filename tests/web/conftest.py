import pytest

from recognizer import train
from recognizer.demo import synthetic_ink
from tests.live import scenes
from tests.web.commands import run


@pytest.fixture(scope="module", autouse=True)
def kept_runtime(request, private_cache):
    """The runtime is downloaded once for a checkout, and not for each run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECOGNIZER_CACHE", str(request.config.cache.mkdir("runtime")))
        yield


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, corpus in (("words", scenes.takes()), ("gestures", synthetic_ink(1, 3))):
        train(corpus.samples, corpus.labels).save(folder / f"{name}.hmm")
    return folder


@pytest.fixture(scope="module")
def site(models, kept_runtime, tmp_path_factory):
    """In a folder whose name a URL must escape. The page is for `words`."""
    folder = tmp_path_factory.mktemp("host") / "my sité"
    run("export", models / "words.hmm", "--web", folder)
    return folder
