"""`python -m arena.bots.house NAME [HOST PORT ...]`."""

import os
import sys

from arena.bots import run
from arena.bots.house import bluffer, odds, random_play
from arena.errors import suggest
from arena.protocol.names import HOUSE_BOTS, SOLVER
from arena.text import warn

_SIMPLE = {"house-random": random_play.play, "house-odds": odds.play, "house-bluffer": bluffer.play}
_SIMPLE_TABLES = 256
_READER_TABLES = 32
"""Few enough that it answers them all well within a second, even when they are large and move at once."""


def main() -> None:
    name, *argv = sys.argv[1:] or [""]
    if name not in HOUSE_BOTS:
        warn(f"the first argument must name a house bot; {suggest(name, HOUSE_BOTS)}")
        sys.exit(2)
    if name in _SIMPLE:
        run(_SIMPLE[name], name=name, tables=_SIMPLE_TABLES, argv=argv)
        return
    # The matrices are tiny, so threads would only take cores from other bots. numpy reads these on import.
    for library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"
    if name == SOLVER:
        from arena.bots.house import solver

        run(solver.play, name=name, tables=_SIMPLE_TABLES, argv=argv)
        return
    from arena.bots.house.reader.bot import Reader

    reader = Reader()
    run(reader.play, on_line=reader.hear, name=name, tables=_READER_TABLES, argv=argv)


if __name__ == "__main__":
    main()
