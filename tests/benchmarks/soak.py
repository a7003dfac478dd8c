"""Kill, freeze, delete and corrupt at random under light load: `soak [SECONDS [SEED]]`. Linux only.

Every `END` seen must be logged once, no rated match may hold a fault or a forfeit, as the players here make
none, and each trouble must be announced and then clear. Where the docs ask a host to act, so does this.
"""

import gzip
import json
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from arena.ladder.admin import actions, control
from arena.results.index.database import reading
from arena.results.log.files import log_files
from arena.results.log.read import read_records
from tests.site.visiting import get
from tests.support.mishaps import MISHAPS, child_of, logged_ids, settle_accounts
from tests.support.serving import Wire, eventually, serving
from tests.support.tools import arena

POOLS = {"ann": "duel", "bob": "duel", "cy": "alone"}
"""Cy meets only house bots. The clock is shorter than a hung one takes to be restarted."""
CLOCK = 'rules = "classic,start_dice=2"\nmove_ms = 3000\nbank_ms = 0\npace = 0\n'
CONFIG = f"[pools.duel]\n{CLOCK}[pools.alone]\n{CLOCK}"
CHILDREN = {"the indexer": "arena.ladder.indexer", "the site": "arena.site", "house-odds": "house-odds"}
FILES = ("accounts.sqlite", "voids.jsonl", "ladder.json", "control.json")


@dataclass
class Outcome:
    ends: set = field(default_factory=set)
    mishaps: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


