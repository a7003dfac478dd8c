"""`python -m arena.bots.house NAME [HOST PORT ...]`."""

import os
import sys

from arena.bots import run
from arena.bots.house.by_name import house_bot
from arena.core.protocol.names import HOUSE_BOTS
from arena.errors import suggest
from arena.text import warn

_SIMPLE_TABLES = 256
_READER_TABLES = 32
"""Few enough that it answers them all well within a second, even when they are large and move at once."""


def main() -> None:
    name, *argv = sys.argv[1:] or [""]
    if name not in HOUSE_BOTS:
        warn(f"the first argument must name a house bot; {suggest(name, HOUSE_BOTS)}")
        sys.exit(2)
    # The matrices are tiny, so threads would only take cores from other bots. numpy reads these on import.
    for library in ("OPENBLAS_NUM", "OMP_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"
    strategy, on_line = house_bot(name)
    tables = _READER_TABLES if name == "house-reader" else _SIMPLE_TABLES
    run(strategy, on_line=on_line, name=name, tables=tables, argv=argv)


if __name__ == "__main__":
    main()
