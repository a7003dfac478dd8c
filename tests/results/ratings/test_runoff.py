import numpy as np
import pytest
from msgspec.structs import replace
from rich.console import Console

from arena.core.standing import Surprise, listed
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import PoolTerms, Selection
from arena.results.ratings.table import standings_table
from tests.results.ratings.test_rank import in_turn, ranked, won
from tests.support.simulate import at_random, play, simulate
from tests.support.win_rates import (
    champion_wins,
    duel,
    random_rates,
    round_robin,
    standings,
    stated_and_true,
    true_order,
)


def record(one, other, wins, losses, **fields):
    return won(f"{one} {other}", wins, **fields) + won(f"{other} {one}", losses, **fields)


FARMED = record("solid", "farmer", 550, 450) + record("solid", "weak", 520, 480) + won("farmer weak", 1000)


def listing(results, method=None, **selection):
    return listed(rank(Results(results), Selection(**selection)), method=method)


def by_runoff(results, **selection):
    return [row.name for row in listing(results, "runoff", **selection)]


def by_rating(results):
    return [row.name for row in listing(results)]


def printed(results, method):
    console = Console(width=120)
    with console.capture() as capture:
        console.print(standings_table(listing(results, method)))
    return capture.get()


def test_farming_the_weak_wins_the_rating_and_not_the_runoff():
    assert by_rating(FARMED) == ["farmer", "solid", "weak"]
    assert by_runoff(FARMED) == ["solid", "farmer", "weak"]
    assert ranked(FARMED)["solid"].chance > 0.99


def test_a_bot_that_beats_every_other_narrowly_wins_whatever_its_rival_farms():
    runoff, rating = champion_wins(20, equals=2, weak=3)
    assert runoff >= 0.95
    assert rating == 0


def test_with_enough_matches_the_order_is_that_of_the_definition():
    rng = np.random.default_rng(3)
    rates, tables = random_rates(rng, 7, spread=50, quirks=200), round_robin(7, 1000)
    places = duel(rng, rates, tables)
    wins = np.zeros_like(rates)
    np.add.at(wins, tuple(np.take_along_axis(tables, places.argsort(), axis=1).T), 1)
    rows = standings(tables, places)
    assert sorted(rows, key=lambda entry: rows[entry].runoff) == true_order(wins) != list(rows)


def test_entries_that_never_met_are_compared_through_those_that_they_did():
    results = record("a", "hub", 600, 400) + record("b", "hub", 800, 200) + record("c", "hub", 300, 700)
    assert by_runoff(results) == ["b", "a", "hub", "c"]


def test_one_upset_does_not_outweigh_the_rating():
    results = record("a", "hub", 600, 400) + record("b", "hub", 800, 200) + won("a b")
    assert by_runoff(results)[0] == "b"


def test_a_newcomer_that_has_won_twice_is_not_the_favourite():
    rows = ranked(simulate(np.random.default_rng(0), [0, 50, 100, 250], 2, 2000) + won("new bot0", 2))
    assert rows["new"].rating > rows["bot3"].rating
    assert rows["bot3"].runoff == 1
    assert (rows["new"].runoff, rows["new"].chance) == (None, None)


def test_a_newcomer_displaces_a_narrow_champion_only_by_clearly_beating_the_field():
    assert by_runoff(FARMED + won("new weak", 2))[0] == "solid"
    assert by_runoff(FARMED + won("new weak", 10) + won("new solid", 10) + won("new farmer", 10))[0] == "new"


def test_a_narrow_champion_wins_in_a_large_field_that_ratings_otherwise_describe():
    rng = np.random.default_rng(0)
    rates = random_rates(rng, 60, spread=200, quirks=0)
    rates[0] = 0.56
    tables = round_robin(60, 20)
    tables = np.vstack([tables, tables[tables[:, 0] == 0].repeat(49, axis=0)])
    rows = standings(tables, duel(rng, rates, tables))
    assert rows[0].runoff == 1
    assert list(rows).index(0) > 10


def test_at_a_larger_table_a_pairing_counts_who_finished_above_whom():
    results = won("solid farmer x y", 300) + won("farmer x y solid", 250)
    assert by_rating(results)[0] == "farmer"
    assert by_runoff(results) == ["solid", "farmer", "x", "y"]


