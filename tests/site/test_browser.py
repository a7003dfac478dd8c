"""The site in Chromium. Its fixtures fail a test on any console error."""

import re
from collections import Counter

import pytest

from arena.core.game.presets import parse_rules
from arena.results.log.write import encode
from arena.site.replay import scenes_of, write_standalone
from arena.site.templating import link
from tests.site.duels import Duel
from tests.site.samples import HOSTILE, LADDER, MARKUP, VARIANTS
from tests.support.games import longest_record
from tests.support.tools import arena

pytestmark = pytest.mark.slow

TABLE = """() => ({
  caption: document.getElementById("caption").textContent,
  cups: [...document.querySelectorAll(".hand")].map((hand) =>
    [...hand.querySelectorAll(".die")].map((die) => +die.dataset.face).filter(Boolean)),
})"""
EVERY_STEP = f"""(steps) => {{
  document.body.hidden = true;  // Laying out hundreds of scenes that nobody sees would take most of the time.
  const tables = Array.from({{length: steps}}, () => {{
    const table = ({TABLE})();
    document.getElementById("forward").click();
    return table;
  }});
  document.body.hidden = false;
  return tables;
}}"""


def cups_on(page):
    return page.evaluate(TABLE)["cups"]


def caption(page, text):
    page.locator("#caption", has_text=text).wait_for()


def test_a_keyboard_gets_from_the_leaderboard_to_an_entry_and_its_replay(page, site):
    def follow(link):
        with page.expect_navigation():
            link.first.press("Enter")

    page.goto(site)
    follow(page.get_by_role("link", name="duel", exact=True))
    assert page.locator(".board .interval").count() == 4
    assert page.locator(".heat td a").count() == 12
    follow(page.get_by_role("link", name="Alice"))
    played = [record for record in LADDER if record.pool == "duel" and "Alice" in record.players]
    assert (
        f"of {sum(record.rated for record in played)} rated matches" in page.locator(".figures").inner_text()
    )
    assert page.locator(".chart polyline").is_visible()
    follow(page.get_by_role("link", name="All →"))
    page.get_by_label("Opponent").fill("house-odds")
    follow(page.get_by_label("Opponent"))
    follow(page.locator(".matches .id"))
    assert page.url.endswith([record for record in played if "house-odds" in record.players][-1].match)
    caption(page, "Round 1")


@pytest.mark.parametrize("name", VARIANTS)
def test_a_replay_draws_every_move_and_a_seat_sees_only_what_it_saw(page, site, name):
    scenes = list(scenes_of(VARIANTS[name]))
    page.goto(f"{site}/matches/{name}")
    tables = page.evaluate(EVERY_STEP, len(scenes))
    assert page.locator(".winner").is_visible()
    assert [table["caption"] for table in tables] == [scene.text for scene in scenes]
    assert [table["cups"] for table in tables[:-1]] == [list(map(list, scene.cups)) for scene in scenes[:-1]]

    page.keyboard.press("Home")
    page.select_option("#view", "1")
    opening = scenes[:-1][:30]
    for table, scene in zip(page.evaluate(EVERY_STEP, len(opening)), opening, strict=True):
        if scene.type != "show":
            public = scene.shown  # It stays on show while the dice are turned up one by one.
        seen = [
            sorted((Counter(now) | Counter(before)).elements())
            for now, before in zip(scene.shown, public, strict=True)
        ]
        if scene.kind != "common":
            seen[1] = list(scene.cups[1])
        elif scene.looking == 1:
            seen = [list(scene.cups[0])]
        assert table["cups"] == seen


def test_a_link_opens_its_move_and_bluffs_show_only_to_those_who_could_know(page, site):
    scenes = list(scenes_of(VARIANTS["plain"]))
    at, bluff = next((at, s) for at, s in enumerate(scenes) if s.type == "bid" and s.odds < 0.5)
    for view, marks in (("open", 1), (1 - bluff.seat, 0), (bluff.seat, 1), ("closed", 0)):
        page.goto(f"{site}/matches/plain#move={at}&view={view}")
        page.wait_for_function("view => document.getElementById('view').value === view", arg=str(view))
        caption(page, bluff.text)
        assert page.locator(".verdict", has_text="bluff").count() == marks
        assert page.locator("#ledger li:last-child .bluff").count() == marks


def test_the_keys_step_play_and_keep_the_address(own_page, site):
    page = own_page
    scenes = list(scenes_of(VARIANTS["classic"]))
    second_round = [scene.round for scene in scenes].index(2)
    page.clock.install()
    page.goto(f"{site}/matches/classic#move=nonsense&view=99")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    scrub = page.locator("#scrub")
    keys = {"ArrowRight": 1, "Shift+ArrowRight": second_round, "ArrowLeft": second_round - 1}
    for key, position in (keys | {"End": len(scenes) - 1, "Home": 0}).items():
        page.keyboard.press(key)
        assert scrub.input_value() == str(position)
    page.keyboard.press("Space")
    page.clock.run_for(1500)
    assert scrub.input_value() == "1"
    page.keyboard.press("Space")
    page.keyboard.press("v")
    page.clock.run_for(10_000)
    page.wait_for_url(re.compile("#move=1&view=closed$"))
    scrub.fill(str(second_round))
    caption(page, "Round 2")


