"""house-random, which makes any legal move, and the randomness of all the house bots."""

import os
from contextvars import ContextVar
from random import Random

from arena.bots.turn import Turn
from arena.core.game.moves import Action, Bid, Move, Reroll
from arena.core.game.view import hidden_dice
from arena.core.protocol.names import SEED_VARIABLE

_SALT = os.urandom(16).hex()
TURN_SEED = ContextVar("TURN_SEED", default="")
"""The simulator sets this for each turn, so that its own seed decides the luck."""


def play(turn: Turn) -> Move:
    """Picks a kind of move evenly, then one move of that kind."""
    rng = luck(turn)
    verb = rng.choice([verb for verb in turn.can if verb != "raise"])
    if verb in ("liar", "exact", "accept"):
        return Action(verb)
    wager = rng.choice(turn.raises())
    if verb != "reroll":
        return wager
    hidden = hidden_dice(turn)
    bid = wager if isinstance(wager, Bid) else None
    return Reroll(tuple(rng.sample(hidden, rng.randrange(1 if bid else 0, len(hidden)))), bid)


def luck(turn: Turn) -> Random:
    """Draws for one turn. Under ARENA_BOT_SEED they depend only on the seed and on what the seat sees,
    so that a run comes out the same however its matches interleave.
    """
    # With no seed the turn's id joins in, or an opponent could learn the fixed answer to each position.
    salt = TURN_SEED.get() or os.environ.get(SEED_VARIABLE) or f"{_SALT}:{turn.id}"
    history = ",".join([f"{seat}:{wager}" for seat, wager in turn.history])
    return Random(f"{salt} {turn.seat} {turn.counts} {turn.dice} {history} {turn.can}")
