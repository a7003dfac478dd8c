"""The meetings that the standings need: with each house bot, among the house bots, and among the leaders."""

from collections import Counter
from itertools import combinations

import pytest

from arena.core.protocol.names import is_house
from arena.core.standing import Standing
from arena.ladder.matchmaking.queue import leaders_of
from tests.support.club import HOUSE, Club


def among_house(club):
    return [record for record in club.records if all(map(is_house, record.players))]


def club_of_two(pool="pace = 0", matches=60, **options):
    club = Club(pool, **options)
    for name in ("ann", "bob"):
        club.enter(name, f"matches={matches}", tables=4)
    return club


def test_two_entrants_who_could_play_only_each_other_soon_meet_every_house_bot():
    club = club_of_two(matches=30)
    club.run(5)
    for name in ("ann", "bob"):
        assert [len(club.matches_of(name, bot)) for bot in HOUSE] == [1, 1, 1]
    assert len(club.matches_of("ann", "bob")) == 27


@pytest.mark.parametrize(("seats", "first"), [(2, 120), (3, 40)])
def test_house_bots_meet_evenly_then_seldom_and_not_on_an_idle_server(seats, first):
    club = club_of_two(f"seats = {seats}\npace = 0", matches=200)
    club.run(45)
    played = len(club.records)
    assert len(club.matches_of("ann")) == 200
    assert first < len(among_house(club)) < first + 5
    pairs = Counter(pair for r in among_house(club) for pair in combinations(sorted(r.players), 2))
    assert len(pairs) == 3
    assert min(pairs.values()) >= 40
    club.run(600, step=5)
    assert len(club.records) == played


@pytest.mark.parametrize(("pool", "matches"), [("pace = 0", 15), ("rated = false", 60), ("seats = 4", 40)])
def test_house_bots_do_not_meet_for_a_trial_an_unrated_pool_or_a_table_too_large(pool, matches):
    club = club_of_two(pool, matches)
    club.run(10)
    assert len(club.matches_of("ann")) == matches
    assert not among_house(club)


@pytest.mark.parametrize(
    ("pool", "seconds", "times"), [("pace = 0", 4, 2), ("pace = 120", 10, 2), ("seats = 3\npace = 0", 8, 1.2)]
)
def test_the_leaders_of_a_crowd_meet_each_other_more_than_by_chance(pool, seconds, times):
    club = Club(pool, house=())
    names = [f"bot{number}" for number in range(30)]
    for name in names:
        club.enter(name)
    rows = [Standing("duel", name, 1500, 0, 0, 100, 50, runoff=n) for n, name in enumerate(names, 1)]
    club.matchmaker.set_standings({"duel": rows})
    club.run(seconds)

    def meetings(group):
        return sum(len(club.matches_of(*pair)) for pair in combinations(group, 2))

    assert meetings(names[:4]) / 6 > times * meetings(names[4:]) / 325
    assert len(club.matches_of("bot0")) > 0.6 * len(club.matches_of("bot29"))


def test_the_leaders_are_the_best_by_either_method_that_still_play():
    def row(name, rating, runoff, minute=30):
        return Standing(
            "duel", name, rating, 0, 0, 9, 9, last_played=f"2026-01-01T00:{minute}:00.000Z", runoff=runoff
        )

    rows = [row("gone", 2000, 1, minute=10), row("house-reader", 1900, 2), row("Solid", 1400, 3)]
    rows += [row(f"bot{n}", 1800 - n, 4 + n) for n in range(6)] + [row("house-random", 1000, 10)]
    assert leaders_of(rows) == ["bot0", "bot1", "bot2", "bot3", "house-reader", "solid"]
