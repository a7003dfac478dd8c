"""Every count that is shown, against one taken from the raw lines of the log."""

import csv
import json
import random
import re
from collections import Counter
from itertools import combinations, permutations

import pytest
from click.testing import CliRunner

from arena.cli import rank
from arena.core.times import from_ms
from arena.results.state.manifest import Manifest
from tests.ladder.test_admin import admin
from tests.site.visiting import browsing, get
from tests.support.logs import day_file
from tests.support.state import write_manifest

NAMES = ("ann", "bob@1", "bob@2", "cy", "dee", "house-odds")
WINDOW = 12
VOID_ENTRY, VOID_MATCHES = "bob@1", ("m5", "m6", "m398")
POOLS = pytest.mark.parametrize("pool", ["duel", "table"])


def log():
    rng = random.Random(1)
    for number in range(600):
        seats = 2 if number % 2 else 4
        yield {
            "match": f"m{number}",
            "pool": "duel" if seats == 2 else "table",
            "rated": rng.random() > 0.2,
            "started": from_ms(number * 1000),
            "players": rng.sample(NAMES, seats),
            "places": rng.sample(range(1, seats + 1), seats),
        }


LOG = [line | {"place": dict(zip(line["players"], line["places"], strict=True))} for line in log()]
RANKED = [name for name in NAMES if name != VOID_ENTRY]


def kind(line):
    void = VOID_ENTRY in line["players"] or line["match"] in VOID_MATCHES
    return "void" if void else "rated" if line["rated"] else "unrated"


def counted(pool, *names):
    return [m for m in LOG if m["pool"] == pool and kind(m) == "rated" and {*names} <= {*m["players"]}]


def expected(pool):
    """By entry: the matches and wins within the window, and the matches played."""
    recent = {name: {} for name in RANKED}
    for pair in combinations(RANKED, 2):
        for name in pair:
            recent[name] |= {line["match"]: line["place"][name] for line in counted(pool, *pair)[-WINDOW:]}
    return {
        name: (len(places), [*places.values()].count(1), len(counted(pool, name)))
        for name, places in recent.items()
    }


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    day_file(data, 1).write_text("".join(f"{json.dumps(line)}\n" for line in LOG))
    write_manifest(data, Manifest(window=WINDOW))
    admin(data, "void", "cy")
    admin(
        data, "reindex"
    )  # So that the voids below, and the return of cy, meet counts that are made already.
    admin(data, "unvoid", "cy")
    for name in (VOID_ENTRY, *VOID_MATCHES):
        admin(data, "void", name)
    return data


@pytest.fixture(scope="module")
def site(data):
    with browsing(data) as (address, _):
        yield address


def listed(site, query):
    """The ids on all pages of a list of matches, oldest first."""
    ids, before = [], ""
    while before is not None:
        page = get(site, f"/api/matches?{query}&limit=200&before={before}").json
        ids, before = ids + [row["match"] for row in page["matches"]], page["before"]
    return ids[::-1]


@POOLS
def test_the_leaderboard_the_api_and_rank_count_the_window(data, site, pool):
    def figures(rows, name="name"):
        return {row[name]: tuple(int(row[key]) for key in ("matches", "wins", "played")) for row in rows}

    def ranked(*flags):
        return CliRunner().invoke(rank.command, [str(data), "--pool", pool, *flags]).stdout

    wanted = expected(pool)
    assert all(matches < played for matches, _, played in wanted.values())
    assert figures(get(site, f"/api/pools/{pool}").json["standings"]) == wanted
    assert figures(json.loads(ranked("--json"))) == wanted
    assert figures(csv.DictReader(ranked("--csv").splitlines()), "entry") == wanted
    page, table = get(site, f"/pools/{pool}").text, ranked()
    for name, (matches, wins, _) in wanted.items():
        cells = re.search(rf'<bdi>{name}</bdi>.*?wide">(\d+)<.*?wide">(\d+)%', page, re.DOTALL)
        assert int(cells[1]) == matches
        assert int(cells[2]) == pytest.approx(100 * wins / matches, abs=0.5)
        assert re.search(rf"{name} .* {matches} +{wins / matches:.1%}", table)


@POOLS
def test_an_entrys_page_tells_each_kind_of_match_apart(site, pool):
    for name, (matches, wins, played) in expected(pool).items():
        own = [line for line in LOG if line["pool"] == pool and name in line["players"]]
        kinds, won = Counter(map(kind, own)), Counter(kind(m) for m in own if m["place"][name] == 1)
        assert get(site, f"/api/entries/{name}?pool={pool}").json["tallies"] == {
            each: {"matches": kinds[each], "wins": won[each]}
            for each in ("rated", "unrated", "void", "past", "other")
        }
        page = get(site, f"/entries/{name}?pool={pool}").text
        assert f"{wins} of {matches} rated matches" in page
        assert f"{played} rated, {kinds['unrated']} unrated, {kinds['void']} void." in page
        assert listed(site, f"pool={pool}&entry={name}") == [line["match"] for line in own]
        assert len(listed(site, f"pool={pool}&entry={name}&counted=yes")) == played


@POOLS
def test_head_to_head_counts_are_of_the_matches_that_they_link_to(site, pool):
    board = {(m["name"], m["opponent"]): m for m in get(site, f"/api/pools/{pool}").json["head_to_head"]}
    for name, other in permutations(RANKED, 2):
        shared = counted(pool, name, other)
        above = [line["match"] for line in shared if line["place"][name] < line["place"][other]]
        below = [line["match"] for line in shared if line["place"][name] > line["place"][other]]
        assert (board[name, other]["wins"], board[name, other]["losses"]) == (len(above), len(below))
        if name == "ann":
            assert board[name, other] in get(site, f"/api/entries/ann?pool={pool}").json["opponents"]
            query = f"pool={pool}&entry=ann&opponent={other}&counted=yes"
            assert query.replace("&", "&amp;") in get(site, f"/entries/ann?pool={pool}").text
            assert listed(site, f"{query}&outcome=won") == above
            assert listed(site, f"{query}&outcome=lost") == below
