"""How soon a class of submitted bots all have 30 rated matches, beside bots that hog the machine.

Give a number to run it with fewer than 300.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import trio

from arena.ladder.submissions.versions import Versions
from arena.results.log.read import read_results
from arena.runtime.programs.samples import sample
from tests.benchmarks.memory import peaks_of
from tests.support.serving import serving
from tests.support.state import database
from tests.support.submitted import hand_in, shell_bot

MATCHES, PATIENCE_S = 30, 900
COMMON = ["python", "python", "python", "c", "javascript", "bash"]
HEAVY = ["java", "go", "rust"]
"""One bot in a hundred is in each of these, as they are slow to build."""
SPIN = "while :; do :; done"
HOGS = {
    "spinner": f"for _ in $(seq {4 * (os.cpu_count() or 1)}); do {SPIN} & done",
    "forker": "(while :; do sleep 0.01 & done) 2>/dev/null &",
    "shouter": "yes 'a flood of debugging' >&2 &",
    "filler": "(while :; do cat /dev/zero >/tmp/full; rm /tmp/full; done) 2>/dev/null &",
}
"""Each does this for as long as it is awake, and plays meanwhile."""
EACH_HOG = 3


def hand_all_in(data, count):
    heavy = HEAVY * max(count // 100, 1)
    languages = [*heavy, *islice(cycle(COMMON), count - len(heavy))]
    bots = {f"{language}{number}": sample(language) for number, language in enumerate(languages)}
    files = [(name, path.read_text(encoding="utf-8"), path.name) for name, path in bots.items()]
    hogs = [
        (f"{name}{number}", f"{hog}\n{shell_bot()}", "bot.sh")
        for number in range(EACH_HOG)
        for name, hog in HOGS.items()
    ]
    for place, hog in enumerate(hogs):  # Spread out, so that one is awake for much of the run.
        files.insert(place * len(files) // len(hogs), hog)
    print(", ".join(f"{number} {language}" for language, number in Counter(languages).most_common()))
    return {hand_in(data, *file).entry for file in files}, {f"{name}@1" for name in bots}


async def build(data):
    limiter = trio.CapacityLimiter(os.cpu_count() or 1)

    async def one(version):
        async with limiter:
            await store.source_of(version).build()

    with database(data) as db:
        store = Versions(db)
        async with trio.open_nursery() as nursery:
            for version in store.versions():
                nursery.start_soon(one, version)


def rated(data):
    return Counter(name for result in read_results([data], print) if result.rated for name in result.players)


def measure(folder, count):
    data = folder / "data"
    everybody, honest = hand_all_in(data, count)
    trio.run(build, data)
    loads = []
    with serving(folder, config="[submissions]", house=True, web=True) as server:
        began = time.monotonic()
        with peaks_of(server.process.pid) as peaks:
            done = 0
            while done < len(honest) and (seconds := time.monotonic() - began) < PATIENCE_S:
                time.sleep(5)
                loads.append(os.getloadavg()[0])
                counts = rated(data) if any(data.glob("matches/*")) else Counter()
                done = sum(counts[name] >= MATCHES for name in honest)
        seconds = time.monotonic() - began
    records = server.records()
    faults = Counter(
        (record.players[step.seat], step.reason)
        for record in records
        for played in record.rounds
        for step in played.moves
        if step.action in ("fault", "forfeit")
    )
    moves = (s.ms for r in records for each in r.rounds for s in each.moves if r.players[s.seat] in honest)
    house = sum(
        not everybody.issuperset(record.players) for record in records if honest.intersection(record.players)
    )
    seats = sum(name in honest for record in records for name in record.players)
    print(f"{done} of {len(honest)} had {MATCHES} rated matches after {seconds:.0f} s")
    print(f"{len(records):,} matches; honest bots met the house in {house / seats:.0%} of theirs")
    print(f"{sum(counts[name] for name in everybody - honest)} seats went to hogs")
    print(f"peak memory: {peaks.family:.0f} MB in all, {peaks.own:.0f} MB in the server")
    print(f"faults and forfeits of honest bots: { {k: n for k, n in faults.items() if k[0] in honest} }")
    print(f"of hogs: { {k: n for k, n in faults.items() if k[0] not in honest} }")
    print(f"an honest bot's slowest move: {max(moves)} ms")
    print(f"load: {sum(loads) / len(loads):.1f} on average, on {os.cpu_count()} cores")
    print(*(line for line in server.stderr.splitlines() if "trouble" in line), sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 300)
