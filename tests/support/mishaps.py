"""What can befall a file or a child of the server."""

import gzip
import json
import random
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from arena.results.log.files import log_files
from tests.support.tools import ARENA


def _gzip(path):
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()


def _replace(path):
    path.with_name("other").write_bytes(b"something else\n")
    path.with_name("other").replace(path)


def _cut(path, share):
    with path.open("r+b") as file:
        file.truncate(int(path.stat().st_size * share))


def _garble(path):
    with path.open("r+b") as file:
        file.write(random.Random(1).randbytes(max(path.stat().st_size // 2, 1)))


MISHAPS = {
    "remove": Path.unlink,
    "gzip": _gzip,
    "replace": _replace,
    "empty": lambda path: _cut(path, 0),
    "halve": lambda path: _cut(path, 0.45),
    "garble": _garble,
}


def settle_accounts(data):
    """Empty the journal into the database. Until then, damage to pages that the journal has does no harm."""
    with closing(sqlite3.connect(data / "accounts.sqlite")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def kill_in_upgrade(data, rng):
    """Start a server on a folder of an earlier format, and kill it soon after it has begun to write."""
    argv = [*ARENA, "serve", "--port", "0", "--no-web", "--no-house", "--data", data]
    journal = data / "accounts.sqlite-wal"
    journal.unlink()  # It is empty, and readers make none.
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as server:
        while not journal.exists():
            assert server.poll() is None
            time.sleep(0.0002)
        time.sleep(rng.choice([0.004, 0.015, 0.04]) * rng.random())
        server.kill()


def logged_ids(data):
    """How often each match is logged, and how many lines are torn. The arena's reader would drop a repeat."""
    ids, torn = Counter(), 0
    for file in log_files(data):
        text = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for line in text.split(b"\n"):
            try:
                ids.update([json.loads(line)["match"]] if line else [])
            except (ValueError, TypeError):
                torn += 1
    return ids, torn


def child_of(server, word):
    """The process id of the server's child whose command has this word, if there is one. Linux only."""
    for task in Path(f"/proc/{server.process.pid}/task").iterdir():
        with suppress(OSError):
            for pid in (task / "children").read_text().split():
                if word.encode() in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                    return int(pid)
    return None
