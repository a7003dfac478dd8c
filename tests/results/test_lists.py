"""Over random logs: every list is in the order of what it shows, and the same wherever it is given."""

import csv
import json
import random
import re
from itertools import pairwise

import msgspec
import pytest
from click.testing import CliRunner

from arena.cli import rank
from arena.core.game.presets import parse_rules
from arena.core.record import Result
from arena.core.standing import leaderboard
from arena.core.times import from_ms
from arena.ladder.config import PoolConfig
from arena.ladder.finals.seeds import Qualifying
from arena.results.index.ranking import rank_logs
from arena.results.state.decisions import Decision
from arena.results.state.manifest import Manifest, PoolManifest, versions_in
from tests.ladder.test_admin import admin
from tests.site.visiting import get
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually, serving
from tests.support.state import database, decide, set_versions, write_manifest

NAMES = ["house-odds", "ann@1", "ann@2", "ann@3", "Bob", "bob@new", "cy@1", "di", "ed", "flo@1"]
GAMES = [(2, "classic"), (3, "common-hand"), (2, "perudo")]
BY = ("entry", "account", "best")


def make_ladder(data, seed):
    """A pool with newcomers, equals, an earlier game, voids, a retirement and versions. Returns a config."""
    rng = random.Random(seed)
    earlier, present = rng.sample(GAMES, 2)
    skill = {name: rng.choice([0, 0, 0.3, 2]) for name in NAMES}
    busy = [name for name in NAMES for _ in range(rng.choice([1, 8, 20]))]
    results = []
    for seats, rules in [earlier] * rng.choice([0, 40]) + [present] * rng.choice([12, 150, 400]):
        while len(set(table := rng.sample(busy, seats))) < seats:
            pass
        table.sort(key=lambda name: rng.gauss(-skill[name], 1))
        results.append((table, rules))
    if present[0] == 2:
        results += [
            (pair, present[1]) for n in ("gus", "hal") for pair in [[n, "di"]] * 20 + [["di", n]] * 12
        ]
    log = [
        Result(
            match=f"m{n}",
            pool="duel",
            started=from_ms(n),
            players=table,
            places=[1, 2, 3][: len(table)],
            rules=parse_rules(rules).options(),
        )
        for n, (table, rules) in enumerate(results)
    ]
    data.mkdir()
    day_file(data, 1).write_bytes(text_of(log))
    window, method = rng.choice([5, 1000]), rng.choice(["rating", "rating", "runoff"])
    pools = {"duel": PoolManifest(present[0], True, parse_rules(present[1]).options(), 1, 1, method=method)}
    write_manifest(
        data, Manifest(window=window, pools=pools, retired=tuple(rng.sample(NAMES[1:], rng.randrange(2))))
    )
    for decision in rng.sample(
        [Decision("void", account="ed"), Decision("void", match="m45")], rng.randrange(3)
    ):
        decide(data, decision)
    if rng.random() < 0.5:
        set_versions(
            data, {name: rng.choice(["duel", "duel", "other", ""]) for name in NAMES if name[-1].isdigit()}
        )
    keys = f'seats = {present[0]}\nrules = "{present[1]}"\nmethod = "{method}"'
    return f"window = {window}\nidle_days = 36500\n[pools.duel]\n{keys}\n[pools.other]"


def run(*args):
    return CliRunner().invoke(rank.command, list(map(str, args)), catch_exceptions=False).stdout


def listing(source, by, *flags):
    return [row for row in json.loads(run(source, "--json", "--by", by, *flags)) if row["apart"] != "retired"]


def places(rows):
    return [(row["name"], int(row["place"] or 0)) for row in rows]


def check_order(rows):
    placed = [row for row in rows if row["place"]]
    assert rows[: len(placed)] == placed
    shown = [row["runoff"] if row["method"] == "runoff" else -round(row["rating"]) for row in placed]
    assert all(one <= other for one, other in pairwise(shown))
    assert [row["place"] for row in placed] == [1 + shown.index(figure) for figure in shown]
    assert not placed or sum(row["chance"] for row in placed) == pytest.approx(1)
    assert all(row["played"] < 30 and row["chance"] is None for row in rows[len(placed) :])


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 12))])
def test_the_table_the_csv_the_seeds_the_marks_and_the_season_have_one_sorted_list(tmp_path, seed):
    make_ladder(data := tmp_path / "data", seed)
    lists = {by: listing(data, by) for by in BY}
    for by, rows in lists.items():
        check_order(rows)
        lines = re.findall(r"^ *(\d+|-)  (\S+)", run(data, "--by", by), re.MULTILINE)
        assert [(name, int(place.replace("-", "0"))) for place, name in lines][: len(rows)] == places(rows)
        cells = csv.DictReader(run(data, "--by", by, "--csv").lstrip("\ufeff").splitlines())
        assert places(row | {"name": row["entry"]} for row in cells)[: len(rows)] == places(rows)
    accounts, standings = lists["account"], rank_logs([data], lambda _: None)
    assert msgspec.to_builtins(leaderboard(standings, "account")) == accounts
    with database(data) as db:
        seeds = Qualifying(versions=versions_in(db)).seeds(PoolConfig(seed_from="duel"), {"duel": standings})
    assert seeds[: len(accounts)] == [row["name"] for row in accounts]
    marks = {
        row["entry"]: int(row["place"] or 0)
        for row in csv.DictReader(admin(data, "marks").splitlines())
        if row["entry"]
    }
    if any(row.submitted for row in standings):
        assert marks.keys() == {row["name"] for row in accounts if row["submitted"]}
    else:
        assert marks == dict(places(accounts))
    admin(data, "close-season")
    assert {by: listing(data, by, "--season", 1) for by in BY} == lists


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 3])
def test_the_site_its_api_the_protocol_and_rank_by_address_have_that_list(tmp_path, seed):
    config = make_ladder(data := tmp_path / "data", seed)
    lists = {by: listing(data, by) for by in BY}

    def check(path, *flags):
        for by, rows in lists.items():
            assert get(server.web, f"/api{path}?by={by}").json["standings"] == rows
            assert listing(server.web, by, *flags) == rows
            cells = re.findall(
                r'class="number place">(.*?)</td>.*?<bdi>(.*?)<',
                get(server.web, f"{path}?by={by}").text,
                re.DOTALL,
            )
            shown = [
                (name, int(re.sub("<.*?>", "", place).replace("\N{EN DASH}", "0"))) for place, name in cells
            ]
            assert shown == [(row["name" if by == "entry" else "account"], row["place"]) for row in rows]

    with serving(tmp_path, config=config, web=True) as server:
        wire = server.connect()
        assert places(eventually(lambda: wire.ask("RANK duel"))) == places(lists["entry"])
        check("/pools/duel")
        check_order(get(server.web, "/api/pools/duel?method=runoff").json["standings"])
        assert listing(server.web, "account", "--window", 3) == listing(data, "account", "--window", 3)
        for row in lists["entry"]:
            entry = get(server.web, f"/api/entries/{row['name']}").json
            assert (entry["standing"], entry["tallies"]["rated"]["matches"]) == (row, row["played"])
        admin(data, "close-season")
        check("/seasons/1", "--season", 1)
        podium = get(server.web, "/api/seasons").json[0]["podiums"]["duel"]
        assert podium == [row for row in lists["account"] if 0 < row["place"] <= 3]
