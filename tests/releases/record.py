"""python -m tests.releases.record FOLDER: keep what this release writes and says, for later ones to honour.

Run it once for each new format version, into a new folder here. Never change an old folder.
"""

import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from arena.core.game.presets import PRESETS
from arena.core.protocol.moves import format_move
from tests.releases.contest import record_contest
from tests.releases.surface import surface
from tests.support.games import random_move
from tests.support.lobby import Hall, pool
from tests.support.serving import eventually, serving
from tests.support.tools import arena

RULES = [*PRESETS, "tavern,start_dice=2,reveal=one-by-one,wild=after-loss,weights=1,1,2,2,3,3"]
CONFIG = """window = 500

[pools.duel]
rules = "classic,start_dice=2"

[pools.perudo]
seats = 4
rules = "perudo"
"""


def record_dialogue(rules):
    """Three seats and a watcher. `NAME> ` starts a line that a client sent, and `NAME< ` one that it got."""
    hall, rng, script = Hall(pool(rules, seats=3)), random.Random(rules), [f"RULES {rules}"]
    peers = {name: hall.connect() for name in ("eve", "ann", "bob", "cy")}

    def say(name, text):
        script.append(f"{name}> {text}")
        peers[name].send(text)
        for other, peer in peers.items():
            peer.read()
            script.extend(f"{other}< {line}" for line in peer.text)
            peer.text.clear()

    for command in ("POOLS", "WATCH duel", "PING", "PLAY", "DANCE"):
        say("eve", command)
    for name in ("ann", "bob", "cy"):
        say(name, f"HELLO {name} secret=s tables=2")
        say(name, "PLAY duel matches=1")
    for command in ("WHO", "LIVE", "RANK"):
        say("eve", command)
    mistakes = ["BID 0 9", "BID", "FOLD"]
    while hall.lobby.tables.live:
        (table,) = hall.lobby.tables.live.values()
        name, game = table.on_turn.name, table.match.game
        if mistakes:
            move = mistakes.pop()
        elif game.round > 3:
            move = "RESIGN"
        else:
            move = format_move(random_move(game.view(), rng))
        say(name, f"{move} id={table.match.turn_id}")
    for command in ("LIAR", "LIAR id=1", "STOP", "QUIT"):
        say("ann", command)
    return script


def record_data(scratch, target):
    with serving(scratch, config=CONFIG, house=True) as server:
        for name, pool_name in (("ann", "duel"), ("ann@v2", "perudo"), ("bob", "duel"), ("mallory", "duel")):
            server.connect(f"HELLO {name} secret=open-sesame\nPLAY {pool_name} matches=3").play_until("DONE")
        server.connect("HELLO cy\nPLAY duel").until("TURN")
        for action in ("kick cy", "ban mallory", "void mallory", "retire ann@v2"):
            assert arena("admin", *action.split(), "--data", server.data).returncode == 0
    (first,) = (server.data / "matches").iterdir()
    first.with_name(first.name.replace("001", "002")).touch()  # So that the first is gzipped.
    with serving(scratch, config=CONFIG, house=True) as server:
        server.connect("HELLO di\nPLAY duel matches=2").play_until("DONE")
        eventually(lambda: not first.exists())
    shutil.copytree(server.data, target / "data", ignore=shutil.ignore_patterns("*.lock"))
    (target / "arena.toml").write_text(CONFIG)


def main(target):
    target.mkdir()
    (target / "dialogue.txt").write_text("".join(f"{line}\n" for r in RULES for line in record_dialogue(r)))
    (target / "surface.json").write_text(json.dumps(surface(), indent=1) + "\n")
    with tempfile.TemporaryDirectory() as scratch:
        record_data(Path(scratch), target)
        record_contest(Path(scratch) / "contest", target)
        for number, rules in enumerate(RULES):
            log = Path(scratch) / f"{number}.jsonl"
            assert arena(
                "match", "house-bluffer", "house-random", "-n", 2, "--rules", rules, "--log", log
            ).stdout
            with (target / "matches.jsonl").open("ab") as out:
                out.write(log.read_bytes())
        ranks = {"data": Path(scratch) / "data", "matches.jsonl": target / "matches.jsonl"}
        ranks = {name: json.loads(arena("rank", path, "--json").stdout) for name, path in ranks.items()}
    (target / "rank.json").write_text(json.dumps(ranks, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
