from itertools import product

import pytest

from arena.core.game.bidding import minimums
from arena.core.game.moves import Bid, IllegalMove
from arena.core.game.offer import Offer
from arena.core.game.presets import parse_rules
from tests.core.game.oracle import legal_wagers
from tests.core.game.tables import play, table

ROUNDS = [("normal", True), ("normal", False), ("palifico", False)]
RULES = [f"raise={rule}" for rule in ("standard", "climb", "reset", "perudo")]
RULES += [f"{rule},bid_ones=false" for rule in RULES[:3]]


def is_legal(offer, bid):
    try:
        offer.check(bid)
    except IllegalMove:
        return False
    return True


@pytest.mark.parametrize("text", RULES)
def test_every_pair_of_bids_is_judged_as_the_rule_says(text):
    rules = parse_rules(text)
    for (kind, wild), in_play in product(ROUNDS, (2, 3, 11)):
        tried = [Bid(q, f) for q in range(-1, in_play + 2) for f in range(8)]
        for last in (None, *(Bid(q, f) for q in range(1, in_play + 1) for f in range(1, 7))):
            expected = legal_wagers(rules.raise_, kind, wild, rules.bid_ones, in_play, last)
            offer = Offer(("bid",) if expected else (), minimums(rules, kind, wild, last, in_play), in_play)
            assert offer.raises() == expected, (kind, wild, last)
            assert tuple(bid for bid in tried if is_legal(offer, bid)) == expected, (kind, wild, last)


@pytest.mark.parametrize("text", RULES)
def test_bidding_cannot_loop(text):
    rules = parse_rules(text)
    for kind, wild in ROUNDS:
        bids = [Bid(q, f) for q in range(1, 13) for f in range(1, 7)]
        after = {bid: set(Offer((), minimums(rules, kind, wild, bid, 12), 12).raises()) for bid in bids}
        while after:
            last_words = [bid for bid, raises in after.items() if raises.isdisjoint(after)]
            assert last_words
            after = {bid: raises for bid, raises in after.items() if bid not in last_words}


@pytest.mark.parametrize(
    ("rules", "last", "smallest"),
    [
        ("classic", "2x4", "2x5"),
        ("classic", "2x6", "3x1"),
        ("bid_ones=false", "2x6", "3x2"),
        ("raise=climb", "2x6", "3x6"),
        ("raise=reset", "5x3", "1x4"),
        ("perudo", "5x3", "3x1"),
    ],
)
def test_raise_is_the_lowest_quantity_and_then_the_lowest_face(rules, last, smallest):
    game = table(rules, "1,2,3,4,5/1,2,3,4,5")
    assert str(play(game, f"BID {last}", "RAISE")[-1].bid) == smallest


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("BID 0 4", "from 3 to 4"),
        ("BID 2 4", "from 3 to 4"),
        ("BID 5 4", "from 3 to 4"),
        ("BID 3 7", "no face 7"),
        ("BID 3 3", "face 3 cannot be bid now; the smallest bid is 2x5"),
        ("EXACT", "EXACT is not allowed now; send BID or RAISE or LIAR"),
    ],
)
def test_a_refusal_says_what_would_be_allowed(move, reason):
    with pytest.raises(IllegalMove, match=reason):
        play(table("raise=climb", "1,2/3,4"), "BID 2 4", move)
