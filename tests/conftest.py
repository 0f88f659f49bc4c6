import os
import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from tests.browsers import PATIENCE_MS, Microphone, launched

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and format samples, which the project may not redistribute."""
    folder = os.environ.get("RECOGNIZER_SHARED")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RECOGNIZER_SHARED to the folder of real corpora and format samples")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's feature cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RECOGNIZER_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


def pytest_configure(config):
    config.addinivalue_line("markers", "browsers(*names): the only browsers that run a page test")


def pytest_generate_tests(metafunc):
    if "browser" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("browsers")
        names = marker.args if marker else ("chromium", "firefox")
        metafunc.parametrize("browser", names, indirect=True)


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    return Microphone(tmp_path_factory.mktemp("microphone") / "sound.wav")


# Not for longer: while Playwright is open, its event loop keeps other tests from running one.
@pytest.fixture(scope="module")
def _launch(microphone):
    with ExitStack() as stack:
        from playwright import sync_api

        sync_api.expect.set_options(timeout=PATIENCE_MS)
        playwright = stack.enter_context(sync_api.sync_playwright())
        yield cache(lambda name: stack.enter_context(launched(playwright, name, microphone)))


@pytest.fixture
def browser(request, _launch):
    """Chromium, and then Firefox. The microphone is refused until `microphone.play` is called."""
    return _launch(request.param)


@pytest.fixture
def page(browser):
    """A page that fails the test if it has a bug, breaks its policy or asks another host."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, has_touch=True)
    context.set_default_timeout(PATIENCE_MS)
    page, errors, addresses = context.new_page(), [], []
    # The messages for users are plain `Error`s.
    context.on("weberror", lambda got: got.error.name == "Error" or errors.append(got.error))
    page.on(
        "console", lambda line: re.search("Content.Security", line.text) and errors.append(line)
    )
    context.on("request", lambda request: addresses.append(request.url))
    yield page
    context.close()
    assert not errors
    assert all(re.match(r"(blob:)?(http://127\.0\.0\.1:|file:|null/)|data:", x) for x in addresses)
