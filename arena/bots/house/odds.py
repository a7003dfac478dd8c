"""house-odds: plays the odds of its own dice, and reads nothing into anybody's bids.

Every ladder's ratings are measured from this bot, so its play must never change.
"""

from arena.bots.house import poker
from arena.bots.turn import Turn
from arena.core.game.moves import ACCEPT, EXACT, LIAR, RAISE, Bid, Move, Reroll, Wager, tally
from arena.core.game.view import hidden_dice


def play(turn: Turn) -> Move:
    """Calls a bid that is less likely true than not; else makes the likeliest raise, the lowest on a tie."""
    if turn.kind == "common":
        return _play_common_hand(turn)
    if turn.bid and turn.chance() < 0.5:
        return LIAR
    wager = likeliest_raise(turn)
    if exact_is_best(turn, wager):
        return EXACT
    return with_reroll(turn, wager) if wager else LIAR


def likeliest_raise(turn: Turn) -> Wager | None:
    return max(turn.offer.smallest_raises(), key=turn.chance, default=None)


def exact_is_best(turn: Turn, wager: Wager | None) -> bool:
    """Whether an exact call is likelier to be right than both `LIAR` and this raise."""
    if "exact" not in turn.can:
        return False
    return turn.chance_exact() > max(1 - turn.chance(), turn.chance(wager) if wager else 0)


def with_reroll(turn: Turn, wager: Wager) -> Move:
    """The raise, with a reroll of the dice that do not help it if it is in doubt and the rules allow."""
    if "reroll" not in turn.can or not isinstance(wager, Bid) or turn.chance(wager) == 1:
        return wager
    hidden = hidden_dice(turn)
    keep = tuple(die for die in hidden if tally(wager, (die,), turn.wild))
    return Reroll(keep, wager) if 0 < len(keep) < len(hidden) else wager


def _play_common_hand(turn: Turn) -> Move:
    if "liar" in turn.can:
        return ACCEPT if "accept" in turn.can and poker.chance_unseen(turn) >= 0.5 else LIAR
    return poker.best_reroll(turn) or RAISE