def test_a_live_match_keeps_its_cups_closed_until_the_reveal_and_the_next_follows(page, ladder):
    page.goto(f"{ladder.web}/live/stage")
    page.select_option("#speed", "8")
    duel = Duel(ladder, "stage")
    duel.play("BID 10 6")
    caption(page, "bids ten 6s")
    assert cups_on(page) == [[], []]
    assert page.locator(".bluff").count() == 0

    page.get_by_role("button", name="Pause").click()
    cups = duel.call()["cups"]
    duel.resign()
    page.locator("#to-replay").wait_for()
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    assert "/".join(",".join(map(str, cup)) for cup in cups_on(page)) == cups
    assert page.locator(".bluff").count() == 1

    page.get_by_role("button", name="Play").click()
    Duel(ladder, "stage", "cd").play("BID 1 2")
    caption(page, "bids one 2")


def test_the_home_page_keeps_itself_current(own_page, ladder):
    page = own_page
    page.clock.install()
    page.goto(ladder.web)
    duel = Duel(ladder, "single")
    running = page.locator(f"aside a[href$='{duel.match}']")
    assert not running.count()
    for _ in range(50):
        with page.expect_response(f"{ladder.web}/"):
            page.clock.run_for(5000)
        page.wait_for_timeout(200)
        if running.count():
            break
    running.click()
    caption(page, "Round 1")
    assert page.url == f"{ladder.web}/matches/{duel.match}"


def assert_still_text(page):
    assert MARKUP in page.locator("main").text_content()
    assert page.locator("img").count() == 0
    assert "\u202e" not in page.locator("main").text_content()


def test_text_from_a_log_stays_text_and_no_page_overflows_a_phone(page, site):
    page.set_viewport_size({"width": 360, "height": 740})
    paths = ["/", "/matches", link("/pools/*", MARKUP), link("/entries/*", MARKUP)]
    for path in [*paths, link("/matches/*", HOSTILE.match), link("/matches", entry=MARKUP)]:
        page.goto(site + path)
        assert_still_text(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_the_standalone_file_plays_with_no_network_and_keeps_text_as_text(page, tmp_path):
    log, file = tmp_path / "log.jsonl", tmp_path / "match.html"
    log.write_bytes(encode(HOSTILE))
    assert arena("replay", log, "--html", file, "--as", 2).returncode == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert [bool(cup) for cup in cups_on(page)] == [False, False, True, False, False]
    tables = page.evaluate(EVERY_STEP, len(list(scenes_of(HOSTILE))))
    assert any(f"({MARKUP})" in table["caption"] for table in tables)
    assert_still_text(page)
    assert requests == [file.as_uri()]
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_the_theme_follows_the_system_until_it_is_chosen(page, site):
    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto(site)
    light = paper()
    page.emulate_media(color_scheme="dark")
    assert paper() != light
    page.get_by_role("button", name="Dark theme").click()
    page.reload()
    assert paper() == light


def test_a_long_match_is_unpacked_and_opens_at_the_move_in_its_address(page, tmp_path):
    record = longest_record(parse_rules("classic,start_dice=2"), 12)
    scenes = list(scenes_of(record))
    write_standalone(tmp_path / "long.html", record, None)
    page.goto(f"{(tmp_path / 'long.html').as_uri()}#move=1500")
    caption(page, scenes[1500].text)
    assert page.input_value("input[type=range]") == "1500"  # Many scenes have the same words.
    page.keyboard.press("End")
    caption(page, scenes[-1].text)
    assert page.input_value("input[type=range]") == str(len(scenes) - 1)


def test_the_solvers_advice_shows_on_request_and_only_for_dice_that_the_viewer_may_know(page, site):
    scenes = list(scenes_of(VARIANTS["classic"]))
    move = next(at for at, scene in enumerate(scenes) if at and scene.solver and scenes[at - 1].solver)
    rows = page.locator("#ledger li")
    page.goto(f"{site}/matches/classic#move={move}")
    caption(page, scenes[move].text)
    assert not page.locator(".advice").count()
    page.get_by_label("Show the solver").press("Space")
    shown = re.findall(r"(\d+)%", rows.last.locator(".advice").inner_text())
    assert [*map(int, shown)][:4] == [each.percent for each in scenes[move].solver][:4]
    assert sum(map(int, shown)) == 100
    assert rows.last.locator(".advice .made").count() == 1
    page.select_option("#view", str(1 - scenes[move].seat))
    assert [row.locator(".advice").count() for row in rows.all()] == [1, 0]

    page.goto(f"{site}/matches/plain")
    caption(page, "Round 1")
    assert page.get_by_label("Show the solver").is_hidden()
