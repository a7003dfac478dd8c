"""The house bots by name. Those that need numpy are imported only when they are asked for."""

from arena.bots.house import bluffer, odds, random_play
from arena.bots.player import Listener, Strategy
from arena.core.protocol.names import SOLVER

_SIMPLE = {"house-random": random_play.play, "house-odds": odds.play, "house-bluffer": bluffer.play}


def house_bot(name: str) -> tuple[Strategy, Listener | None]:
    """One of HOUSE_BOTS, which has learnt nothing yet."""
    if name in _SIMPLE:
        return _SIMPLE[name], None
    if name == SOLVER:
        from arena.bots.house import solver

        return solver.play, None
    from arena.bots.house.reader.bot import Reader

    reader = Reader()
    return reader.play, reader.hear
