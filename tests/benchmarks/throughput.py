"""Moves a second through `arena serve`, clocks and log on, against the bare ping-pong in the same run."""

import statistics
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

from tests.benchmarks.baseline import compile_c, ping_pong_rate
from tests.support.serving import serving

RUNS = 5
MATCHES = {64: 3000, 1: 600}
"""By the number of tables."""
CONFIG = "[pools.duel]\npace = 0\n"


def moves_rate(bot, tables, house):
    """The site and the indexer run, as by default. Moves are counted in the log."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), config=CONFIG, house=house, web=True) as server,
    ):
        time.sleep(3)  # Its children are still importing.
        start, matches = time.perf_counter(), MATCHES[tables]
        bots = [subprocess.Popen([bot, str(server.port), name, str(tables), str(matches)]) for name in "ab"]
        for process in bots:
            assert process.wait(120) == 0
        seconds = time.perf_counter() - start
        steps = [step for record in server.records() for played in record.rounds for step in played.moves]
        assert all(step.action in ("bid", "liar") for step in steps), "a bot faulted"
        return len(steps) / seconds, len(steps) / sum(step.action == "liar" for step in steps)


def main():
    with tempfile.TemporaryDirectory() as folder:
        bot = compile_c("trivial", folder)
        for house, tables in product((False, True), MATCHES):
            runs = [(ping_pong_rate(), *moves_rate(bot, tables, house)) for _ in range(RUNS)]
            ratios = sorted(rate / baseline for baseline, rate, _ in runs)
            baseline, rate, per_round = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{tables:2} tables, {'with' if house else 'no'} house bots: {rate:,.0f} moves/s, "
                f"baseline {baseline:,.0f}/s, ratio {statistics.median(ratios):.2f} "
                f"({ratios[0]:.2f} to {ratios[-1]:.2f}), {per_round:.1f} moves a round"
            )


if __name__ == "__main__":
    main()
