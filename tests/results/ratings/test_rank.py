import math
import random
import subprocess
import sys
from itertools import permutations
from unittest.mock import ANY

import numpy as np
import pytest
from msgspec.structs import replace
from rich.console import Console

from arena.core.game.presets import parse_rules
from arena.core.record import Result
from arena.core.standing import Standing, is_provisional, listed
from arena.core.times import from_ms
from arena.results.ratings.fit import ELO, PRIOR
from arena.results.ratings.rank import rank, standings_of
from arena.results.ratings.results import Game, Results
from arena.results.ratings.selection import PoolTerms, Selection
from arena.results.ratings.table import standings_table
from tests.support.simulate import coverage, simulate
from tests.support.tools import need_module

ELOS = [-200, -50, 0, 30, 120, 300]


def won(order, times=1, **fields):
    players = order.split()
    return [Result(players=players, places=list(range(1, len(players) + 1)), **fields)] * times


def in_turn(results):
    return [replace(result, started=from_ms(number)) for number, result in enumerate(results)]


def ranked(results, **selection):
    return {row.name: row for row in listed(rank(Results(results), Selection(**selection)))}


def margin(row):
    return (row.high - row.low) / 2


def test_three_wins_in_four_are_191_points():
    rows = ranked(won("a b", 750) + won("b a", 250))
    assert rows["a"].rating - rows["b"].rating == pytest.approx(400 * math.log10(3), abs=0.2)
    assert rows["a"].rating + rows["b"].rating == pytest.approx(3000)
    assert margin(rows["a"]) == pytest.approx(1.96 * ELO / math.sqrt(1000 * 3 / 16) / 2, abs=0.1)
    assert (rows["a"].matches, rows["a"].wins, rows["a"].provisional) == (1000, 750, False)


@pytest.mark.parametrize("times", [1, 20, 20_000])
def test_a_clean_sweep_is_finite(times):
    first, second = standings_of(won("a b", times))
    assert 0 < second.low < second.rating < 1500 < first.rating < first.high < 3000


def test_no_matches_give_no_standings():
    assert standings_of([]) == []


def test_the_anchor_is_at_1500_and_has_an_interval_like_any_other():
    rows = ranked(won("a House-Odds", 60) + won("house-odds a", 40))
    assert rows["House-Odds"].rating == 1500
    assert margin(rows["House-Odds"]) == pytest.approx(margin(rows["a"]), abs=0.1)


def test_groups_that_never_met_are_told_apart():
    rows = ranked(won("a b", 9) + won("c d", 5) + won("d e") + won("x house-odds"))
    groups = {name: row.group for name, row in rows.items()}
    assert groups == {"x": 1, "house-odds": 1, "a": 2, "b": 2, "c": 3, "d": 3, "e": 3}
    assert rows["a"] == replace(ranked(won("a b", 9))["a"], group=2, place=ANY, runoff=ANY, chance=ANY)


def test_pools_are_ranked_apart():
    rows = listed(standings_of(won("a b", pool="y") + won("b a", pool="x")))
    assert [(row.pool, row.name) for row in rows] == [("x", "b"), ("x", "a"), ("y", "a"), ("y", "b")]


