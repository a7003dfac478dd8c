from contextlib import contextmanager

import pytest

from tests.site.samples import ALL
from tests.site.visiting import browsing, get
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually, serving
from tests.support.state import accounts_of
from tests.support.tools import need_module, need_program

_POOLS = ("duel", "shared", "first", "second", "stage", "single", "dropped", "skipped", "firefox")
LADDER_CONFIG = "".join(f"[pools.{name}]\nmove_ms = 600000\npace = 0\n" for name in _POOLS)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    day_file(data, 1).write_bytes(text_of(ALL))
    with accounts_of(data) as accounts:
        accounts.set_secret("private", "private")
    (data / "matches" / "notes.txt").write_text("private", encoding="utf-8")
    return data


@pytest.fixture(scope="session")
def site(data):
    """The address of `arena web` on the samples."""
    with browsing(data) as (address, _):
        yield address


@pytest.fixture(scope="session")
def ladder(tmp_path_factory):
    """`arena serve` with its site. Each test plays in a pool of its own."""
    with serving(tmp_path_factory.mktemp("ladder"), config=LADDER_CONFIG, web=True) as served:
        eventually(lambda: get(served.web, "/healthz").status == 200)
        yield served


@pytest.fixture(scope="module")
def browser():
    chromium = need_program("chromium", "chromium-browser", "google-chrome")
    with need_module("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def shared_page(browser):
    return browser.new_page(reduced_motion="reduce")


@pytest.fixture
def page(shared_page):
    shared_page.set_viewport_size({"width": 1024, "height": 640})
    shared_page.emulate_media(color_scheme="light")
    with _no_errors(shared_page):
        yield shared_page


@pytest.fixture
def own_page(browser):
    """Slow to open, so only for tests that change the browser's clock."""
    with browser.new_page(reduced_motion="reduce") as page, _no_errors(page):
        yield page


@pytest.fixture
def failing_page(browser):
    """For tests in which requests are meant to fail."""
    with (
        browser.new_page(reduced_motion="reduce") as page,
        _no_errors(page, ("Failed to load resource", "WebSocket connection to")),
    ):
        yield page


@contextmanager
def _no_errors(page, expected=None):
    """A breach of the content security policy is a console error too."""
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield
    assert not [error for error in errors if not (expected and error.startswith(expected))]
