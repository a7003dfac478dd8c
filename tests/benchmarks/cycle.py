"""Do ratings reached through the real matchmaker agree with a long round robin's, despite a cycle?

Each bot plays by the odds, but moves at random part of the time, and far more often against its nemesis.
So rock beats scissors, scissors beats paper and paper beats rock, among others of graded strength.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from arena.results.log.read import read_results
from tests.support.serving import serving
from tests.support.tools import arena

BOTS = {
    "rock": (0.05, "paper"),
    "paper": (0.15, "scissors"),
    "scissors": (0.25, "rock"),
    "sharp": (0.0, None),
    "steady": (0.2, None),
    "shaky": (0.4, None),
    "wild": (0.7, None),
}
SOURCE = """
import random
from arena.bots import LIAR, run

def choose(turn):
    if random.random() < (0.6 if {nemesis!r} in turn.players else {noise}):
        return random.choice([*turn.raises()[:6], *([LIAR] if turn.bid else [])])
    if turn.bid and (turn.chance() < 0.5 or not turn.raises()):
        return LIAR
    return max(turn.raises(), key=turn.chance)

run(choose, tables=4)
"""
PER_PAIR, PER_BOT = 2000, 6000


def centred(rows):
    rows = {row["name"]: row for row in rows if row["name"] in BOTS}
    mean = sum(row["rating"] for row in rows.values()) / len(rows)
    return {name: (row["rating"] - mean, (row["high"] - row["low"]) / 2) for name, row in rows.items()}


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {bot: folder / f"{bot}.py" for bot in BOTS}
        for bot, (noise, nemesis) in BOTS.items():
            files[bot].write_text(SOURCE.format(noise=noise, nemesis=nemesis))
        log = folder / "robin.jsonl"
        command = [sys.executable, "-m", "arena", "tournament", *files.values(), "-n", str(PER_PAIR)]
        subprocess.run(
            [*command, "--fresh-deals", "--log", log], check=True, capture_output=True, timeout=1800
        )
        robin = centred(json.loads(arena("rank", log, "--json", "--window", 0).stdout))
        winners = [(set(r.players), r.players[r.places.index(1)]) for r in read_results([log], print)]
        for bot, (_, nemesis) in list(BOTS.items())[:3]:
            won = sum(winner == nemesis for players, winner in winners if players == {bot, nemesis})
            print(f"{nemesis} beats {bot} in {won / PER_PAIR:.0%}")
        with serving(folder, config="[pools.duel]\npace = 0", house=True) as server:
            address = ["127.0.0.1", str(server.port)]
            bots = [
                subprocess.Popen([sys.executable, files[b], *address, b, "duel", str(PER_BOT)]) for b in BOTS
            ]
            for process in bots:
                process.wait(1800)
        ladder = centred(json.loads(arena("rank", server.data, "--json").stdout))
    for bot in sorted(BOTS, key=robin.get, reverse=True):
        print(
            "{:9} round robin {:+5.0f} ±{:.0f}   ladder {:+5.0f} ±{:.0f}".format(
                bot, *robin[bot], *ladder[bot]
            )
        )
    print(f"largest difference: {max(abs(robin[bot][0] - ladder[bot][0]) for bot in BOTS):.0f} Elo")


if __name__ == "__main__":
    main()
