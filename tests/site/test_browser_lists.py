"""Leaderboards, entries and the list of matches in Chromium."""

import pytest

from arena.core.game.presets import PRESETS
from arena.core.times import from_ms
from arena.results.state.decisions import Decision
from tests.site.visiting import browsing
from tests.support.games import random_record
from tests.support.logs import day_file, text_of
from tests.support.state import decide

pytestmark = pytest.mark.slow

NAMES = ["ann", "joanna", "bob@v1", "bob@v2", "bobby", "cheat", *(f"team-{n:02}" for n in range(20))]
DUELS = [
    random_record(PRESETS["classic"], [NAMES[n % 26], NAMES[(n + 1) % 26]], n, started=from_ms(n * 60_000))
    for n in range(78)
]
TABLES = [random_record(PRESETS["classic"], NAMES[:4], n, 0.3, pool="table") for n in (100, 101, 102)]


def faults(record, name):
    steps = (step for played in record.rounds for step in played.moves)
    return [s for s in steps if s.action in ("fault", "forfeit") and record.players[s.seat] == name]


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    data = tmp_path_factory.mktemp("lists")
    day_file(data, 1).write_bytes(text_of(DUELS + TABLES))
    decide(data, Decision("void", account="cheat"))
    with browsing(data) as (address, _):
        yield address


def text(page, selector="main"):
    return " ".join(page.locator(selector).inner_text().split())


def test_each_fault_is_tagged_beside_whoever_made_it(page, lists):
    page.goto(f"{lists}/matches?pool=table")
    for record, row in zip(reversed(TABLES), page.locator(".finishers").all(), strict=True):
        tagged = {
            seat.locator("a").inner_text(): "".join(seat.locator(".tag.bad").all_inner_texts()).split()[:1]
            for seat in row.locator("li").all()
        }
        assert tagged == {name: [str(n)] if (n := len(faults(record, name))) else [] for name in NAMES[:4]}
    assert "as by a disconnect" in text(page)


@pytest.mark.parametrize(("path", "field"), [("/matches", "entry"), ("/pools/duel", "q")])
def test_after_back_the_form_is_that_of_the_rows(page, lists, path, field):
    page.goto(lists + path)
    for name in ("ann ", "bobby"):
        page.locator(f"[name={field}]").fill(name)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert name.strip() in text(page, "tbody >> nth=0")
    for typed in ("ann ", ""):
        page.go_back()
        assert page.locator(f"[name={field}]").input_value() == typed


def test_a_filter_that_finds_nothing_says_why_beside_its_form(failing_page, lists):
    page = failing_page
    for query, words in (
        ("outcome=lost", "give an entry"),
        ("entry=ann&opponent=jonna", "No entry called “jonna”"),
        ("entry=bob@v9", "Its account has bob@v"),
        ("entry=ann&opponent=bobby", "No match fits"),
    ):
        page.goto(f"{lists}/matches?{query}")
        assert words in text(page)
        assert page.get_by_role("button", name="Filter").is_visible()


@pytest.mark.parametrize(
    ("search", "found", "missing"),
    [
        ("ann", {"ann", "joanna"}, None),
        ("Ann, bob, cy", {"ann", "bob@v1", "bob@v2"}, "“cy”."),
        ("joan,team-19, cheat,x", {"joanna", "team-19"}, "“cheat” or “x”."),
        ("cy", set(), "“cy”."),
    ],
)
def test_a_list_of_names_finds_just_those_and_names_what_it_missed(page, lists, search, found, missing):
    page.goto(f"{lists}/pools/duel?q={search}")
    assert set(page.locator(".board tbody a").all_inner_texts()) == found
    assert (f"No listed entry matches {missing}" in text(page)) if missing else "No listed" not in text(page)


@pytest.mark.parametrize("path", ["/matches", "/pools/duel"])
def test_the_next_page_is_a_few_tabs_away(page, lists, path):
    page.goto(lists + path)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # Skip to the content.
    reached = []
    for _ in range(10):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.rel"))
    assert "next" in reached


def test_an_entry_points_to_its_faults_in_another_pool_and_a_disconnect_is_explained(page, lists):
    name = next(n for n in NAMES[:4] for r in TABLES if any(s.reason == "disconnect" for s in faults(r, n)))
    total = sum(len(faults(record, name)) for record in TABLES)
    page.goto(f"{lists}/entries/{name}?pool=duel")
    assert f"Faults 0 here, and {total} in table" in text(page, ".figures")
    with page.expect_navigation():
        page.locator(".figures a").click()
    assert "Its connection closed in mid-match" in text(page, "#faults")


def test_a_void_is_explained_wherever_it_shows(page, lists):
    match = next(record.match for record in DUELS if "cheat" in record.players)
    for path in ("/entries/cheat", "/entries/bobby", "/matches?entry=cheat", f"/matches/{match}"):
        page.goto(lists + path)
        assert "host has struck" in text(page), path
        assert ("voided this entry" in text(page)) == (path == "/entries/cheat")
    page.goto(f"{lists}/matches/{DUELS[0].match}")
    assert "host has struck" not in text(page)


def test_a_phone_shows_intervals_dates_and_pools(page, lists):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{lists}/pools/duel")
    assert "±" in text(page, ".board tbody tr >> nth=0")
    page.goto(f"{lists}/matches?entry=ann&pool=duel")
    assert "duel · 1970-01-01 01:17 UTC" in text(page, ".matches tbody tr >> nth=0")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
