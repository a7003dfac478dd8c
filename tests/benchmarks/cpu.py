"""Moves for each second of the server's processor time, beside another version's `arena` under the same load.

    python -m tests.benchmarks.cpu OTHER_ARENA [LOAD ...]

Both servers run at once, so whatever slows the machine slows both.
"""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from arena.runtime.server.tcp import room_for_connections
from tests.benchmarks.baseline import compile_c
from tests.support.serving import serving
from tests.support.tools import ARENA

RUNS, SECONDS = 5, 6
CONFIG = "[limits]\nconnections = 5000\n[pools.duel]\npace = 0\n"
LOADS = {
    "one-table": ([["trivial", name, 1, 10**6] for name in "ab"], 0),
    "64-tables": ([["trivial", name, 64, 10**6] for name in "ab"], 0),
    "2000-connections": ([["many", 2000, 100]], 0),
    "deaf-watchers": ([["trivial", name, 1, 10**6] for name in "ab"], 2000),
}
"""The C programs that play, and how many watchers never read."""


@contextmanager
def running(*argv):
    with subprocess.Popen(list(map(str, argv)), stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(commands, programs, watchers, binaries):
    """For each server, its moves for each CPU second."""
    with ExitStack() as stack:
        servers = []
        for command in commands:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            servers.append(stack.enter_context(serving(folder, config=CONFIG, command=command)))
        for server in servers:
            for _ in range(watchers):
                stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).sendall(b"WATCH\n")
        for server in servers:
            for name, *args in programs:
                stack.enter_context(running(binaries[name], server.port, *args))
        # Moves are counted as matches end, so a crowd's count needs time to become steady.
        crowd = programs[0][0] == "many"
        looks = []
        for pause in (25, 25) if crowd else (2, SECONDS):
            time.sleep(pause)
            looks.append(
                [(int(s.connect().ask("STATUS")[-1]["moves"]), cpu_seconds(s.process.pid)) for s in servers]
            )
    return [(moves - before) / (cpu - start) for (before, start), (moves, cpu) in zip(*looks, strict=True)]


def main():
    other, *wanted = sys.argv[1:]
    room_for_connections(10_000)
    with tempfile.TemporaryDirectory() as folder:
        binaries = {name: compile_c(name, folder) for name in ("trivial", "many")}
        for name in wanted or LOADS:
            rates = [measure([ARENA, [other]], *LOADS[name], binaries) for _ in range(RUNS)]
            ratios = sorted(ours / theirs for ours, theirs in rates)
            ours, theirs = (statistics.median(column) for column in zip(*rates, strict=True))
            print(
                f"{name}: {ours:,.0f} moves a CPU second against {theirs:,.0f}; "
                f"ratio {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
