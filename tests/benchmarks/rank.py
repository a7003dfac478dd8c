"""`arena rank` and the index on a large log: python -m tests.benchmarks.rank FOLDER [MATCHES]

FOLDER is built by `big_log` unless it is there already. Needs Linux or macOS.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path

from arena.results.index.build import catch_up
from arena.results.index.database import INDEX
from arena.results.index.query import Index, MatchFilter
from arena.results.log.files import MATCHES, log_files
from tests.benchmarks.big_log import big_log
from tests.support.tools import ARENA

INDEXED_SAMPLE = 30_000


def rank(label, source):
    began = time.perf_counter()
    with subprocess.Popen([*ARENA, "rank", "--json", source], stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    seconds, processor = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
    print(f"rank {label}: {seconds:.1f} s ({processor:.1f} s of CPU), {peak / 1e6:.0f} MB", flush=True)
    return output


def indexing(data):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(catch_up(Path(folder, INDEX), [data], print)) as steps,
    ):
        began, total = time.process_time(), 0
        for added in steps:
            total += added
            if total >= INDEXED_SAMPLE:
                break
        print(
            f"indexing the first {total:,} matches: {total / (time.process_time() - began):,.0f} a CPU second"
        )


def queries(index):
    best = [row.name for row in index.standings("duel")[:40]]
    oldest = index.matches(MatchFilter(), before=2000)[0].match
    calls = [
        (index.pools,),
        (index.standings,),
        (index.head_to_head, "duel", best),
        (index.entry, "house-odds"),
        (index.opponents, "table", "house-odds"),
        (index.history, "duel", "house-odds"),
        (index.faults, "duel", "house-odds"),
        (index.record, oldest),
        (index.log_files,),
    ]
    for pool, entry, opponent, outcome, fault in product(
        [None, "table"], [None, "house-random"], [None, "house-odds", "bot7"], [None, "won"], [False, True]
    ):
        wanted = MatchFilter(pool=pool, entry=entry, opponent=opponent, outcome=outcome, fault=fault)
        calls.append((index.matches, wanted))
    slowest = {}
    for call, *args in calls:
        began = time.perf_counter()
        call(*args)
        slowest[call.__name__] = max(slowest.get(call.__name__, 0), time.perf_counter() - began)
    print("queries, slowest of each:", ", ".join(f"{name} {s * 1000:.0f} ms" for name, s in slowest.items()))


def main(data, *matches):
    big_log(data, *matches)
    log_size = sum(path.stat().st_size for path in log_files(data))
    print(f"log {log_size / 1e6:.0f} MB, index {(data / INDEX).stat().st_size / 1e6:.0f} MB")
    # Ranking comes first, as a child's peak memory is never reported below its parent's.
    indexed = rank("with the index", data)
    assert rank("without it", data / MATCHES) == indexed
    queries(Index(data / INDEX))
    indexing(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
