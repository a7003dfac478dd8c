"""`python -m arena.bots.house NAME [HOST PORT ...]`."""

import sys

from arena.bots import run
from arena.bots.house import NAMES, bluffer, odds, random_play
from arena.bots.stderr import warn
from arena.errors import suggest

_STRATEGIES = {
    "house-random": random_play.play,
    "house-odds": odds.play,
    "house-bluffer": bluffer.play,
    "house-reader": odds.play,
}


def main() -> None:
    name, *argv = sys.argv[1:] or [""]
    if name not in NAMES:
        warn(f"the first argument must name a house bot; {suggest(name, NAMES)}")
        sys.exit(2)
    run(_STRATEGIES[name], name=name, tables=256, argv=argv)


if __name__ == "__main__":
    main()
