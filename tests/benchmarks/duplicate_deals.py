"""How many times as many matches fresh deals need, for the precision that duplicate deals give.

A duplicate deal's first match alone is a fresh deal, so one run measures both. Takes the number of matches.
"""

import sys
import tempfile
from pathlib import Path
from statistics import mean, variance

from tests.tools.contest.helpers import SAMPLE, records, report


def saving(bots, matches, folder):
    log = folder / "log.jsonl"
    log.unlink(missing_ok=True)
    name = report("match", *bots, "--matches", matches, "--seed", 1, "--log", log)["comparison"]["name"]
    wins = [float(record["places"][record["players"].index(name)] == 1) for record in records(log)]
    deals = [mean(pair) for pair in zip(wins[::2], wins[1::2], strict=True)]
    return mean(wins), variance(wins) / (2 * variance(deals))


def main(matches):
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), SAMPLE.read_text(encoding="utf-8")
        assert source.count("< -3:") == 1
        tweaked = folder / "tweaked.py"
        tweaked.write_text(source.replace("< -3:", "< -4:"), encoding="utf-8")
        for title, bots in (
            ("the sample bot, calling a little later, and the original", (tweaked, SAMPLE)),
            ("the sample bot and house-odds, both deterministic", (SAMPLE, "house-odds")),
            ("house-bluffer and house-odds", ("house-bluffer", "house-odds")),
        ):
            won, factor = saving(bots, matches, folder)
            print(f"{factor:.2f} times: {title} (the first won {won:.1%})", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 4000)