def test_the_runoff_keeps_to_the_window_and_the_voids():
    edited = in_turn(won("old new", 300) + won("new old", 100))
    assert (by_runoff(edited, window=100)[0], by_runoff(edited, window=0)[0]) == ("new", "old")
    assert by_runoff(FARMED, voided={"solid"}) == ["farmer", "weak"]


def test_a_pool_may_keep_its_own_window():
    edited = in_turn(won("old new", 300, pool="final") + won("new old", 100, pool="final"))
    assert listing(edited, window=100, pools={"final": PoolTerms(window=0)})[0].name == "old"


def test_deals_that_cancel_luck_make_the_leader_surer_and_deals_that_repeat_it_less_sure():
    def chance(deals):
        results = record("a", "b", 55, 45)
        return ranked([replace(r, deal=deal) for r, deal in zip(results, deals, strict=True)])["a"].chance

    fresh = chance([None] * 100)
    assert fresh == pytest.approx(0.73, abs=0.06)
    assert chance([f"d{n % 55}" for n in range(100)]) > fresh + 0.1
    assert chance([f"d{n // 5}" for n in range(100)]) < fresh - 0.1


def test_equals_share_the_place_and_the_chance():
    rows = ranked(record("a", "b", 50, 50) + record("b", "c", 50, 50) + record("a", "c", 50, 50))
    assert [row.chance for row in rows.values()] == pytest.approx([1 / 3] * 3, abs=0.05)
    assert sorted(row.runoff for row in rows.values()) == [1, 1, 1]


@pytest.mark.slow
@pytest.mark.parametrize(("matches", "spread", "quirks"), [(20, 20, 20), (200, 20, 0)])
def test_stated_chances_come_true_about_as_often(matches, spread, quirks):
    stated, true = stated_and_true(500, 3, spread, quirks, seating=lambda _: round_robin(3, matches))
    for chosen in (stated < 0.2, (stated >= 0.2) & (stated < 0.5), stated >= 0.5):
        assert chosen.sum() > 100
        assert true[chosen].mean() == pytest.approx(stated[chosen].mean(), abs=0.07)


def test_a_few_lucky_matches_among_equals_make_no_clear_favourite():
    rows = ranked(record("a", "b", 13, 7) + record("a", "c", 13, 7) + record("b", "c", 10, 10))
    assert 0.45 < rows["a"].chance < 0.7


def test_a_pool_in_which_few_pairs_have_met_is_put_in_order():
    rng = np.random.default_rng(0)
    elos = rng.normal(0, 150, 300)
    tables = at_random(rng, elos, 3, 10_000)
    rows = standings(tables, play(rng, elos, tables))
    assert sorted(row.runoff for row in rows.values()) == list(range(1, 301))
    assert np.corrcoef([rows[entry].runoff for entry in range(300)], elos)[0, 1] < -0.93
    assert sum(row.chance for row in rows.values()) == pytest.approx(1)
    assert not any(row.surprise for row in rows.values())


def test_a_mispredicted_pairing_is_told_from_each_side():
    rows = ranked(FARMED + record("solid", "other", 500, 500))
    predicted = pytest.approx(
        1 / (1 + 10 ** ((rows["solid"].rating - rows["farmer"].rating) / 400)), abs=0.002
    )
    assert rows["farmer"].surprise == Surprise("solid", 1000, 0.45, predicted)
    assert rows["solid"].surprise.score == 0.55
    assert rows["other"].surprise is None


def test_a_table_says_where_the_rating_is_wrong_and_who_wins_the_runoff():
    text = printed(FARMED, "rating")
    assert "farmer finished above solid in 45% of 1,000 matches, where their ratings predict 64%." in text
    assert "puts solid first" in text
    assert printed(FARMED, "runoff").splitlines()[3].split()[:3] == ["1", "solid", ">99%"]


@pytest.mark.parametrize("others", [0, 100, 1000])
def test_a_runaway_winner_is_listed_first_although_it_is_provisional(others):
    field = record("a", "b", others, others) + record("b", "c", others, others)
    results = field + [result for name in "abc" for result in record("star", name, 54, 6)]
    assert ranked(results)["star"].provisional
    assert by_rating(results)[0] == "star"
