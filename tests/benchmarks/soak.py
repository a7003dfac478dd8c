"""Kill, freeze, delete and corrupt at random under light load: `soak [SECONDS [SEED [WORD]]]`. Linux only.

Nothing that was acknowledged may be lost: an `END`, an upload, a host's action or a browser's sign-in. No
rated match may hold a fault or a forfeit, as the players here make none. Each trouble must be announced and
then clear. Where the docs ask a host to act, so does this.
"""

import gzip
import hashlib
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

import httpx

from arena.errors import ArenaError
from arena.ladder.admin import actions
from arena.ladder.admin.control import perform
from arena.ladder.submissions.versions import Versions
from arena.results.index.database import reading
from arena.results.log.files import log_files
from arena.results.log.read import read_records
from arena.results.state.database import COPY, FILE, VERSION
from arena.results.state.reading import open_file, read
from tests.site.visiting import get
from tests.support.mishaps import MISHAPS, child_of, kill_in_upgrade, logged_ids, settle_accounts
from tests.support.serving import PATIENCE_S, Wire, eventually, serving
from tests.support.submitted import shell_bot
from tests.support.tools import arena

POOLS = {"ann": "duel", "bob": "duel", "cy": "alone"}
"""Cy meets only house bots. The clock is shorter than a hung one takes to be restarted."""
CLOCK = 'rules = "classic,start_dice=2"\nmove_ms = 3000\nbank_ms = 0\npace = 0\n'
CONFIG = f"[submissions]\nuploads_per_day = 1000\n[pools.duel]\n{CLOCK}[pools.alone]\n{CLOCK}"
CHILDREN = {"the indexer": "arena.ladder.indexer", "the site": "arena.site.child", "house-odds": "house-odds"}
OLD_FOLDER = Path(__file__).parents[1] / "releases/e30f87e/data"


@dataclass
class Outcome:
    ends: set = field(default_factory=set)
    destroyed: set = field(default_factory=set)
    """The matches that were overwritten in the log."""
    uploads: set = field(default_factory=set)
    """The hashes of those that were acknowledged."""
    bans: list = field(default_factory=list)
    upgrades: Counter = field(default_factory=Counter)
    """How far each had got when it was killed."""
    mishaps: Counter = field(default_factory=Counter)
    failures: list = field(default_factory=list)


