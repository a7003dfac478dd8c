from collections import Counter
from itertools import combinations

import pytest

from arena.tools.contest.plan import MOST_PROCESSES, Plan, gauntlet, round_robin

CLASS = [f"bot{number}" for number in range(30)]


def plan_of(tables, matches, duplicate=True):
    return Plan(tables=tables, matches=matches, duplicate=duplicate, run="r", shuffle="s", secret="x")


def alone(lineups):
    return [[lineup] for lineup in lineups]


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("slots", [1, 2, 7, 64])
@pytest.mark.parametrize(
    "tables",
    [[[("a", "b")]], alone(round_robin("abcde", 3)), [[("new", bot), ("old", bot)] for bot in CLASS]],
    ids=["duel", "trios", "against"],
)
def test_batches_hold_each_missing_match_once_and_no_deal_twice(tables, slots, in_order):
    plan, done = plan_of(tables, 601), set(range(0, 601, 7))
    batches = list(plan.batches(done, slots, in_order=in_order))
    assert sorted(fixture.number for batch in batches for fixture in batch) == sorted(set(range(601)) - done)
    for batch in batches:
        assert len({fixture.seed for fixture in batch}) == len(batch)
        assert len({name for fixture in batch for name in fixture.players}) <= MOST_PROCESSES


def test_each_deal_puts_each_bot_in_each_seat_in_an_order_of_its_own():
    plan = plan_of([[("a", "b", "c")]], 1800)
    deals = [[plan.fixture(number) for number in plan.numbers(deal)] for deal in range(600)]
    for deal in deals:
        assert len({(fixture.seed, fixture.deal) for fixture in deal}) == 1
        assert all(set(seat) == set("abc") for seat in zip(*(f.players for f in deal), strict=True))
    assert len({deal[0].seed for deal in deals}) == 600
    first = Counter(deal[0].players for deal in deals)
    assert len(first) == 6
    assert min(first.values()) > 70


def test_rivals_get_the_same_dice_seats_and_opponents():
    plan = plan_of([[("new", "x", "y"), ("old", "x", "y")]], 60)
    for deal in range(10):
        fixtures = [plan.fixture(number) for number in plan.numbers(deal)]
        assert len({fixture.seed for fixture in fixtures}) == 1
        seatings = [",".join(fixture.players) for fixture in fixtures]
        assert [seating.replace("new", "old") for seating in seatings[:3]] == seatings[3:]


def test_fresh_deals_share_no_dice_and_still_balance_the_seats():
    fixtures = list(map(plan_of([[("a", "b")]], 100, duplicate=False).fixture, range(100)))
    assert len({fixture.seed for fixture in fixtures}) == 100
    assert {fixture.deal for fixture in fixtures} == {None}
    assert sum(fixture.players[0] == "a" for fixture in fixtures) == 50


@pytest.mark.slow
def test_a_class_of_thirty_starts_fewer_processes_than_it_has_pairs():
    tables = round_robin(CLASS, 2)
    assert sorted(tables) == sorted(combinations(CLASS, 2))
    batches = plan_of(alone(tables), 435 * 100).batches((), 2, in_order=False)
    assert sum(len({name for fixture in batch for name in fixture.players}) for batch in batches) < 435


@pytest.mark.parametrize("seats", [3, 4, 6, 12])
def test_big_tables_are_a_balanced_sample(seats):
    tables = round_robin(CLASS, seats)
    assert 435 <= len(tables) <= 465
    assert all(len(set(table)) == seats for table in tables)
    assert len(set(Counter(name for table in tables for name in table).values())) == 1
    met = Counter(pair for table in tables for pair in combinations(table, 2))
    assert len(met) == 435
    assert max(met.values()) - min(met.values()) <= max(4, max(met.values()) // 5)


def test_a_gauntlet_seats_its_champion_at_every_table():
    assert gauntlet("me", "abc", 3) == [("me", "a", "b"), ("me", "a", "c"), ("me", "b", "c")]
