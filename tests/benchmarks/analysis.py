"""Time and memory of `analyze` and `export`, as a log grows: python -m tests.benchmarks.analysis [MATCHES]"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from arena.results.log.write import encode
from tests.benchmarks.big_log import STOCK, play

# The command reads its own peak, as the one that a parent is told of is never below the parent's.
MEASURED = """
import sys, time, arena.cli
arena.cli.main()
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(f"{time.process_time():.0f} s of CPU, {int(peak) / 1024:.0f} MB", file=sys.stderr)
"""


def cost(*args):
    argv = [sys.executable, "-c", MEASURED, *map(str, args)]
    done = subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    return done.stderr.splitlines()[-1]


def write(log, matches):
    stock = [play("duel", number) for number in range(STOCK)]
    with log.open("wb") as file:
        for number in range(matches):
            players = ["ann", f"bot{number % 2000}"]
            file.write(encode(replace(stock[number % STOCK], match=f"{number:012}", players=players)))


def main(most=100_000):
    with TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        for matches in (most // 10, most):
            write(log, matches)
            for command in ("analyze", "export"):
                print(f"{command}, {matches:,} duels: {cost(command, log, '--player', 'ann')}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