class Soak:
    def __init__(self, folder, seed):
        self.folder, self.data, self.rng = folder, folder / "data", random.Random(seed)
        self.outcome, self.over, self.running = Outcome(), threading.Event(), ExitStack()
        self.secrets = {}
        self.invite()
        self.admin("invite", "cheat")
        self.admin("void", "cheat")
        self.start()

    def admin(self, *args):
        return arena("admin", *args, "--data", self.data).stdout

    def invite(self):
        self.secrets |= dict(line.split(",") for line in self.admin("invite", *POOLS).splitlines()[1:])

    def start(self):
        self.server = self.running.enter_context(serving(self.folder, config=CONFIG, house=True, web=True))
        self.read_to = 0

    def play(self, name):
        while not self.over.wait(0.2):
            with suppress(OSError, AssertionError), ExitStack() as stack:
                stack.callback((wire := Wire(self.server.port)).close)
                wire.send(f"HELLO {name} secret={self.secrets[name]} tables=2\nPLAY {POOLS[name]}")
                while True:
                    line = wire.until("TURN", "END")
                    wire.heard.clear()
                    if line.verb == "END":
                        self.outcome.ends.add(line.keys["match"])
                        continue
                    time.sleep(0.03)
                    with suppress(OSError):  # An `END` may still be there to read.
                        wire.send(f"{'LIAR' if 'liar' in line.keys['can'] else 'RAISE'} id={line.keys['id']}")

    def announced(self, words):
        def is_told(texts):
            return any(words in text for text in texts)

        def output():
            return [line for line in self.server.stderr[self.read_to :].splitlines() if "trouble: " in line]

        eventually(lambda: is_told(output()), f"{words!r} in the output")
        eventually(
            lambda: is_told(control.perform(self.data, actions.Status(), print)["troubles"]),
            f"{words!r} in status",
        )
        if words != "the site":
            for path in ("/healthz", "/metrics"):
                eventually(lambda path=path: words in get(self.server.web, path).text, f"{words!r} in {path}")

    def all_clear(self):
        """And play goes on."""
        eventually(lambda: get(self.server.web, "/healthz").status == 200, "the troubles to clear")
        ends = len(self.outcome.ends)
        eventually(lambda: len(self.outcome.ends) > ends + 3, "more matches")
        self.read_to = len(self.server.stderr)

    def signal_child(self, name, number):
        os.kill(eventually(lambda: child_of(self.server, CHILDREN[name]), name), number)
        self.announced(name)

    def freeze_server(self):
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: "frozen" in get(self.server.web, "/healthz").text, "the site to tell")
        finally:
            self.server.process.send_signal(signal.SIGCONT)

    def kill_server(self, lost=None):
        self.server.process.kill()
        eventually(lambda: "ended without" in get(self.server.web, "/healthz").text, "the site to tell")
        self.running.close()
        if lost:
            (self.data / lost).unlink()
        self.start()
        if lost in ("accounts.sqlite", "voids.jsonl"):
            self.announced(lost)
        if lost == "accounts.sqlite":
            self.invite()

    def spoil(self, name):
        settle_accounts(self.data)
        MISHAPS[self.rng.choice(list(MISHAPS))](self.data / name)
        self.announced(name)

    def spoil_index(self):
        """The indexer may be writing, and so overwrite the damage before anybody can find it."""
        path, ends = self.data / "index.sqlite", len(self.outcome.ends)
        MISHAPS[self.rng.choice(list(MISHAPS))](path)

        def is_sound():
            with suppress(sqlite3.DatabaseError), reading(path) as db:
                indexed = db.execute("SELECT count(*) FROM matches").fetchone()[0]
                return indexed > ends and db.execute("PRAGMA integrity_check").fetchone() == ("ok",)

        eventually(is_sound, "a sound index")

    def remove_lock(self):
        (self.data / "server.lock").unlink()
        self.announced("server.lock")

    def spoil_open_log(self, mishap):
        MISHAPS[mishap](max(self.data.glob("matches/*.jsonl")))
        self.announced("while in use")
        if mishap in ("replace", "halve", "garble"):  # What they leave behind is for the host to look at.
            eventually(self.accept_damage, "the damaged lines to be accepted")

    def accept_damage(self):
        if "cannot be read" in (health := get(self.server.web, "/healthz")).text:
            self.admin("accept", "log")
        return health.status == 200

    def spoil_old_log(self):
        def old_logs():
            return [
                path
                for path in self.data.glob("matches/*.gz")
                if b'"match"' in gzip.decompress(path.read_bytes())
            ]

        if not old_logs():
            self.spoil_open_log("gzip")
        path = self.rng.choice(sorted(old_logs()))
        backup = path.read_bytes()
        MISHAPS[self.rng.choice(["remove", "replace", "empty", "halve", "garble"])](path)
        try:
            self.announced(path.stem)
        finally:
            path.write_bytes(backup)

    def remove_folder(self, name):
        gone = (self.folder / name).rename(self.folder / "gone")
        self.announced("while in use")
        for path in log_files(gone)[:-1]:  # As from a backup. The last was open, and is the server's to save.
            shutil.copy(path, self.data / "matches")
        shutil.rmtree(gone)
        time.sleep(1)
        eventually(self.accept_damage, "the damaged lines to be accepted")

    def mishaps(self):
        """Every kind, in a new order each time round."""
        signals = (signal.SIGKILL, signal.SIGSTOP)
        kinds = {
            **{f"{n.name} {name}": partial(self.signal_child, name, n) for name in CHILDREN for n in signals},
            "SIGSTOP the server": self.freeze_server,
            **{
                f"SIGKILL the server, and remove {name}": partial(self.kill_server, name)
                for name in ("accounts.sqlite", "voids.jsonl", "index.sqlite", "ladder.json")
            },
            **{f"spoil {name}": partial(self.spoil, name) for name in FILES},
            **{f"{mishap} the open log": partial(self.spoil_open_log, mishap) for mishap in MISHAPS},
            **{f"remove {name}": partial(self.remove_folder, name) for name in ("data", "data/matches")},
            "spoil index.sqlite": self.spoil_index,
            "remove server.lock": self.remove_lock,
            "spoil an old log": self.spoil_old_log,
        }
        while True:
            yield from self.rng.sample(list(kinds.items()), len(kinds))

    def judge(self):
        outcome, (ids, _) = self.outcome, logged_ids(self.data)
        outcome.failures += [
            f"{match} is logged {ids[match]} times" for match in outcome.ends if ids[match] != 1
        ]
        for record in read_records([self.data], lambda _: None):
            if record.rated and (record.reason != "played" or any(step.reason for step in record.steps())):
                outcome.failures.append(f"{record.match} is rated, though spoilt")
        if json.loads(self.admin("status", "--json"))["voided"] != ["cheat"]:
            outcome.failures.append("the void is lost")


def soak(folder, seconds, seed, tell=lambda text: None):
    run = Soak(folder, seed)
    players = [threading.Thread(target=run.play, args=(name,), daemon=True) for name in POOLS]
    try:
        for player in players:
            player.start()
        run.all_clear()
        began = time.monotonic()
        for name, mishap in run.mishaps():
            if (spent := time.monotonic() - began) > seconds:
                break
            tell(f"{spent:4.0f} s  {name}")
            run.outcome.mishaps[name] += 1
            try:
                mishap()
                run.all_clear()
            except AssertionError as error:
                run.outcome.failures.append(f"{name}: {error}\n{run.server.stderr[-2000:]}")
                break
    finally:
        run.over.set()
        run.server.process.terminate()  # First, or the players' going would be forfeits of their own.
        run.server.process.wait()
        run.running.close()
    for player in players:
        player.join()
    run.judge()
    return run.outcome


def main(seconds=600, seed=1):
    with tempfile.TemporaryDirectory() as folder:
        outcome = soak(Path(folder), seconds, seed, partial(print, flush=True))
    print(
        f"{outcome.mishaps.total()} mishaps of {len(outcome.mishaps)} kinds; {len(outcome.ends):,} ENDs seen"
    )
    print("\n".join(outcome.failures) or "each was logged once, none was spoilt, and each trouble cleared")
    sys.exit(bool(outcome.failures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
