"""Moves a second through `arena match`, start-up and report included, against the bare ping-pong.

Takes the number of matches.
"""

import sys
import tempfile
import time

from tests.benchmarks.baseline import ping_pong_rate
from tests.runner.helpers import SAMPLE, report


def main(matches):
    before = ping_pong_rate()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        result = report("match", SAMPLE, "house-odds", "--matches", matches, "--log", f"{folder}/log.jsonl")
        seconds = time.perf_counter() - start
    after = ping_pong_rate()
    assert (result["matches"], result["faults"]) == (matches, [])
    rate = result["moves"] / seconds
    print(f"{matches:,} matches, {result['moves']:,} moves in {seconds:.1f} s: {rate:,.0f} moves/s")
    print(
        f"baseline {before:,.0f}/s before and {after:,.0f}/s after: ratio {2 * rate / (before + after):.2f}"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
