"""house-reader against its targets: python -m tests.benchmarks.house_reader [MATCHES [ROW...]]

Wins come from `arena match`, with new processes for each row, so learning is part of the result.
The row `cost` runs in this process, since a referee's clock would also count the wait behind the
bot's other tables. Exits 1 if a target is missed. Needs Linux or macOS.
"""

import json
import math
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from arena.bots.house import bluffer
from arena.bots.player import Player
from arena.core.game.presets import PRESETS
from tests.bots.table import play_match
from tests.support.tools import ARENA

READER = "house-reader"
SPARRING = sorted(Path(__file__).with_name("sparring").glob("[!_]*.py"))
FIELDS = {
    "house-odds": (["house-odds"], 0.95),
    "house-bluffer": (["house-bluffer"], 0.70),
    **{path.stem: ([str(path)], 0.70) for path in SPARRING},
    "four-seats": (["house-odds"] * 3, 0.40),
}
MOST_MS = 5


def wins(row, matches):
    opponents, target = FIELDS[row]
    command = [
        *ARENA,
        "match",
        READER,
        *opponents,
        f"--matches={matches}",
        "--fresh-deals",
        "--jobs=1",
        "--json",
    ]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    (standing,) = (standing for standing in report["standings"] if standing["name"] == READER)
    share = standing["wins"] / standing["matches"]
    margin = 1.96 * math.sqrt(share * (1 - share) / matches)
    faults = report["faults"]
    print(f"{row:14} won {share:6.1%} +- {margin:.1%} (target {target:.0%}), faults: {faults or 'none'}")
    return share >= target and not faults


class Timed(Player):
    """Counts all that the bot does: parsing, learning and choosing."""

    seconds = moves = 0

    def replies(self, lines):
        began = time.process_time()
        replies = list(super().replies(lines))
        self.seconds += time.process_time() - began
        self.moves += len(replies)
        return replies


def cost(matches):
    """One reader meets strangers without end, so its memory must level off in the last, repeated stages."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from arena.bots.house.reader.bot import Reader

    reader, met = Reader(), True
    for stage, (seats, share) in enumerate(
        [(2, 0.25), (4, 0.05), (12, 0.02), (2, 0.25), (2, 0.25), (2, 0.25)]
    ):
        timed = Timed(reader.play, reader.hear)
        for number in range(math.ceil(matches * share)):
            strangers = {f"bot{stage}-{number}-{seat}": Player(bluffer.play) for seat in range(1, seats)}
            play_match(PRESETS["classic"], {READER: timed} | strangers, number)
        ms = 1000 * timed.seconds / timed.moves
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        print(
            f"{seats:2} seats: {ms:.2f} ms of CPU a move (target {MOST_MS}), peak memory so far {peak:.0f} MB"
        )
        met &= ms <= MOST_MS
    return met


def main(matches="2000", *rows):
    sys.stdout.reconfigure(line_buffering=True)
    met = [
        cost(int(matches)) if row == "cost" else wins(row, int(matches)) for row in rows or [*FIELDS, "cost"]
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
