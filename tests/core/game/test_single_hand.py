"""The rulings of the single-hand game, one by one."""

import pytest

from arena.core.game import new_game
from arena.core.game.dice import Draws, without
from arena.core.game.events import DieShown, Moved, Placed, Revealed, RoundStarted
from arena.core.game.moves import Bid, IllegalMove, Sum
from arena.core.game.rules import Rules, RulesError
from tests.core.game.tables import deal, play, showdown, table


def refused(game, line):
    with pytest.raises(IllegalMove) as error:
        play(game, line)
    return str(error.value)


@pytest.mark.parametrize("seats", [0, 1, 13])
def test_a_table_has_two_to_twelve_seats(seats):
    with pytest.raises(RulesError, match="2 to 12 seats"):
        new_game(Rules(), seats, "seed")


def test_the_opener_must_bid():
    assert table("exact=true", "1,2/3,4").offer.can == ("bid", "raise")


def test_a_quantity_runs_from_one_to_the_dice_in_play():
    game = table("classic", "1,2/3,4,5")
    assert "from 1 to 5" in refused(game, "BID 0 3")
    assert "from 1 to 5" in refused(game, "BID 6 3")


def test_the_highest_bid_can_only_be_called():
    game = table("stacked", "1,2/3,4")
    play(game, "BID 4 6")
    assert game.offer.can == ("liar",)
    assert "send LIAR" in refused(game, "RAISE")


def test_a_bid_that_is_met_exactly_costs_the_caller_who_then_opens():
    game = table("plain", "4,4/4,6")
    assert showdown(game, "BID 3 4", "LIAR") == Revealed(((4, 4), (4, 6)), 3, 1, (2, 1))
    assert game.turn == 1


def test_a_bid_that_is_not_met_costs_the_bidder_who_then_opens():
    game = table("plain", "1,4/4,6")
    assert showdown(game, "BID 3 4", "LIAR").counts == (1, 2)
    assert game.turn == 0


def test_a_bid_on_wild_ones_counts_each_one_once():
    assert showdown(table("classic", "1,1/1,4"), "BID 4 1", "LIAR").found == 3


def test_after_an_elimination_the_next_seat_opens_and_no_turn_is_skipped():
    game = table("plain", "2,2/3/4,4/5,5")
    assert Placed(1, 4, "played") in play(game, "BID 1 2", "LIAR")
    assert [event.seat for event in play(game, *["RAISE"] * 6)] == [2, 3, 0, 2, 3, 0]


def test_seats_are_placed_by_how_long_they_lasted():
    game = table("classic", "2/2/2")
    play(game, "BID 1 2", "LIAR")
    play(deal(game, "2/-/2"), "BID 2 6", "LIAR")
    assert (game.over, game.places, game.reason) == (True, [1, 3, 2], "played")


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("always", [True, True, True, True]),
        ("never", [False, False, False, False]),
        ("until-loss", [True, True, False, False]),
        ("after-loss", [False, False, True, True]),
        ("until-round-3", [True, True, True, False]),
    ],
)
def test_each_round_announces_whether_ones_are_wild(mode, expected):
    game = table(f"wild={mode},exact=true", "2,3,3,3,3/3,3,3,3,3")
    first = game.wild
    events = play(game, "BID 1 2", "EXACT") + game.fault() + game.fault()
    assert [first, *(event.wild for event in events if isinstance(event, RoundStarted))] == expected


def test_ones_may_be_bid_again_once_they_are_not_wild():
    game = table("bid_ones=false,wild=until-loss", "1,2/3,4")
    assert "face 1 cannot be bid" in refused(game, "BID 1 1")
    game.fault()
    assert game.offer.min[0] == 1


def test_a_right_exact_call_regains_a_die_and_the_caller_opens():
    game = table("exact=true", "1,4/4,6")
    assert showdown(game, "BID 3 4", "EXACT") == Revealed(((1, 4), (4, 6)), 3, None, (2, 3))
    assert game.turn == 1


def test_an_exact_call_never_gives_more_than_the_starting_dice():
    assert showdown(table("exact=true,start_dice=2", "1,4/4,6"), "BID 3 4", "EXACT").counts == (2, 2)


@pytest.mark.parametrize("quantity", [2, 4])
def test_a_wrong_exact_call_costs_the_caller_who_then_opens(quantity):
    game = table("exact=true", "1,4/4,6")
    assert showdown(game, f"BID {quantity} 4", "EXACT").counts == (2, 1)
    assert game.turn == 1


def test_exact_calls_end_with_round_200():
    game = table("exact=true,start_dice=2", "2,3/3,3")
    for _ in range(200):
        play(deal(game, "2,3/3,3"), "BID 1 2", "EXACT")
    play(game, "BID 1 2")
    assert (game.round, game.offer.can) == (201, ("bid", "raise", "liar"))


def test_dropping_to_one_die_opens_a_round_without_wilds_on_a_locked_face():
    game = table("perudo", "2,2/3,3/4,4")
    assert game.fault()[-1] == RoundStarted(2, "palifico", False, (1, 2, 2), 0)
    play(game, "BID 1 1")
    assert game.offer.min == (2, None, None, None, None, None)


def test_palifico_lasts_one_round_and_comes_once_a_player():
    game = table("palifico=true,exact=true", "2,2/3,3,3")
    game.fault()
    play(deal(game, "2/3,3,3"), "BID 1 2", "BID 2 2", "LIAR")
    assert (game.counts, game.kind) == ((1, 2), "normal")
    play(deal(game, "2/3,3"), "BID 1 2", "EXACT")
    assert game.counts == (2, 2)
    game.fault()
    assert (game.counts, game.kind) == ((1, 2), "normal")