@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize("tick", [1, 70, 10_000])
def test_shuffling_and_renaming_change_nothing(seats, tick):
    results = simulate(np.random.default_rng(0), ELOS, seats, 600, luck=0.5)
    results = [replace(result, started=from_ms(number // tick)) for number, result in enumerate(results)]
    names = {f"bot{number}": f"new{9 - number}" for number in range(6)}
    changed = [replace(result, players=[names[name] for name in result.players]) for result in results]
    random.Random(0).shuffle(changed)
    expected = {
        names[name]: replace(row, name=names[name], account=names[name])
        for name, row in ranked(results, window=25).items()
    }
    assert ranked(changed, window=25) == expected


def test_letter_case_does_not_split_an_entry():
    results = won("bob x") + won("Bob x") + won("x BOB")
    assert ranked(results) == ranked(results[::-1])
    assert ranked(results)["BOB"].matches == 3


def test_a_tie_is_half_a_win_each():
    ties = [Result(players=["a", "b"], places=[1, 1])] * 20
    rows = ranked(won("a b", 10) + ties)
    assert rows["a"].rating == ranked(won("a b", 20) + won("b a", 10))["a"].rating
    assert (rows["a"].wins, rows["b"].wins) == (10, 0)


def test_seats_that_tie_at_a_table_are_rated_alike():
    rows = ranked([Result(players=list("abcde"), places=[2, 1, 2, 4, 4])] * 5)
    assert rows["b"].rating > rows["a"].rating == rows["c"].rating > rows["d"].rating == rows["e"].rating


def test_the_window_follows_a_bot_that_was_edited():
    row = ranked(in_turn(won("b a", 500) + won("a b", 75) + won("b a", 25)), window=100)["a"]
    assert (row.matches, row.wins, row.played) == (100, 75, 600)
    assert row.rating == ranked(won("a b", 75) + won("b a", 25))["a"].rating


FAIR = (won("a b") + won("b a") + won("a c") + won("c a") + won("b c") + won("c b")) * 50


def test_thousands_of_resignations_gain_no_more_than_one_window():
    few, many = (ranked(in_turn(FAIR + won("a c", times)), window=100)["a"] for times in (100, 5000))
    assert few.rating == many.rating


def test_an_accomplice_gains_nothing_from_many_entries():
    def lead(entries):
        results = (won("a b") + won("b a")) * 50
        for entry in range(entries):
            results += (won(f"b c@{entry}") + won(f"c@{entry} b")) * 50 + won(f"a c@{entry}", 100)
        rows = ranked(in_turn(results), window=100)
        return rows["a"].rating - rows["b"].rating

    assert lead(20) == pytest.approx(lead(1), abs=3)


def test_a_new_version_neither_erases_the_old_nor_is_less_certain():
    games = [won(f"a@{version} house-odds", 60) + won(f"house-odds a@{version}", 40) for version in range(4)]
    results = in_turn([result for version in games for result in version])
    capped, whole = ranked(results, window=100), ranked(results, window=0)
    assert capped.keys() == {"house-odds", "a@0", "a@1", "a@2", "a@3"}
    for name, row in capped.items():
        assert row.matches == whole[name].matches
        assert (row.rating, margin(row)) == pytest.approx((whole[name].rating, margin(whole[name])), abs=1.5)


def test_changing_the_other_seats_does_not_lift_the_cap_at_a_table():
    def lead(fillers):
        results = [result for order in permutations("abc") for result in won(" ".join(order), 20)]
        for filler in range(fillers):
            results += (won(f"a c x{filler}") + won(f"x{filler} a c")) * 50
        rows = ranked(in_turn(results), window=100)
        return rows["a"].rating - rows["c"].rating

    assert lead(20) <= lead(1)


def test_a_table_still_counts_for_a_newcomer_after_the_others_have_played_on():
    rows = ranked(in_turn(won("new a b c", 10) + won("a b c d", 500)), window=100)
    assert (rows["new"].matches, rows["new"].wins, rows["new"].group) == (10, 10, rows["a"].group)
    assert rows["new"].rating > rows["a"].rating


def test_a_voided_account_leaves_no_trace():
    assert ranked(FAIR + won("a Cheat@v2", 500) + won("a b c cheat"), voided={"cheat"}) == ranked(FAIR)


def test_a_rating_is_of_one_game_which_by_default_is_the_latest():
    classic, hand = (parse_rules(name).options() for name in ("classic", "common-hand"))
    results = in_turn(won("a b", 50, rules=classic) + won("a b", 5, rules=hand) + won("c b a", 9, rules=hand))
    rows = ranked(results[::-1])
    assert [(name, row.matches, row.left_out) for name, row in rows.items()] == [(n, 9, 55) for n in "cba"]
    assert ranked(results, until=52)["a"].matches == 2
    row = ranked(results + won("a b"), pools={"default": PoolTerms(game=Game(2, "classic"))})["a"]
    assert (row.matches, row.left_out) == (51, 14)


def test_rules_are_the_same_however_they_are_spelt():
    results = won("a b", rules=parse_rules("classic").options()) + won("a b", rules={"dice": 5, "later": 1})
    assert ranked(in_turn(results))["a"].matches == 2


def test_since_is_inclusive_and_until_is_not():
    results = in_turn(won("a b", 10)) + won("a b")
    assert ranked(results, since=2, until=5)["a"].matches == 3
    assert ranked(results, until=5)["a"].last_played == "1970-01-01T00:00:00.004Z"
    assert [ranked(results, **period)["a"].matches for period in ({}, {"until": 99}, {"since": 0})] == [
        11,
        10,
        10,
    ]


def test_unrated_matches_count_only_when_asked():
    assert not ranked(won("a b", rated=False))
    assert ranked(won("a b", rated=False), unrated=True)


@pytest.mark.parametrize(
    ("played", "width", "expected"), [(29, 1, True), (30, 50, False), (999, 51, True), (1000, 400, False)]
)
def test_an_entry_settles_by_precision_or_by_a_thousand_matches(played, width, expected):
    assert is_provisional(played, width) == expected


def test_deals_that_cancel_luck_narrow_the_interval():
    results = [
        result for deal in range(100) for order in ("a b", "b a") for result in won(order, deal=str(deal))
    ]
    unpaired = [replace(result, deal=None) for result in results]
    assert 0 < margin(ranked(results)["a"]) < margin(ranked(unpaired)["a"]) / 4


@pytest.mark.parametrize(
    ("seats", "options"), [(2, {}), (4, {}), (2, {"luck": 0.8}), (4, {"window": 40})], ids=str
)
@pytest.mark.slow
def test_intervals_cover_the_truth_19_times_in_20(seats, options):
    assert 0.93 <= coverage(120, 8, seats, 240, **options) <= 0.97


@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.slow
def test_the_fit_agrees_with_choix(seats):
    choix = need_module("choix")
    results = simulate(np.random.default_rng(0), ELOS, seats, 150)
    orders = [[int(name[3:]) for _, name in sorted(zip(r.places, r.players, strict=True))] for r in results]
    expected = (choix.opt_pairwise if seats == 2 else choix.opt_rankings)(6, orders, alpha=PRIOR / 2)
    rows = ranked(results)
    assert [rows[f"bot{entry}"].rating for entry in range(6)] == pytest.approx(1500 + ELO * expected, abs=0.1)


def test_a_table_sets_apart_those_with_no_place_and_shows_names_as_text():
    rows = [
        Standing("duel", "[red]new\x1b", 1900, 1500, 2300, 2, 2, True, group=2, apart="few matches"),
        Standing("duel", "old", 1500, 1490, 1510, 2000, 900),
    ]
    console = Console(width=100)
    with console.capture() as capture:
        console.print(standings_table(listed(rows)))
    parts = "1  old", "No place yet, with too few matches", "-  [red]new\\x1b", "1900?", "not comparable"
    assert list(parts) == sorted(parts, key=capture.get().index)


def test_a_narrow_table_folds_long_names_and_keeps_its_columns():
    rows = [Standing("duel", name, 1500, 1490, 1510, 2000, 900) for name in ("骰子", "abcdefghijklmn")]
    rows = [replace(row, place=place) for place, row in enumerate(rows, 1)]
    console = Console(width=48, color_system=None)
    with console.capture() as capture:
        console.print(standings_table(rows))
    assert capture.get().splitlines()[3:] == [
        "1  骰子       1500  1490 to 1510    2,000  45.0%",
        "2  abcdefg    1500  1490 to 1510    2,000  45.0%",
        "   hijklmn",
    ]
    with console.capture() as capture:
        console.print(standings_table(rows), width=30)
    assert capture.get().count("2,000  45.0%") == 2


def test_standings_can_be_read_without_numpy():
    code = "import sys, arena.core.standing; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_entry_that_is_barely_known_widens_nobody_elses_interval():
    def margins(results):
        return {row.name: (row.high - row.low) / 2 for row in standings_of(results)}

    field = simulate(np.random.default_rng(1), [1450, 1500, 1550, 1600], 2, 2000)
    hopeless = [Result(players=["bot0", "hopeless"], places=[1, 2])] * 100
    newcomer = [Result(players=["bot1", "newcomer"], places=[2, 1])]
    alone, joined = margins(field), margins(field + hopeless + newcomer)
    assert {name: joined[name] for name in alone} == pytest.approx(alone, abs=0.5)
    assert min(joined["hopeless"], joined["newcomer"]) > 300


@pytest.mark.parametrize(("newcomers", "matches"), [(8, 2), (8, 10), (60, 2), (3, 1)])
def test_newcomers_who_outnumber_the_settled_widen_none_of_their_intervals(newcomers, matches):
    field = simulate(np.random.default_rng(1), [1450, 1500, 1550], 2, 200)
    arrivals = [
        Result(players=[f"new{entry}", f"bot{(entry + match) % 3}"], places=[1 + match % 2, 2 - match % 2])
        for entry in range(newcomers)
        for match in range(matches)
    ]
    alone, joined = ranked(field), ranked(field + arrivals)
    assert max(margin(joined[name]) / margin(row) for name, row in alone.items()) < 1.02


def test_a_small_pool_is_ranked_without_scipy():
    code = (
        "import sys; from arena.results.ratings.rank import Result, standings_of;"
        "standings_of([Result(players=['a', 'b'], places=[1, 2])]); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
