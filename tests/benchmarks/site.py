"""How fast pages answer with 1,000,000 logged matches: python -m tests.benchmarks.site FOLDER [MATCHES]

FOLDER is made by `big_log` if need be, and an idle `arena serve` runs on a copy of it.
Each page is asked for with other entries, matches or page numbers, so that no answer is a repeat.
"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from arena.results.index.database import INDEX
from arena.results.index.query import Index, MatchFilter
from tests.benchmarks.big_log import big_log
from tests.site.visiting import get
from tests.support.serving import serving

REQUESTS = 20
TARGET_MS = 200
CONFIG = "[pools.duel]\n[pools.table]\nseats = 4\n"
PAGES = (
    "/",
    "/pools/duel?page={page}",
    "/pools/table?q=house,{entry}",
    "/entries/{entry}",
    "/entries/house-odds?page={page}",
    "/matches?before={number}",
    "/matches?pool=table&faults=yes&before={number}",
    "/matches?entry=house-odds&outcome=lost&faults=yes&before={number}",
    "/matches?entry=house-odds&opponent={entry}",
    "/matches?entry=house-odds&opponent=house-random&pool=table&faults=yes",
    "/matches/{match}",
    "/logs",
    "/api/pools/duel?limit=100",
    "/metrics",
)


def measure(address, index, matches):
    rng, standings, slowest = random.Random(0), index.standings("duel"), 0
    get(address, "/healthz")
    print(f"{'median':>8} {'slowest':>8}  ms, of {REQUESTS} requests; the first compiles its template")
    for page in PAGES:
        times = []
        for _ in range(REQUESTS):
            number = rng.randrange(2, matches)
            (row,) = index.matches(MatchFilter(), before=number, limit=1)
            last = max(len(standings) // 40, 1)
            entry = rng.choice(standings).name
            path = page.format(page=rng.randint(1, last), entry=entry, number=number, match=row.match)
            began = time.perf_counter()
            assert get(address, path, headers={"Accept-Encoding": "gzip"}).status == 200, path
            times.append((time.perf_counter() - began) * 1000)
        slowest = max(slowest, *times)
        print(f"{median(times):8.0f} {max(times):8.0f}  {page}")
    print(f"slowest of all: {slowest:.0f} ms; the target is {TARGET_MS}")


def main(data, matches=1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(big_log(data, matches), Path(folder, "data"))
        with serving(Path(folder), config=CONFIG, web=True) as server:
            measure(server.web, Index(data / INDEX), matches)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
