"""Moves a second through `arena match`, start-up and report included, against the bare ping-pong.

Takes the number of matches.
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.baseline import ping_pong_rate
from tests.tools.contest.helpers import SAMPLE, report


def measure(title, bot, matches, folder):
    before = ping_pong_rate()
    start = time.perf_counter()
    result = report("match", bot, "house-odds", "--matches", matches, "--log", folder / "log.jsonl")
    seconds = time.perf_counter() - start
    after = ping_pong_rate()
    assert (result["matches"], result["faults"]) == (matches, [])
    rate = result["moves"] / seconds
    print(
        f"{title}: {matches:,} matches in {seconds:.1f} s, {rate:,.0f} moves/s; "
        f"baseline {before:,.0f}/s before and {after:,.0f}/s after; ratio {2 * rate / (before + after):.2f}",
        flush=True,
    )


def main(matches):
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), SAMPLE.read_text(encoding="utf-8")
        measure("the sample bot as it ships", SAMPLE, matches, folder)
        assert source.count("TABLES = 16") == 1
        single = folder / "single.py"
        single.write_text(source.replace("TABLES = 16", "TABLES = 1"), encoding="utf-8")
        measure("the same at one table", single, matches, folder)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
