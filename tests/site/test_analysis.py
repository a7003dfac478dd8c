"""The analysis on an entry's page."""

import threading
from types import SimpleNamespace

import msgspec
import pytest
import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request

from arena.results.index.build import build_index
from arena.results.index.query import Index
from arena.site import analysis, queries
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
    return PublicIndex(Index(log.with_name("index.sqlite")), None, is_live=False)


@pytest.mark.parametrize(("pool", "opponent"), [("table", ""), ("duel", "alice")])
def test_the_site_counts_as_the_command_does(site, data, pool, opponent):
    options = ["--player", "bob@v1", "--pool", pool, *(["--opponent", opponent] if opponent else [])]
    counted, fetched = (
        msgspec.json.decode(invoke("analyze", log, *options, "--json").stdout) for log in (data, site)
    )
    served = get(site, f"/api/entries/bob@v1/analysis?pool={pool}&opponent={opponent}").json
    assert fetched == counted
    assert not opponent or [row["label"] for row in served["by_opponent"]] == ["Alice"]
    for key in ("matches", "wins", "losses", "by_dice", "by_opponent"):
        assert served[key] == counted[key]
    assert "Where the dice go" in get(site, f"/entries/bob@v1?pool={pool}&opponent={opponent}").text


def test_bare_results_have_no_analysis(site):
    assert get(site, "/api/entries/ann/analysis").status == 404
    assert "None of its matches has moves" in get(site, "/entries/ann/analysis").text


async def test_it_reads_the_latest_matches_for_only_so_long(index, monkeypatch):
    monkeypatch.setattr(analysis, "MOST_CPU_SECONDS", -1)
    shown = await analysis.Analyses().of(index, index.entry("ann")[0], None)
    assert shown.analysis.losses.rounds == len(matches("calls too early", 80)[39].rounds)


async def test_the_work_stops_when_the_visitor_leaves(index, monkeypatch):
    leaving, left, taken = trio.Event(), threading.Event(), []

    def analyze(records, *_):
        for record in records:
            taken.append(record)
            trio.from_thread.run_sync(leaving.set, trio_token=token)
            left.wait()

    async def receive():
        await leaving.wait()
        trio.lowlevel.current_trio_token().run_sync_soon(left.set)
        return {"type": "http.disconnect"}

    token = trio.lowlevel.current_trio_token()
    monkeypatch.setattr(analysis, "analyze", analyze)
    site = SimpleNamespace(analyses=analysis.Analyses(), archive=SimpleNamespace(index=index))
    monkeypatch.setattr(queries, "site_of", lambda _: site)
    with pytest.raises(HTTPException):
        await queries.analysis(
            Request({"type": "http", "query_string": b""}, receive),
            SimpleNamespace(totals=index.entry("ann")[0]),
        )
    assert len(taken) == 1


async def test_it_is_made_again_only_after_a_while_and_more_matches(index, log, monkeypatch):
    analyses = analysis.Analyses()
    first = await analyses.of(index, before := index.entry("ann")[0], None)
    append(log, text_of(matches("calls too early", 80)[40:41]))
    build_index(log.with_name("index.sqlite"), [log], pytest.fail)
    assert await analyses.of(index, index.entry("ann")[0], None) is first
    monkeypatch.setattr(analysis, "FRESH_SECONDS", 0)
    assert await analyses.of(index, before, None) is first
    assert (await analyses.of(index, index.entry("ann")[0], None)).analysis.matches == 41


async def test_a_crowd_shares_one_analysis_and_the_rest_are_turned_away(index, monkeypatch):
    monkeypatch.setattr(analysis, "MOST_WAITING", 3)
    analyses, entry, answers = analysis.Analyses(), index.entry("ann")[0], []

    async def visit():
        try:
            answers.append(await analyses.of(index, entry, None))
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
        page.get_by_label("Why it loses dice to bob").click()
        page.wait_for_selector("h2:has-text('Why it loses dice to bob')")
        assert page.inner_text(".habits h3") == "It calls too early"
        page.set_viewport_size({"width": 320, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        page.click(".habits a")
        page.wait_for_selector("#caption:has-text('ann calls')")
        assert page.is_checked("#solver")
        page.click("#forward")
        page.wait_for_url("**#move=*&view=0&solver=on")
        page.reload()
        page.wait_for_selector(".advice")