@pytest.mark.parametrize(("allowed", "kind"), [("true", "palifico"), ("false", "normal")])
def test_palifico_can_be_turned_off_for_the_last_two(allowed, kind):
    assert table(f"palifico=true,palifico_two={allowed}", "2,2/3,3").fault()[-1].kind == kind


@pytest.mark.parametrize("allowed", [True, False])
def test_exact_calls_can_be_forbidden_in_palifico(allowed):
    game = table(f"tavern,palifico_exact={allowed}", "2,2/3,3")
    game.fault()
    play(game, "RAISE")
    assert ("exact" in game.offer.can) == allowed


def test_sums_run_from_the_number_of_dice_to_six_times_that_and_must_rise():
    game = table("tavern", "1/4/6")
    assert (game.kind, game.offer.min, game.offer.max) == ("sum", Sum(3), Sum(18))
    play(game, "SUM 9")
    assert game.offer.can == ("sum", "raise", "liar", "exact")
    assert "from 10 to 18" in refused(game, "SUM 9")


@pytest.mark.parametrize(("total", "loser"), [(4, 1), (5, 1), (6, 0)])
def test_ones_count_one_and_a_bid_above_the_sum_is_the_lie(total, loser):
    revealed = showdown(table("tavern", "1/4"), f"SUM {total}", "LIAR")
    assert (revealed.found, revealed.loser) == (5, loser)


def test_a_sum_round_spends_the_palifico_that_it_replaces():
    game = table("tavern", "2,2/3")
    assert game.fault()[-1].kind == "sum"
    play(deal(game, "2/3"), "SUM 5", "EXACT")
    assert (game.counts, game.kind) == ((1, 2), "normal")


def test_one_by_one_shows_each_die_in_order_and_changes_no_outcome():
    together = play(table("classic", "1,3/4,6"), "BID 2 4", "LIAR")
    shown = [DieShown(0, 1, 1), DieShown(0, 3, 1), DieShown(1, 4, 2), DieShown(1, 6, 2)]
    assert play(table("reveal=one-by-one", "1,3/4,6"), "BID 2 4", "LIAR") == [
        *together[:2],
        *shown,
        *together[2:],
    ]


def test_shown_dice_are_public_fixed_and_still_count():
    game = table("plain,reroll=true,weights=0,0,0,0,1,1", "2,4,4/3,3")
    assert play(game, "REROLL 2 4 keep=4,4") == [Moved(0, "reroll", Bid(2, 4), (4, 4), 1)]
    assert game.sights[1].shown == ((4, 4), ())
    assert game.sights[0].dice in [(4, 4, 5), (4, 4, 6)]
    assert showdown(game, "LIAR").found == 2


@pytest.mark.parametrize("keep", ["-", "2,4,4", "5", "2,2"])
def test_a_reroll_shows_some_of_the_hidden_dice_but_not_all(keep):
    assert "which are 2,4,4" in refused(table("stacked", "2,4,4/3,3"), f"REROLL 2 4 keep={keep}")


def test_a_reroll_needs_a_legal_bid():
    game = table("stacked", "2,4,4/3,3")
    assert "comes with a bid" in refused(game, "REROLL keep=4")
    assert "from 1 to 5" in refused(game, "REROLL 6 4 keep=4")


def test_one_hidden_die_cannot_be_rerolled():
    game = table("stacked", "2,4,4/3,3")
    play(game, "REROLL 1 4 keep=4,4", "RAISE")
    assert "reroll" not in game.offer.can


@pytest.mark.parametrize(("cup", "keep", "loaded"), [("2,4", 4, True), ("2,4", 2, False), ("2,2", 2, True)])
def test_the_loaded_die_is_rerolled_unless_it_had_to_be_shown(cup, keep, loaded):
    game = table(
        "stacked,loaded=100,weights=1,1,1,1,1,9", f"{cup}/3,3"
    )  # The first die of the cup is the loaded one.
    rolls = [game.rules.loaded_weights(game.favoured[0]), game.rules.weights]
    as_loaded, as_fair = (Draws("seed", "reroll", 1, 0).roll(1, weights) for weights in rolls)
    assert as_loaded != as_fair
    play(game, f"REROLL 1 4 keep={keep}")
    assert list(without(game.cups[0], (keep,))) == (as_loaded if loaded else as_fair)


def test_a_fault_loses_the_round_with_nothing_counted():
    game = table("classic", "2,2/3,3")
    play(game, "BID 4 6")
    assert game.fault()[0] == Revealed(((2, 2), (3, 3)), None, 1, (2, 1))


def test_a_leaver_takes_the_lowest_open_place_and_its_dice_count_until_the_round_ends():
    game = table("plain", "2,2/4,4/3,3")
    play(game, "BID 2 4")
    assert game.leave(1, "resign") == [Placed(1, 3, "resign")]
    assert (game.turn, game.offer.max) == (2, 6)
    assert showdown(game, "LIAR") == Revealed(((2, 2), (4, 4), (3, 3)), 2, 2, (2, 0, 1))


def test_a_leaver_caught_lying_costs_nobody_a_die():
    game = table("plain", "2,2/4,4/3,3")
    play(game, "BID 6 6")
    game.leave(0, "resign")
    assert showdown(game, "LIAR").counts == (0, 2, 2)
    assert (game.turn, game.places) == (1, [3, 0, 0])


def test_nobody_leaves_twice_or_plays_after_the_end():
    game = table("plain", "2,2/4,4/3,3")
    game.leave(0, "resign")
    with pytest.raises(IllegalMove, match="seat 0 is not playing"):
        game.leave(0, "forfeit")
    game.leave(2, "forfeit")
    assert refused(game, "BID 1 2") == "the match is over"
    with pytest.raises(IllegalMove):
        game.fault()
    assert (game.places, game.reason) == ([3, 1, 2], "forfeit")
