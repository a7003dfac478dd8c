"""Is the run-off's winner on a ladder, through the real matchmaker, that of a long round robin?

Each bot plays by the odds, but moves at random part of the time. `solid` does so least and `farmer` a
little more, but three accomplices throw their matches to `farmer`. Then two of the bots share a short ladder
with the house bots.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from arena.protocol.names import HOUSE_BOTS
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


def compare(folder, files, house, per_pair, per_bot):
    folder.mkdir()
    log = folder / "robin.jsonl"
    command = [sys.executable, "-m", "arena", "tournament", *files, *house, "-n", str(per_pair)]
    subprocess.run([*command, "--log", log], check=True, capture_output=True, timeout=1800)
    show(f"round robin, {per_pair} a pairing", log)
    with serving(folder, config="[pools.duel]\npace = 0", house=bool(house)) as server:
        address = ["127.0.0.1", str(server.port)]
        bots = [subprocess.Popen([sys.executable, f, *address, f.stem, "duel", str(per_bot)]) for f in files]
        for process in bots:
            process.wait(1800)
    show(f"ladder, {per_bot} a bot", server.data)
    pairs = Counter(" and ".join(sorted(record.players)) for record in server.records())
    print("  met:", ", ".join(f"{pair} {count}" for pair, count in pairs.most_common()))


def main():
    with tempfile.TemporaryDirectory() as name:
        files = []
        for bot, noise in (NOISE | dict.fromkeys(ACCOMPLICES, 0.15)).items():
            files.append(Path(name, f"{bot}.py"))
            files[-1].write_text(SOURCE.format(noise=noise, accomplice=bot in ACCOMPLICES))
        compare(Path(name, "entrants"), files, (), per_pair=600, per_bot=2000)
        compare(Path(name, "house"), files[2:4], HOUSE_BOTS, per_pair=200, per_bot=150)


if __name__ == "__main__":
    main()
