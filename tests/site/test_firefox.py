"""The main pages, a replay and a live match in Firefox, driven through its own Marionette protocol."""

import json
import socket
import subprocess
from contextlib import closing

import pytest

from arena.site.replay import scenes_of
from tests.site.cable import Cable
from tests.site.duels import Duel
from tests.site.samples import VARIANTS
from tests.support.serving import PATIENCE_S, eventually
from tests.support.tools import need_program

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

RIGHT, END = "\ue014", "\ue010"
PREFERENCES = """
user_pref("marionette.port", 0);
// So that it calls none of its maker's services.
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
"""


class Firefox:
    def __init__(self, file):
        self._file = file
        self._read()  # Its greeting.
        self.ask("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._file.read(1) or b":", b":"))
        return json.loads(self._file.read(int(length)))

    def ask(self, command, **parameters):
        return self._command(f"WebDriver:{command}", **parameters)

    def _command(self, command, **parameters):
        text = json.dumps([0, 0, command, parameters]).encode()
        self._file.write(b"%d:%s" % (len(text), text))
        self._file.flush()
        *_, error, result = self._read()
        assert not error
        return result

    def open(self, url):
        self.ask("Navigate", url=url)

    def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.ask("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def click(self, selector):
        (found,) = self.ask("FindElement", using="css selector", value=selector)["value"].values()
        self.ask("ElementClick", id=found)

    def run(self, script):
        return self.ask("ExecuteScript", script=script, args=[])["value"]

    def resize(self, width, height):
        """Of the page. No window can be as narrow as a phone, but the browser within it can."""
        self._command("Marionette:SetContext", value="chrome")
        self.run(
            f"Object.assign(gBrowser.selectedBrowser.style, {{ width: '{width}px', height: '{height}px' }})"
        )
        self._command("Marionette:SetContext", value="content")
        eventually(lambda: self.run("return innerWidth") == width, "the new width")

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.ask("ExecuteScript", script=script, args=[selector])["value"]

    def shows(self, selector, text):
        eventually(lambda: any(text in each for each in self.texts(selector)), f"{text!r} in {selector}")


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(PREFERENCES, encoding="utf-8")
    argv = [need_program("firefox-esr", "firefox"), "--headless", "--marionette", "--profile", profile]
    argv.append("--remote-allow-system-access")  # For `resize`.
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = int(eventually(lambda: told.exists() and told.read_text(encoding="utf-8")))
            with (
                socket.create_connection(("127.0.0.1", port), 2 * PATIENCE_S) as wire,
                wire.makefile("rwb") as file,
            ):
                yield Firefox(file)
        finally:
            process.terminate()


def test_the_main_pages_and_a_replay(firefox, site):
    for path, selector, text in (
        ("/", ".board", "Alice"),
        ("/pools/duel", ".heat", "Alice"),
        ("/entries/Alice", ".figures", "Bluff rate"),
        ("/matches?pool=duel", ".matches", "Alice"),
    ):
        firefox.open(site + path)
        firefox.shows(selector, text)
    scenes = list(scenes_of(VARIANTS["stacked"]))
    firefox.open(f"{site}/matches/stacked#move=1")
    firefox.shows("#caption", scenes[1].text)
    assert len(firefox.texts(".seat .dice .die")) == 10
    for key, scene in ((RIGHT, scenes[2]), (" ", scenes[3]), (END, scenes[-1])):
        firefox.press(key)
        firefox.shows("#caption", scene.text)


def test_a_live_match_through_a_dropped_connection(firefox, ladder):
    with closing(Cable(ladder.web)) as cable:
        firefox.open(f"{cable.address}/live/firefox")
        duel = Duel(ladder, "firefox")
        duel.play("BID 1 2")
        firefox.shows("#caption", "bids one 2")
        cable.cut()
        firefox.shows("#notice", "cannot be reached")
        duel.call()
        cable.site = ladder.web
        firefox.shows("#caption", "The dice make")
        assert not any("cannot be reached" in text for text in firefox.texts("#notice"))
