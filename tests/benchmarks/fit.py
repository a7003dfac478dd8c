"""The fit alone, on 1,000,000 matches among 2,000 entries: python -m tests.benchmarks.fit SEATS

One match in three has the anchor, so that the window has work to do. Needs Linux or macOS.
"""

import resource
import sys
import time

import numpy as np

from arena.results.ratings.fit import ELO
from arena.results.ratings.rank import rank
from arena.results.ratings.results import Game, Kind, Results
from arena.results.ratings.selection import Selection

ENTRIES = 2000
BATCHES, BATCH = 100, 10_000


def main(seats):
    rng = np.random.default_rng(0)
    elos = rng.normal(0, 150, ENTRIES)
    results = Results()
    for entry in range(ENTRIES):
        results.number(f"bot{entry}" if entry else "house-odds")
    columns = results.columns[Kind("pool", True, Game(seats))]
    for batch in range(BATCHES):
        tables = rng.integers(1, ENTRIES // seats, (BATCH, seats)).cumsum(axis=1)
        tables = (tables + rng.integers(ENTRIES, size=(BATCH, 1))) % (ENTRIES - 1) + 1
        tables[::3, 0] = 0
        tables[::30, 1] = 1
        tables[::30, 2:] += tables[::30, 2:] == 1
        places = np.argsort(np.argsort(-(elos[tables] / ELO + rng.gumbel(size=tables.shape)))) + 1
        columns.entries.frombytes(tables.astype(np.intc).tobytes())
        columns.places += places.astype(np.uint8).tobytes()
        columns.started.extend(range(batch * BATCH, (batch + 1) * BATCH))
        columns.deals.extend([0] * BATCH)
    began, processor = time.perf_counter(), time.process_time()
    standings = rank(results, Selection())
    seconds, processor = time.perf_counter() - began, time.process_time() - processor
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{len(standings)} entries: {seconds:.1f} s ({processor:.1f} s of CPU), {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]))
