"""The analysis on an entry's page."""

import msgspec
import pytest
import trio

from arena.results.index.build import build_index
from arena.results.index.query import Index
from arena.site import analysis
from arena.site.public_index import PublicIndex
from tests.site.visiting import browsing, get
from tests.support.flawed import matches
from tests.support.logs import append, text_of
from tests.tools.helpers import invoke


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(text_of(matches("calls too early", 80)[:40]))
    return tmp_path / "log.jsonl"


@pytest.fixture
def index(log):
    build_index(log.with_name("index.sqlite"), [log], pytest.fail)
    return PublicIndex(Index(log.with_name("index.sqlite")), None, set)


def test_the_site_counts_as_the_command_does(site, data):
    printed = invoke("analyze", data, "--player", "bob@v1", "--pool", "table", "--json").stdout
    counted, served = msgspec.json.decode(printed), get(site, "/api/entries/bob@v1/analysis?pool=table").json
    for key in ("matches", "wins", "losses", "by_dice", "by_opponent"):
        assert served[key] == counted[key]
    assert "Where the dice go" in get(site, "/entries/bob@v1?pool=table").text


def test_bare_results_have_no_analysis(site):
    assert get(site, "/api/entries/ann/analysis").status == 404
    assert "None of its matches has moves" in get(site, "/entries/ann/analysis").text


async def test_it_reads_only_so_many_moves(index, monkeypatch):
    monkeypatch.setattr(analysis, "MOST_MOVES", 300)
    shown = await analysis.Analyses().of(index, index.entry("ann")[0])
    moves = [len(record.steps()) for record in matches("calls too early", 80)[:40]][-shown.analysis.matches :]
    assert sum(moves[1:]) < 300 <= sum(moves)


async def test_it_is_made_again_only_after_a_while_and_more_matches(index, log, monkeypatch):
    analyses = analysis.Analyses()
    first = await analyses.of(index, before := index.entry("ann")[0])
    append(log, text_of(matches("calls too early", 80)[40:41]))
    build_index(log.with_name("index.sqlite"), [log], pytest.fail)
    assert await analyses.of(index, index.entry("ann")[0]) is first
    monkeypatch.setattr(analysis, "FRESH_SECONDS", 0)
    assert await analyses.of(index, before) is first
    assert (await analyses.of(index, index.entry("ann")[0])).analysis.matches == 41


async def test_a_crowd_shares_one_analysis_and_the_rest_are_turned_away(index, monkeypatch):
    monkeypatch.setattr(analysis, "MOST_WAITING", 3)
    analyses, entry, answers = analysis.Analyses(), index.entry("ann")[0], []

    async def visit():
        try:
            answers.append(await analyses.of(index, entry))
        except analysis.Busy:
            answers.append(None)

    async with trio.open_nursery() as visitors:
        for _ in range(6):
            visitors.start_soon(visit)
    assert answers[:2] == [None, None]
    assert len({id(answer) for answer in answers[2:]}) == 1


@pytest.mark.slow
def test_the_page_fetches_its_analysis_and_links_to_the_move(page, log):
    with browsing(log) as (site, _):
        page.goto(f"{site}/entries/ann")
        assert page.inner_text(".habits h3") == "It calls too early"
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        page.click(".habits a")
        page.wait_for_selector("#caption:has-text('ann calls')")
