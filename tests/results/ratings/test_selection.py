"""Who has a place, and which entry an account stands on."""

import pytest
from msgspec.structs import replace

from arena.core.standing import listed
from arena.core.times import from_ms
from arena.results.ratings.rank import rank, standings_of
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection
from tests.results.ratings.test_rank import in_turn, won
from tests.results.ratings.test_runoff import record
from tests.support.copies import luck_of_copies

HOUR_MS = 3_600_000


def places(results, by="entry", **selection):
    return [(row.name, row.place) for row in listed(rank(Results(results), Selection(**selection)), by)]


def test_two_lucky_wins_have_no_place_and_thirty_have():
    field = record("top", "low", 900, 100)
    assert places(field + won("new top", 2)) == [("top", 1), ("low", 2), ("new", 0)]
    assert places(field + won("new top", 30)) == [("new", 1), ("top", 2), ("low", 3)]


def test_a_place_does_not_change_because_others_play_more():
    results = record("star", "a", 28, 12) + record("a", "b", 20, 20)
    assert places(results)[0] == places(results + record("a", "b", 900, 900))[0] == ("star", 1)


def test_everybody_has_a_place_in_a_short_round_robin_or_a_local_run():
    assert places(won("a b") + won("b c") + won("a c")) == [("a", 1), ("b", 2), ("c", 3)]
    assert all(row.place for row in listed(standings_of(won("a hub") + won("b hub") + won("hub c"))))


def test_equal_results_share_a_place():
    results = [result for name in "abc" for result in record(name, "hub", 30, 20)]
    assert places(results) == [("a", 1), ("b", 1), ("c", 1), ("hub", 4)]


VERSIONS = in_turn(
    record("ann@1", "house-odds", 40, 10)
    + record("ann@2", "house-odds", 25, 25)
    + record("bob@1", "house-odds", 30, 20)
)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("default", "", [("ann@1", 1), ("bob@1", 2)]),
        ("", "default", [("bob@1", 1), ("ann@2", 2)]),
        ("another", "", [("bob@1", 1)]),
        ("", "", [("bob@1", 1)]),
    ],
)
def test_an_account_stands_only_on_the_version_that_it_has_playing_there(first, second, expected):
    assert (
        places(VERSIONS, "account", versions={"ann@1": first, "ann@2": second, "bob@1": "default"})
        == expected
    )


def test_a_new_version_does_not_stand_on_the_results_of_an_old_or_a_connected_entry():
    assert places(VERSIONS, "account", versions={"ann@1": "", "ann@3": "default"}) == [("bob@1", 1)]


def test_a_connected_account_stands_on_its_newest_entry_that_still_plays():
    assert dict(places(VERSIONS, "account")).keys() == {"ann@2", "bob@1"}
    went_back = VERSIONS + won("ann@1 bob@1", started=from_ms(HOUR_MS))
    assert dict(places(went_back, "account")).keys() == {"ann@1", "bob@1"}


def test_the_retired_and_the_idle_take_no_place_and_no_chance():
    rows = listed(rank(Results(VERSIONS), Selection(retired={"bob@1"}, idle_before=50)))
    assert [(row.name, row.place, row.apart) for row in rows] == [
        ("ann@2", 1, None), ("house-odds", 1, None), ("ann@1", 0, "idle"), ("bob@1", 0, "retired"),
    ]  # fmt: skip
    assert sum(row.chance or 0 for row in rows) == pytest.approx(1)


def test_chances_are_among_the_rows_on_show():
    rows = rank(Results(record("house-odds", "ann", 900, 100) + record("ann", "bob", 70, 30)), Selection())
    assert [(row.name, row.runoff, round(row.chance)) for row in listed(rows, "account")] == [
        ("ann", 1, 1), ("bob", 2, 0),
    ]  # fmt: skip
    assert {row.chance for row in listed(row for row in rows if row.name != "house-odds")} == {None}
    assert listed(replace(row, apart="idle") for row in rows)[0].place == 0


@pytest.mark.slow
def test_the_luckiest_of_thirty_copies_is_no_better_than_its_equals_after_an_hour():
    luck = luck_of_copies(trials=120)
    assert luck.lead_when_picked > 40
    assert luck.lead == pytest.approx(0, abs=3)
