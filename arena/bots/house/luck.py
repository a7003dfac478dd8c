"""The house bots' randomness."""

import os
from random import Random

from arena.bots.turn import Turn
from arena.protocol.names import SEED_VARIABLE

_SALT = os.urandom(16).hex()


def luck(turn: Turn) -> Random:
    """Draws for one turn. Under ARENA_BOT_SEED they depend only on the seed and on what the seat sees,
    so that a run comes out the same however its matches interleave.
    """
    # With no seed the turn's id joins in, or an opponent could learn the fixed answer to each position.
    salt = os.environ.get(SEED_VARIABLE) or f"{_SALT}:{turn.id}"
    history = ",".join([f"{seat}:{wager}" for seat, wager in turn.history])
    return Random(f"{salt} {turn.seat} {turn.counts} {turn.dice} {history} {turn.can}")
