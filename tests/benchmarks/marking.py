"""How long `arena grade` takes for a class. Takes its size, and then any options for the command.

The bots are the samples in Python, JavaScript and C in turn. Each has its own comment, so that all play.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from arena.runtime.programs.samples import sample
from tests.tools.contest.helpers import report

GOALS = {"house-random": 0.8, "house-odds": 0.6, "house-bluffer": 0.5}
COMMENTS = {"python": "#", "javascript": "//", "c": "//"}


def main(size, *options):
    with tempfile.TemporaryDirectory() as folder:
        (rubric := Path(folder, "rubric.toml")).write_text(
            "".join(f'[[goal]]\nagainst = "{bot}"\nwin = {win}\npoints = 1\n' for bot, win in GOALS.items())
        )
        (bots := Path(folder, "class")).mkdir()
        for number in range(int(size)):
            source = sample(language := list(COMMENTS)[number % len(COMMENTS)])
            text = f"{source.read_text()}{COMMENTS[language]} {number}\n"
            (bots / f"s{number}{source.suffix}").write_text(text)
        started = time.monotonic()
        marks = report("grade", rubric, bots, *options)
        seconds = time.monotonic() - started
    matches = sum(goal["matches"] for mark in marks for goal in mark["goals"])
    tallies = {tuple((goal["wins"], goal["matches"]) for goal in mark["goals"]) for mark in marks}
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(
        f"{size} bots, {matches:,} matches: {seconds:.0f} s, {processor:.0f} s of processor time; {tallies}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
