"""`arena rank` on 1,000,000 bare results among 20,000 entries: python -m tests.benchmarks.large_pool SEATS

There is no index, so the time includes reading the log. Needs Linux or macOS.
"""

import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np

from arena.core.record import Result
from arena.core.times import from_ms
from tests.benchmarks.rank import rank
from tests.support.simulate import as_matchmaker, at_random, neighbours, play

ENTRIES, MATCHES, BATCH = 20_000, 1_000_000, 10_000


def write_log(path, seats, draw, matches=MATCHES):
    """Each account has two entries, so that the window has its accounts to weigh."""
    rng = np.random.default_rng(0)
    elos = rng.normal(0, 150, ENTRIES)
    names = np.array(["house-odds", *(f"bot{entry // 2}@v{entry % 2}" for entry in range(1, ENTRIES))])
    with path.open("wb") as file:
        for first in range(0, matches, BATCH):
            tables = draw(rng, elos, seats, BATCH)
            rows = zip(names[tables].tolist(), play(rng, elos, tables).tolist(), strict=True)
            results = [
                Result(match=f"{n:012}", pool="big", started=from_ms(n), players=players, places=places)
                for n, (players, places) in enumerate(rows, first)
            ]
            file.write(msgspec.json.Encoder().encode_lines(results))


def main(seats):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        for draw in (at_random, as_matchmaker, neighbours):
            write_log(log, seats, draw)
            rank(draw.__name__, log)


if __name__ == "__main__":
    main(int(sys.argv[1]))
