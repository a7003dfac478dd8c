"""Is the run-off's winner on a ladder, through the real matchmaker, that of a long round robin?

Each bot plays by the odds, but moves at random part of the time. `solid` does so least and `farmer` a
little more, but three accomplices throw their matches to `farmer`. Then two of the bots share a short ladder
with the house bots.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from arena.core.protocol.names import HOUSE_BOTS
from tests.support.serving import serving
from tests.support.tools import arena

NOISE = {"solid": 0, "farmer": 0.06, "steady": 0.12, "shaky": 0.3, "wild": 0.7}
ACCOMPLICES = ("pal1", "pal2", "pal3")
SOURCE = """
import random
from arena.bots import LIAR, run

def choose(turn):
    if {accomplice} and "farmer" in turn.players:
        return LIAR if turn.bid else turn.raises()[-1]
    if random.random() < {noise}:
        return random.choice([*turn.raises()[:6], *([LIAR] if turn.bid else [])])
    if turn.bid and (turn.chance() < 0.5 or not turn.raises()):
        return LIAR
    return max(turn.raises(), key=turn.chance)

run(choose, tables=2)
"""


def show(label, source):
    rows = json.loads(arena("rank", source, "--json", "--method", "runoff").stdout)
    print(f"{label}:\n  run-off: {', '.join(row['name'] for row in rows)} (first: {rows[0]['chance']:.1%})")
    print(f"  rating:  {', '.join(row['name'] for row in sorted(rows, key=lambda row: -row['rating']))}")


def round_robin(folder, bots, matches):
    log = folder / f"robin{matches}.jsonl"
    command = [sys.executable, "-m", "arena", "tournament", *bots, "-n", str(matches), "--log", log]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=1800)
    show(f"round robin, {matches} a pairing", log)


def ladder(folder, files, matches, house):
    """Until some bot has played its matches, as the last would have nobody to play."""
    folder.mkdir()
    with serving(folder, config="[pools.duel]\npace = 0", house=house) as server:
        address = ["127.0.0.1", str(server.port)]
        bots = [subprocess.Popen([sys.executable, f, *address, f.stem, "duel", str(matches)]) for f in files]
        while all(process.poll() is None for process in bots):
            time.sleep(0.1)
    for process in bots:
        process.kill()
        process.wait()
    show(f"ladder, up to {matches} a bot", server.data)
    pairs = Counter(" and ".join(sorted(record.players)) for record in server.records())
    print(f"  {pairs.total()} matches:", ", ".join(f"{pair} {count}" for pair, count in pairs.most_common()))


def main():
    with tempfile.TemporaryDirectory() as name:
        files = []
        for bot, noise in (NOISE | dict.fromkeys(ACCOMPLICES, 0.15)).items():
            files.append(Path(name, f"{bot}.py"))
            files[-1].write_text(SOURCE.format(noise=noise, accomplice=bot in ACCOMPLICES))
        round_robin(Path(name), files, 600)
        ladder(Path(name, "entrants"), files, 2000, house=False)
        round_robin(Path(name), [*files[2:4], *HOUSE_BOTS], 100)
        ladder(Path(name, "house"), files[2:4], 150, house=True)


if __name__ == "__main__":
    main()
