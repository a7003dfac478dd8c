"""The live table and the home page in Chromium, while connections drop and servers restart."""

import signal
from contextlib import closing

import pytest

from tests.site.cable import Cable
from tests.site.duels import Duel
from tests.support.serving import serving

pytestmark = pytest.mark.slow

CONFIG = "[pools.first]\n[pools.second]\nmove_ms = 600000\npace = 0\n"


def shows(page, part, text):
    page.locator(part, has_text=text).wait_for()


def watch(page, address):
    page.goto(address)
    page.select_option("#speed", "8")


def test_a_match_goes_on_after_a_drop_after_silence_and_after_an_end_that_was_missed(failing_page, ladder):
    page = failing_page
    page.clock.install()
    with closing(Cable(ladder.web)) as cable:
        watch(page, f"{cable.address}/live/dropped")
        duel = Duel(ladder, "dropped")
        duel.play("BID 1 2")
        shows(page, "#caption", "bids one 2")

        cable.cut()
        shows(page, "#notice", "cannot be reached")
        duel.play("BID 2 2")
        cable.site = ladder.web
        shows(page, "#caption", "bids two 2s")
        assert page.locator("#ledger li").count() == 2
        assert page.locator("#notice").is_hidden()

        cable.silent = True
        page.clock.run_for(16_000)
        shows(page, "#notice", "cannot be reached")
        cable.cut()
        duel.play("BID 3 2")
        duel.resign()
        ladder.connect(f"WATCH {duel.match}").until("ERROR")
        page.wait_for_timeout(5000)  # The site keeps an ended match for a few seconds.
        cable.site, cable.silent = ladder.web, False
        shows(page, "#caption", "wins in 1 round. Waiting for the next match")
        page.keyboard.press("ArrowLeft")
        assert page.locator("#ledger li").count() == 4
        assert page.locator(".hand.open").count() == 0
        assert page.locator("#to-replay").get_attribute("href") == f"{cable.address}/matches/{duel.match}"


def test_next_match_leaves_the_only_match_playing_until_there_is_another(page, ladder):
    duel = Duel(ladder, "skipped")
    watch(page, f"{ladder.web}/live/skipped")
    shows(page, "#caption", "Round 1")
    page.get_by_role("button", name="Next match").click()
    shows(page, "#notice", "No other match is running")
    duel.play("BID 1 2")
    shows(page, "#caption", "bids one 2")
    Duel(ladder, "skipped", "cd").play("BID 1 3")
    shows(page, "#caption", "bids one 3")
    assert page.locator("#notice").is_hidden()


def test_live_finds_whichever_pool_plays_and_pages_tell_the_truth_through_a_restart(
    failing_page, browser, tmp_path
):
    page = failing_page
    with (
        closing(Cable(None)) as cable,
        browser.new_page() as home,
        browser.new_page() as single,
    ):
        home.clock.install()
        with serving(tmp_path, config=CONFIG, web=True) as served:
            cable.site = served.web
            watch(page, f"{cable.address}/live")
            shows(page, "#caption", "Waiting for the next match")
            duel = Duel(served, "second")
            duel.play("BID 1 2")
            shows(page, "#caption", "bids one 2")
            assert page.locator("h1").inner_text().endswith("second")
            watch(single, f"{cable.address}/matches/{duel.match}")
            home.goto(cable.address)
            assert home.get_by_text("At the tables").is_visible()

            served.process.send_signal(signal.SIGSTOP)
            try:
                shows(page, "#notice", "The referee is not answering")
                shows(home, "#outage", "The referee is not answering")
            finally:
                served.process.kill()
            cable.cut()
        shows(page, "#notice", "cannot be reached")
        home.clock.run_for(5000)
        shows(home, "#outage", "The site is not answering")
        assert home.get_by_text("Watch live").is_hidden()

        with serving(tmp_path, config=CONFIG, web=True) as served:
            cable.site = served.web
            page.locator("#notice").wait_for(state="hidden")
            shows(page, "#caption", "cut short, and has no result. Waiting for the next match")
            shows(single, "#caption", "cut short, and has no result")
            assert page.locator(".seat, #ledger li").count() == 0
            home.clock.run_for(5000)
            home.get_by_text("At the tables").wait_for()
            assert home.locator("#outage").is_hidden()
            assert single.reload().status == 404
            shows(single, "main", "has no replay")
            Duel(served, "second").play("BID 1 3")
            shows(page, "#caption", "bids one 3")
