"""Whether the clock is honest among 10,000 bots that think for a second, and under each kind of flood.

    python -m tests.benchmarks.clock [--arena OTHER_ARENA] [LOAD ...]

Probes play beside the load. Each replies a little before its deadline or a little after, by its own watch.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path
from statistics import mean

import trio

from arena.runtime.server.tcp import room_for_connections
from tests.benchmarks.baseline import compile_c
from tests.benchmarks.cpu import cpu_seconds, running
from tests.benchmarks.memory import peaks_of
from tests.support.serving import serving
from tests.support.tools import ARENA

BOTS, THINK_MS, CROWD_S, FLOOD_S, PROBES = 10_000, 1000, 60, 8, 8
CONFIG = """
limits = {{ connections = 11000, sign_in_s = 10 }}
pools.duel = {{ move_ms = {0}, bank_ms = 0, pace = 0 }}
pools.probe = {{ move_ms = {0}, bank_ms = 0, pace = 0 }}
"""
FLOODS = {
    "mistyped": (150, b"", b"HELO there\n" * 900, 10),
    "reconnecting": (60, b"HELO there\n" * 900, b"", 0),
    "signed-in": (150, b"HELLO NAME\n", b"HELO there\n" * 900, 10),
    "signed-in-reconnecting": (60, b"HELLO NAME\n" + b"HELO there\n" * 900, b"", 0),
    "listings": (150, b"HELLO NAME\n", b"WHO\nHELP\nPOOLS\nLIVE\n" * 100, 10),
    "stale-moves": (150, b"HELLO NAME\nPLAY\n", b"LIAR id=1\n" * 900, 10),
    "new-secrets": (150, b"HELLO NAME secret=abc\n", b"", 0),
    "no-newline": (60, b"x" * 10_000_000, b"", 0),
    "blank-lines": (150, b"", b"\n" * 100_000, 0.1),
    "not-utf-8": (150, b"", b"\xc3\x28\xfe\n" * 900, 10),
    "deaf-watchers": (2000, b"WATCH probe\n", b"", 10),
}
"""Connections, what each sends at first, what it repeats, and the pause between. With none, it reconnects."""


async def pest(port, number, first, again, pause):
    while True:
        with suppress(OSError, trio.BrokenResourceError):
            async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
                await stream.send_all(first.replace(b"NAME", b"pest%d" % number))
                while pause:
                    await stream.send_all(again)
                    await trio.sleep(pause)
                await trio.sleep(0.05)
        await trio.sleep(0.01)


def flood(port, name):
    async def run():
        count, *habits = FLOODS[name]
        with trio.move_on_after(FLOOD_S):
            async with trio.open_nursery() as nursery:
                for number in range(count):
                    nursery.start_soon(pest, port, number, *habits)

    trio.run(run)


def probe(link, limit_ms, offsets_ms, seconds):
    """For each reply, how many ms after the deadline it was sent, and whether it was played."""
    end, offsets, sent, verdicts = time.monotonic() + seconds, cycle(offsets_ms), None, []
    link.settimeout(5)
    with suppress(TimeoutError), link.makefile() as lines:
        for line in lines:
            if line.startswith("MATCH"):
                seat, sent = re.search(r" seat=\d+ ", line)[0], None
            elif line.startswith(("MOVE", "FAULT")) and sent is not None and seat in line:
                verdicts.append((sent, line.startswith("MOVE")))
                sent = None
            elif line.startswith("TURN"):
                if (asked := time.monotonic()) > end:
                    break
                time.sleep((limit_ms + next(offsets)) / 1000)
                turn = re.search(r"id=\d+", line)[0]
                link.sendall(f"{'RAISE' if 'raise' in line else 'LIAR'} {turn}\n".encode())
                sent = (time.monotonic() - asked) * 1000 - limit_ms
    return verdicts


def run_probes(wires, limit_ms, early_ms, late_ms, seconds):
    for number, wire in enumerate(wires):
        wire.send(f"PLAY probe vs=probe{number ^ 1}")
    offsets = [-early_ms, late_ms, -limit_ms]  # After a late reply, the next TURN has been waiting unread.
    with ThreadPoolExecutor(PROBES) as threads:
        runs = threads.map(lambda wire: probe(wire.socket, limit_ms, offsets, seconds), wires)
        verdicts = [verdict for run in runs for verdict in run]
    early = Counter(played for sent, played in verdicts if -early_ms <= sent < -early_ms / 2)
    late = Counter(played for sent, played in verdicts if sent >= late_ms)
    return (
        f"{late[True]} of {late.total()} replies played that were {late_ms} ms late; "
        f"{early[False]} of {early.total()} refused that were in time"
    )


def under_flood(server, name):
    wires = [server.connect(f"HELLO probe{number}") for number in range(PROBES)]
    pests = multiprocessing.get_context("spawn").Process(target=flood, args=(server.port, name))
    pests.start()
    try:
        return run_probes(wires, 200, 80, 100, FLOOD_S)
    finally:
        pests.join()


def in_crowd(server, folder):
    wires = [server.connect(f"HELLO probe{number}") for number in range(PROBES)]
    with running(compile_c("many", folder), server.port, BOTS, THINK_MS) as crowd:
        crowd.stdout.readline()
        began, cpu = time.monotonic(), cpu_seconds(server.process.pid)
        probed = run_probes(wires, 1500, 100, 30, CROWD_S)
        load = (cpu_seconds(server.process.pid) - cpu) / (time.monotonic() - began)
        assert crowd.poll() is None, "a bot was dropped"
    time.sleep(5)  # The matches in progress are forfeited and logged.
    records = [record for record in server.records() if record.pool == "duel"]
    steps = [step for record in records for played in record.rounds for step in played.moves]
    faults = sum(step.action == "fault" for step in steps)
    charged = [step.ms for step in steps if step.action in ("bid", "liar")]
    return (
        f"{len(charged):,} moves and {faults} faults, on {load:.0%} of a core; {THINK_MS} ms of thought was "
        f"charged as {mean(charged):.0f} ({min(charged)} to {max(charged)}); {probed}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--arena")
    parser.add_argument("loads", nargs="*", default=["crowd", *FLOODS])
    options = parser.parse_args()
    room_for_connections(BOTS + 1000)
    for name in options.loads:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            config, command = CONFIG.format(1500 if name == "crowd" else 200), options.arena
            server = stack.enter_context(
                serving(folder, config=config, web=True, command=[command] if command else ARENA)
            )
            peaks = stack.enter_context(peaks_of(server.process.pid))
            result = in_crowd(server, folder) if name == "crowd" else under_flood(server, name)
        print(f"{name}: {result}; {peaks.own:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
