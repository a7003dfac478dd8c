"""A crowd of bots over TCP and over WebSockets, while visitors ask for analyses and download the log.

python -m tests.benchmarks.websockets [BOTS [SECONDS]]
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from arena.runtime.server.tcp import room_for_connections
from tests.benchmarks.baseline import compile_c
from tests.benchmarks.cpu import cpu_seconds, running
from tests.site.visiting import get
from tests.support.serving import eventually, serving

THINK_MS, MOVE_MS, VISITORS, ANALYSED, MATCHES = 100, 200, 5, 20, 300
CONFIG = f"""
pools.duel = {{ move_ms = {MOVE_MS}, bank_ms = 0, pace = 0, rules = "classic,start_dice=3" }}
"""


def visit(site, number, end):
    """Return how many analyses it was given. Each is of an entry that no other visitor asks about."""
    asked = 0
    while time.monotonic() < end:
        entry = f"old{(number + asked * VISITORS) % ANALYSED}"
        assert get(site, f"/api/entries/{entry}/analysis").status == 200
        assert get(site, f"/api/log?player={entry}").status == 200
        asked += 1
    return asked


def measure(programs, bots, seconds, framed):
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), config=CONFIG, web=True) as server:
        argvs = (
            [programs["trivial"], str(server.port), f"old{n}", "8", str(MATCHES)] for n in range(ANALYSED)
        )
        earlier = [subprocess.Popen(argv) for argv in argvs]
        eventually(lambda: sum(bot.poll() is None for bot in earlier) <= 1)
        for bot in earlier:
            bot.kill()
            bot.wait()
        eventually(lambda: get(server.web, f"/api/entries/old{ANALYSED - 1}").status == 200)
        port, flags = (urlsplit(server.web).port, ["ws"]) if framed else (server.port, [])
        site = next(
            each
            for each in psutil.Process(server.process.pid).children()
            if "arena.site.child" in each.cmdline()
        )
        with (
            running(programs["many"], port, bots, THINK_MS, *flags) as crowd,
            ThreadPoolExecutor(VISITORS) as threads,
        ):
            crowd.stdout.readline()
            time.sleep(seconds / 2)  # Moves are counted as matches end, so the count must first be steady.
            before, cpu, site_cpu = status(server), cpu_seconds(server.process.pid), cpu_seconds(site.pid)
            end = time.monotonic() + seconds
            analyses = sum(threads.map(lambda number: visit(server.web, number, end), range(VISITORS)))
            after, cpu = status(server), cpu_seconds(server.process.pid) - cpu
            site_cpu = cpu_seconds(site.pid) - site_cpu
            assert after["entries"] == bots, "a bot was dropped"
    moves = after["moves"] - before["moves"]
    print(
        f"{'WebSockets' if framed else 'TCP'}: {moves:,} moves, {after['timeouts']} timeouts, "
        f"{1e6 * cpu / moves:.0f} µs of the server's CPU a move; "
        f"the site gave {analyses} analyses and logs in {site_cpu:.0f} s of CPU",
        flush=True,
    )
    return cpu / moves


def status(server):
    return {key: int(value) for key, value in server.connect().ask("STATUS")[-1].items() if value.isdigit()}


def main(bots=1000, seconds=16):
    room_for_connections(2 * bots)
    with tempfile.TemporaryDirectory() as folder:
        programs = {name: compile_c(name, folder) for name in ("trivial", "many")}
        tcp, websockets = (measure(programs, bots, seconds, framed) for framed in (False, True))
    print(f"a move on a WebSocket costs {websockets / tcp:.2f} times as much")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
