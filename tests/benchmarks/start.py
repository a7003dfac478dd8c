"""From `arena serve` to a site and house bots that answer, beside another version's `arena`, by turns.

python -m tests.benchmarks.start OTHER_ARENA [RUNS]
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from arena.core.protocol.names import HOUSE_BOTS
from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.tools import ARENA
from tests.support.uploads import Student

UPLOADS = 4
CONFIGS = {"plain": "", "with submitted bots": 'auth = "secret"\n[submissions]\n'}


def hand_in(folder, command, config):
    with serving(folder, config=config, web=True, command=command) as served:
        eventually(lambda: get(served.web, "/api/my").status == 401)
        invite = [*command, "admin", "invite", *(f"s{n}" for n in range(UPLOADS)), "--data", served.data]
        for row in subprocess.run(invite, capture_output=True, text=True, check=True).stdout.splitlines()[1:]:
            assert Student(served.web, *row.split(",")[:2]).upload().status < 300


def start(folder, command, config):
    """The seconds until it listens, serves its home page, and has had a move from each house bot; and CPU."""
    began = time.perf_counter()
    with serving(folder, config=config, house=True, web=True, command=command) as served:
        times = [time.perf_counter() - began]
        wires = [served.connect(f"HELLO to-{bot}\nPLAY practice vs={bot}") for bot in HOUSE_BOTS]
        assert get(served.web, "/").status == 200
        times.append(time.perf_counter() - began)
        for wire in wires:
            seat = wire.until("MATCH").keys["seat"]
            while wire.play_until("MOVE").keys["seat"] == seat:
                pass
        times.append(time.perf_counter() - began)
        server = psutil.Process(served.process.pid)
        return *times, sum(sum(each.cpu_times()[:4]) for each in [server, *server.children(recursive=True)])


def main(other, runs=5):
    for name, config in CONFIGS.items():
        with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
            versions = [(Path(ours), ARENA, config), (Path(theirs), [other], config)]
            for version in versions if config else ():
                hand_in(*version)
            found = [[start(*version) for version in versions] for _ in range(int(runs))]
        for at, what in enumerate(("listening", "the site", "the house bots too", "CPU by then")):
            ours, theirs = (statistics.median(run[version][at] for run in found) for version in (0, 1))
            print(f"{name}, {what}: {ours:.2f} s against {theirs:.2f}; ratio {ours / theirs:.2f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
