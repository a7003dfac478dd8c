"""The places that the matches of a knockout or a round robin give."""

from arena.core.record import InKnockout, Result
from arena.core.standing import TieBreak, listed
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Results
from arena.results.ratings.selection import Selection


def series(one, other, wins, losses, **fields):
    orders = [[1, 2]] * wins + [[2, 1]] * losses
    return [Result(players=[one, other], places=places, **fields) for places in orders]


def tie(number, winner, loser, wins=3, losses=2, **fields):
    return series(winner, loser, wins, losses, knockout=InKnockout(number, (1, 2), 5, best_of=5), **fields)


def listing(results, method=None, void_matches=(), **selection):
    return listed(rank(Results(results, void_matches), Selection(**selection)), method=method)


def places(results, **options):
    return {row.name: row.place for row in listing(results, **options)}


SEMI_FINALS = tie(5, "di", "eve") + tie(2, "ann", "di") + tie(3, "Bob", "cy", 3, 0)
FIVE = SEMI_FINALS + tie(0, "cy", "di") + tie(1, "ann", "Bob", match="last")


def test_a_knockout_is_listed_by_its_bracket_and_has_no_runoff():
    for method in (None, "runoff"):
        rows = listing(FIVE, method)
        assert [(row.name, row.place) for row in rows] == [
            *zip(["ann", "Bob", "cy", "di", "eve"], range(1, 6), strict=True)
        ]
        assert {(row.runoff, row.chance, row.provisional) for row in rows} == {(None, None, False)}
    assert listing(FIVE, "rating")[0].name == "Bob"


def test_an_unfinished_knockout_places_nobody():
    for results in (SEMI_FINALS, SEMI_FINALS + tie(1, "ann", "Bob", 2, 0)):
        assert {(row.place, row.apart) for row in listing(results)} == {(0, "unfinished")}


def test_those_behind_a_void_entrant_move_up_even_if_they_met_nobody_else():
    assert places(FIVE, voided={"cy"}) == {"ann": 1, "Bob": 2, "di": 3, "eve": 4}
    assert places(FIVE, voided={"di"}) == {"ann": 1, "Bob": 2, "cy": 3, "eve": 4}


def test_a_void_match_does_not_change_who_went_through():
    assert places(FIVE, void_matches={"last"}) == places(FIVE)


def test_no_absentee_takes_a_medal_from_another():
    results = SEMI_FINALS + tie(0, "cy", "di", 3, 0, absent=(0, 1)) + tie(1, "ann", "Bob")
    assert places(results) == {"ann": 1, "Bob": 2, "eve": 5, "cy": 0, "di": 0}


def round_robin(*scores, stage=0, **fields):
    return [result for score in scores for result in series(*score, round_robin=stage, **fields)]


def test_a_level_round_robin_goes_to_the_winner_of_their_own_matches():
    rows = listing(round_robin(("ann", "zed", 1, 3), ("ann", "cy", 4, 0), ("zed", "cy", 2, 2)))
    assert [(row.name, row.place, row.wins, row.tie_break) for row in rows] == [
        ("zed", 1, 5, TieBreak("own matches", 3, 1)),
        ("ann", 2, 5, TieBreak("own matches", 1, 3)),
        ("cy", 3, 2, None),
    ]


def test_then_it_goes_by_play_offs_which_add_to_no_rating():
    level = round_robin(("ann", "bob", 2, 2), ("ann", "cy", 2, 2), ("bob", "cy", 2, 2))
    assert places(level) == {"ann": 1, "bob": 1, "cy": 1}
    level += round_robin(("cy", "bob", 2, 1), ("bob", "ann", 2, 1), ("ann", "cy", 2, 1), stage=1)
    assert places(level) == {"ann": 1, "bob": 1, "cy": 1}
    level += round_robin(("cy", "bob", 1, 2), ("bob", "ann", 1, 2), ("ann", "cy", 0, 3), stage=2)
    assert [(row.name, row.place, row.rating, row.matches, row.tie_break) for row in listing(level)] == [
        ("cy", 1, 1500, 8, TieBreak("play-off", 4, 2)),
        ("bob", 2, 1500, 8, TieBreak("play-off", 3, 3)),
        ("ann", 3, 1500, 8, TieBreak("play-off", 2, 4)),
    ]


def test_one_win_more_decides_a_long_round_robin_though_the_ratings_look_equal():
    results = round_robin(("ann", "zed", 1000, 1000), ("ann", "cy", 1200, 800), ("zed", "cy", 1201, 799))
    first, second, _ = listing(results)
    assert round(first.rating) == round(second.rating)
    assert (first.name, first.place, second.place) == ("zed", 1, 2)


def test_an_absentee_from_a_round_robin_has_no_place():
    results = round_robin(("ann", "bob", 3, 1))
    results += round_robin(("ann", "cy", 4, 0), ("bob", "cy", 4, 0), absent=(1,))
    assert [(row.name, row.place, row.medal) for row in listing(results)][1:] == [
        ("bob", 2, True),
        ("cy", 0, False),
    ]
