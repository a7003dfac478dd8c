"""house-bluffer: bids boldly on what it holds, often on what it does not, and calls on a whim."""

from random import Random

from arena.bots.house import odds, poker
from arena.bots.house.random_play import luck
from arena.bots.turn import Turn
from arena.core.game.hands import best_claim
from arena.core.game.moves import ACCEPT, EXACT, LIAR, Bid, Move, Sum, Wager

_BLUFF_RATE = 0.3
_CALL_BELOW = (0.3, 0.5)
"""Each turn it draws from this range the chance below which it calls."""
_PLAUSIBLE = 0.35
_SAFE = 0.7


def play(turn: Turn) -> Move:
    rng = luck(turn)
    if turn.kind == "common":
        return _play_common_hand(turn, rng)
    if turn.bid and turn.chance() < rng.uniform(*_CALL_BELOW):
        return LIAR
    likeliest = odds.likeliest_raise(turn)
    if odds.exact_is_best(turn, likeliest):
        return EXACT
    if likeliest is None:
        return LIAR
    plausible = [wager for wager in turn.offer.smallest_raises() if turn.chance(wager) >= _PLAUSIBLE]
    if plausible and rng.random() < _BLUFF_RATE:
        return _pushed(turn, rng.choice(plausible), _SAFE - 0.2)
    best = max(
        turn.offer.smallest_raises(), key=lambda wager: (turn.chance(wager), turn.chance(_next(wager)))
    )
    return odds.with_reroll(turn, _pushed(turn, best, _SAFE))


def _next(wager: Wager) -> Wager:
    if isinstance(wager, Bid):
        return Bid(wager.quantity + 1, wager.face)
    assert isinstance(wager, Sum)
    return Sum(wager.total + 1)


def _pushed(turn: Turn, wager: Wager, floor: float) -> Wager:
    """The wager, raised for as long as its chance stays above `floor`."""
    while turn.chance(_next(wager)) > floor:
        wager = _next(wager)
    return wager


def _play_common_hand(turn: Turn, rng: Random) -> Move:
    if "liar" in turn.can:
        # People claim what they hold, so a rare hand is likelier than the bare odds say.
        doubted = poker.chance_unseen(turn) < rng.uniform(*_CALL_BELOW) ** 2
        return LIAR if doubted or "accept" not in turn.can else ACCEPT
    if reroll := poker.best_reroll(turn):
        return reroll
    claims, held = turn.raises(), best_claim(turn.dice)
    truthful = claims.index(held) if held in claims else None
    if truthful is not None and rng.random() >= _BLUFF_RATE:
        return claims[truthful]
    return rng.choice(claims[truthful or 0 :][:6])
