"""house-reader against its targets, through `arena match`: python -m tests.benchmarks.house_reader [MATCHES]

Each row starts a new reader, so its learning is part of the result. Exits 1 if a target is missed.
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from arena.records.read import read_records
from tests.support.tools import ARENA

READER = "house-reader"
SPARRING = sorted(Path(__file__).with_name("sparring").glob("[!_]*.py"))
FIELDS = [
    ("house-odds", ["house-odds"], 0.95),
    ("house-bluffer", ["house-bluffer"], 0.70),
    *((path.stem, [str(path)], 0.70) for path in SPARRING),
    ("3 x house-odds", ["house-odds"] * 3, 0.40),
]
MOST_MS = 5


def measure(opponents, matches):
    """The reader's share of the wins, its mean time a move on the referee's clock, and everybody's faults."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "matches.jsonl")
        flags = ["--matches", str(matches), "--fresh-deals", "--jobs", "1", "--log", log, "--json"]
        run = subprocess.run(
            [*ARENA, "match", READER, *opponents, *flags], stdout=subprocess.PIPE, check=True
        )
        ms = fmean(
            step.ms
            for record in read_records([log], sys.exit)
            for played in record.rounds
            for step in played.moves
            if record.players[step.seat] == READER
        )
    report = json.loads(run.stdout)
    row = next(row for row in report["standings"] if row["name"] == READER)
    return row["wins"] / row["matches"], ms, [faults["name"] for faults in report["faults"]]


def main(matches):
    missed = False
    for label, opponents, target in FIELDS:
        share, ms, faulty = measure(opponents, matches)
        margin = 1.96 * math.sqrt(share * (1 - share) / matches)
        met = share >= target and ms <= MOST_MS and not faulty
        missed |= not met
        print(
            f"{label:15} won {share:6.1%} +- {margin:.1%} (target {target:.0%})  {ms:.2f} ms a move  "
            f"faults: {', '.join(faulty) or 'none'}  {'ok' if met else 'MISSED'}",
            flush=True,
        )
    return missed


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 2000))
