"""Time and memory of `analyze` and `export`, as a log grows: python -m tests.benchmarks.analysis [MATCHES]"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from arena.records.write import encode
from tests.benchmarks.big_log import STOCK, play
from tests.support.tools import ARENA


def cost(*args):
    with subprocess.Popen([*ARENA, *map(str, args)], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"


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
            # A child's peak memory counts its parent's, so the parent must stay small.
            if not (writer := os.fork()):
                write(log, matches)
                os._exit(0)
            os.waitpid(writer, 0)
            for command in ("analyze", "export"):
                print(f"{command}, {matches:,} duels: {cost(command, log, '--player', 'ann')}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