class Soak:
    def __init__(self, folder, seed):
        self.folder, self.data, self.rng = folder, folder / "data", random.Random(seed)
        self.outcome, self.over, self.running = Outcome(), threading.Event(), ExitStack()
        self.secrets = dict(line.split(",") for line in self.admin("invite", *POOLS, "di").splitlines()[1:])
        self.admin("invite", "cheat")
        self.admin("void", "cheat")
        self.start()
        self.browser = httpx.Client(timeout=PATIENCE_S, trust_env=False)
        self.browser.post(
            f"{self.server.web}/my/sign-in", data={"account": "di", "secret": self.secrets["di"]}
        )

    def admin(self, *args):
        return arena("admin", *args, "--data", self.data).stdout

    def do(self, action):
        return perform(self.data, action, lambda _: None)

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
        eventually(lambda: is_told(self.do(actions.Status())["troubles"]), f"{words!r} in status")
        if words != "the site":
            for path in ("/healthz", "/metrics"):
                eventually(lambda path=path: words in get(self.server.web, path).text, f"{words!r} in {path}")

    def all_clear(self):
        """And play goes on."""
        eventually(lambda: get(self.server.web, "/healthz").status == 200, "the troubles to clear")
        ends = len(self.outcome.ends)
        eventually(lambda: len(self.outcome.ends) > ends + 3, "more matches")
        eventually(lambda: not Versions(read(self.data)).queue(), "the queue to be built")
        self.check_acknowledged()
        self.read_to = len(self.server.stderr)

    def check_acknowledged(self):
        versions, status = Versions(read(self.data)), self.do(actions.Status())
        kept = Counter(version.sha256 for version in versions.versions() if versions.is_whole(version))
        assert all(kept[upload] == 1 for upload in self.outcome.uploads), "an upload is lost or doubled"
        assert status["banned"] == sorted(self.outcome.bans), "a ban is lost"
        assert status["voided"] == ["cheat"], "the void is lost"
        assert "Sign out" in self.browser.get(f"{self.server.web}/my").text, "the browser is signed out"

    def ban(self):
        self.do(actions.Ban(name := f"stranger{len(self.outcome.bans)}"))
        self.outcome.bans.append(name)

    def upload(self):
        """Send the form, which is answered before the build. Returns whether it was acknowledged."""
        bot = f"{shell_bot(on_turn='sleep 0.1;')}# {self.rng.random()}\n".encode()
        with suppress(httpx.TransportError):
            answer = self.browser.post(
                f"{self.server.web}/my/upload", files={"bot": ("bot.sh", bot)}, follow_redirects=True
            )
            if "bot.sh is handed in" in answer.text:
                self.outcome.uploads.add(hashlib.sha256(bot).hexdigest())
                return True
        return False

    def acknowledge(self):
        """Leave the server with something new to lose."""
        self.ban()
        assert self.upload(), "an upload was not taken"

    def signal_child(self, name, number):
        os.kill(eventually(lambda: child_of(self.server, CHILDREN[name]), name), number)
        self.announced(name)

    def freeze_server(self):
        self.server.process.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: "frozen" in get(self.server.web, "/healthz").text, "the site to tell")
        finally:
            self.server.process.send_signal(signal.SIGCONT)

    def restart(self, number=signal.SIGKILL, meanwhile=lambda: None):
        self.server.process.send_signal(number)
        if number != signal.SIGKILL:  # The second signal abandons the matches.
            self.server.process.send_signal(signal.SIGINT)
        self.server.process.wait()
        self.running.close()
        meanwhile()
        self.start()

    def stop_in_build(self, number):
        self.acknowledge()
        time.sleep(self.rng.uniform(0, 1.5))
        self.restart(number)

    def kill_in_upload(self):
        """Between the file's arrival and the answer, or just after it."""
        (sender := threading.Thread(target=self.upload)).start()
        while sender.is_alive() and not any(self.data.glob("submissions/.incoming/*")):
            time.sleep(0.0005)
        time.sleep(self.rng.uniform(0, 0.02))
        self.restart(meanwhile=sender.join)

    def kill_and_spoil(self, name):
        def spoil():
            settle_accounts(self.data)
            self.any_mishap(self.data / name)

        self.acknowledge()
        self.restart(meanwhile=spoil)
        if name == FILE:
            self.announced(FILE)
            self.do(actions.Accept("accounts"))

    def kill_upgrades(self):
        """Of a folder beside ours. Whoever opens it next must find what an unharmed upgrade gives."""

        def contents(data):
            status = perform(data, actions.Status(), lambda _: None)
            db = open_file(data / FILE)
            tables = [name for (name,) in db.run("SELECT name FROM sqlite_schema WHERE type = 'table'")]
            rows = {table: db.run(f"SELECT * FROM {table}") for table in tables if table != "revision"}
            return rows | {"status": status, "files": sorted(path.name for path in data.glob("*.json*"))}

        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            whole = contents(shutil.copytree(OLD_FOLDER, Path(scratch, "unharmed")))
            for number in range(5):
                kill_in_upgrade(data := shutil.copytree(OLD_FOLDER, Path(scratch, str(number))), self.rng)
                is_committed = open_file(data / FILE).version() == VERSION
                is_over = (data / COPY).exists()
                self.outcome.upgrades["over" if is_over else "committed" if is_committed else "begun"] += 1
                found = contents(data)
                # A server that got past the upgrade has gone on to store its own address, config and finals.
                wrong = [
                    key for key in whole if found[key] != whole[key] and not (is_over and key == "facts")
                ]
                assert not wrong, f"an upgrade left {wrong} half done"

    def any_mishap(self, path):
        MISHAPS[self.rng.choice(list(MISHAPS))](path)

    def spoil_database(self):
        self.acknowledge()
        settle_accounts(self.data)
        self.any_mishap(self.data / FILE)
        self.announced(FILE)
        with suppress(ArenaError):  # It may have lost what it had yet to acknowledge, such as a verdict.
            self.do(actions.Accept("accounts"))

    def spoil_copy(self):
        def is_sound():
            with suppress(ArenaError):
                return open_file(self.data / COPY).copy().version() == VERSION

        self.any_mishap(self.data / COPY)
        eventually(is_sound, "a sound copy")

    def spoil_version(self):
        path = self.rng.choice(sorted(self.data.glob("submissions/di/*/bot.sh")))
        backup = path.read_bytes()
        self.any_mishap(path)
        try:
            self.announced("submissions/ has lost")
        finally:
            path.write_bytes(backup)

    def spoil_index(self):
        """The indexer may be writing, and so overwrite the damage before anybody can find it."""
        path, ends = self.data / "index.sqlite", len(self.outcome.ends)
        self.any_mishap(path)

        def is_sound():
            with suppress(sqlite3.DatabaseError), reading(path) as db:
                indexed = db.execute("SELECT count(*) FROM matches").fetchone()[0]
                return indexed > ends and db.execute("PRAGMA integrity_check").fetchone() == ("ok",)

        eventually(is_sound, "a sound index")

    def remove_lock(self):
        (self.data / "server.lock").unlink()
        self.announced("server.lock")

    def spoil_open_log(self, mishap):
        """A file that is cut or overwritten in place has no copy, so its matches are announced as lost."""
        is_in_place = mishap in ("empty", "halve", "garble")
        eventually(lambda: not self.unlogged(), "every END to be in the log")
        MISHAPS[mishap](max(self.data.glob("matches/*.jsonl")))
        self.announced("admin accept log" if is_in_place else "while in use")
        if is_in_place or mishap == "replace":  # What they leave behind is for the host to look at.
            eventually(self.accept_damage, "the damage to be accepted")
        if is_in_place:
            self.outcome.destroyed |= self.unlogged()

    def unlogged(self):
        ends = self.outcome.ends - self.outcome.destroyed
        while True:
            with suppress(FileNotFoundError):  # It has just been gzipped.
                return ends - logged_ids(self.data)[0].keys()

    def accept_damage(self):
        if "admin accept log" in (health := get(self.server.web, "/healthz")).text:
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
        if name == "data":
            self.announced("submissions/ has lost")
            shutil.copytree(gone / "submissions", self.data / "submissions", dirs_exist_ok=True)
        shutil.rmtree(gone)
        time.sleep(1)
        eventually(self.accept_damage, "the damaged lines to be accepted")

    def mishaps(self):
        """Every kind, in a new order each time round."""
        signals = (signal.SIGKILL, signal.SIGSTOP)
        kinds = {
            **{f"{n.name} {name}": partial(self.signal_child, name, n) for name in CHILDREN for n in signals},
            "SIGSTOP the server": self.freeze_server,
            "SIGKILL in an upload": self.kill_in_upload,
            "SIGKILL in a build": partial(self.stop_in_build, signal.SIGKILL),
            "SIGTERM in a build": partial(self.stop_in_build, signal.SIGTERM),
            "SIGKILL in upgrades": self.kill_upgrades,
            **{
                f"SIGKILL, and spoil {name}": partial(self.kill_and_spoil, name)
                for name in (FILE, COPY, "index.sqlite")
            },
            f"spoil {FILE}": self.spoil_database,
            f"spoil {COPY}": self.spoil_copy,
            "spoil a version": self.spoil_version,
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
        if wrong := Counter(ids[match] for match in outcome.ends - outcome.destroyed if ids[match] != 1):
            outcome.failures.append(f"ENDs by how often they are logged: {dict(wrong)}")
        for record in read_records([self.data], lambda _: None):
            if record.rated and (record.reason != "played" or any(step.reason for step in record.steps())):
                outcome.failures.append(f"{record.match} is rated, though spoilt")


def soak(folder, seconds, seed, tell=lambda text: None, only=""):
    """`only` is a word in the name of each mishap that is wanted."""
    run = Soak(folder, seed)
    players = [threading.Thread(target=run.play, args=(name,), daemon=True) for name in POOLS]
    try:
        for player in players:
            player.start()
        run.acknowledge()
        run.all_clear()
        began = time.monotonic()
        for name, mishap in (each for each in run.mishaps() if only in each[0]):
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
        run.browser.close()
    for player in players:
        player.join()
    run.judge()
    return run.outcome


def main(seconds=600, seed=1, only=""):
    with tempfile.TemporaryDirectory() as folder:
        outcome = soak(Path(folder), int(seconds), int(seed), partial(print, flush=True), only)
    print(f"{outcome.mishaps.total()} mishaps of {len(outcome.mishaps)} kinds")
    print(
        f"acknowledged: {len(outcome.ends):,} ENDs, {len(outcome.uploads)} uploads, {len(outcome.bans)} bans"
    )
    print(f"matches that were overwritten in the log, and announced as lost: {len(outcome.destroyed):,}")
    print(f"upgrades killed, by how far they had got: {dict(outcome.upgrades)}")
    print("\n".join(outcome.failures) or "nothing was lost or spoilt, and each trouble was announced")
    sys.exit(bool(outcome.failures))


if __name__ == "__main__":
    main(*sys.argv[1:])
