"""What 200 spectators do to a busy ladder: python -m tests.benchmarks.spectators [SECONDS]

Bots that answer at once play flat out with 200 ms a move and no bank, first unwatched and then watched. Of
the spectators, 150 take a new match each second, far faster than a browser would, and 50 never read: half of
those ask for a live match and half for a large log. Then the server gets SIGTERM, with all of them there.
"""

import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.site.visiting import deaf_visitor, get, metric
from tests.support.logs import day_file, ladder_records, text_of
from tests.support.serving import eventually, serving

BOTS, READERS, DEAF = 8, 150, 50
CONFIG = """
[pools.table]
seats = 4
move_ms = 200
bank_ms = 0
pace = 0
"""
GONE = (OSError, HTTPException, ValueError, AssertionError)


def play(wire):
    with suppress(*GONE):
        for line in wire.file:
            if line.startswith("TURN"):
                move = "LIAR" if line.partition("history=")[2].split()[0].count(":") > 3 else "RAISE"
                wire.send(f"{move if 'raise' in line else 'LIAR'} {line.split()[1]}")


def spectate(site, watched):
    match = ""
    with suppress(*GONE):
        while True:
            stream = get(site, f"/api/live/pools/table?after={match}").text
            match = stream.rpartition("event: over\ndata: ")[2].strip('"\n')[:12]
            watched.append("event: over" in stream)
            time.sleep(1)


def period(name, probe, seconds):
    before = probe.ask("STATUS")[-1]
    time.sleep(seconds)
    after = probe.ask("STATUS")[-1]
    moves, timeouts, stalled = (
        int(after[key]) - int(before[key]) for key in ("moves", "timeouts", "stalled_ms")
    )
    print(f"{name}: {moves / seconds:,.0f} moves a second, {timeouts} timeouts, stalled for {stalled} ms")


def main(seconds=15):
    with TemporaryDirectory() as folder, ExitStack() as stack:
        log = day_file(Path(folder, "data"), 1)
        log.write_bytes(text_of(ladder_records(1000)))
        log = log.rename(log.with_name("old.jsonl"))  # Not a daily name, so that it is not gzipped small.
        served = stack.enter_context(serving(Path(folder), config=CONFIG, web=True))
        eventually(lambda: get(served.web, "/api/logs").json)
        for number in range(BOTS):
            wire = served.connect(f"HELLO bot{number}\nPLAY")
            threading.Thread(target=play, args=(wire,), daemon=True).start()
        probe, watched = served.connect(), []
        period("unwatched", probe, seconds)
        for number in range(DEAF):
            path = "/api/live/pools/table" if number % 2 else f"/logs/{log.name}"
            stack.enter_context(deaf_visitor(served.web, path))
        for _ in range(READERS):
            threading.Thread(target=spectate, args=(served.web, watched), daemon=True).start()
        period(f"with {READERS + DEAF} spectators", probe, seconds)
        streams = metric(served.web, "arena_web_streams")
        print(f"{sum(watched):,} whole matches were delivered; {streams:.0f} streams are open")
        began = time.perf_counter()
        served.process.terminate()
        status = served.process.wait()
        print(f"SIGTERM: exit status {status} after {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
