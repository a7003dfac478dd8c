"""Moves a second through `arena serve`, clocks and log on, against the bare ping-pong in the same run."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.baseline import compile_c, ping_pong_rate
from tests.support.serving import serving

RUNS = 5
CONFIG = "[pools.duel]\npace = 0\n"


def moves_rate(bot, tables, matches):
    """The site, the indexer and the house bots all run, as by default. Moves are counted in the log."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder), config=CONFIG, house=True, web=True) as server,
    ):
        time.sleep(3)  # Its children are still importing.
        start = time.perf_counter()
        bots = [subprocess.Popen([bot, str(server.port), name, str(tables), str(matches)]) for name in "ab"]
        for process in bots:
            assert process.wait(120) == 0
        seconds = time.perf_counter() - start
        steps = [step for record in server.records() for played in record.rounds for step in played.moves]
        assert all(step.action in ("bid", "liar") for step in steps), "a bot faulted"
        return len(steps) / seconds, len(steps) / sum(step.action == "liar" for step in steps)


def main():
    ratios = {64: [], 1: []}
    with tempfile.TemporaryDirectory() as folder:
        bot = compile_c("trivial", folder)
        for _ in range(RUNS):
            for tables, matches in ((64, 3000), (1, 600)):
                baseline = ping_pong_rate()
                rate, per_round = moves_rate(bot, tables, matches)
                ratios[tables].append(rate / baseline)
                print(
                    f"{tables:2} tables: {rate:7,.0f} moves/s, baseline {baseline:6,.0f}/s, "
                    f"ratio {rate / baseline:.2f} ({per_round:.1f} moves a round)"
                )
    for tables, values in ratios.items():
        print(f"median ratio at {tables} tables: {statistics.median(values):.2f}")


if __name__ == "__main__":
    main()
