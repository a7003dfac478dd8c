"""What stands between a lost accounts database and a stranger who wants a rated name."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from arena.core.protocol.names import account_of, is_house
from arena.ladder.store.database import FILE, LOCKED, SCHEMA, Accounts, Damaged
from arena.results.index.database import INDEX
from arena.results.index.decisions import Decision, decisions_of, read_decisions
from arena.results.index.query import Index
from arena.results.log.disk import inode, remove_journal, set_aside, stamp, write_whole
from arena.results.log.files import MATCHES, VOIDS
from arena.results.log.read import Warn, read_results
from arena.results.log.write import encode
from arena.text import first_few, plural


def lock_unknown_names(data: Path, accounts: Accounts, hosted: Iterable[str] = ()) -> None:
    """Lock each account that has rated matches, but of which the database knows nothing."""
    known = accounts.accounts().keys() | set(map(account_of, hosted))
    names: set[str] = set()
    if accounts.entries():  # Or else it is new, and too much depends on this to trust the index.
        with suppress(sqlite3.DatabaseError, msgspec.DecodeError):
            names = {row.name for row in Index(data / INDEX).standings()}
    if names:  # The index has the standings of the open season alone.
        seasons = decisions_of([data], lambda _: None).seasons
        names |= {row.name for season in seasons for row in season.standings}
    elif (data / MATCHES).is_dir():
        results = read_results([data], lambda _: None)
        names = {name for result in results if result.rated is not False for name in result.players}
    if unknown := sorted(name for name in names if account_of(name) not in known and not is_house(name)):
        with accounts.transaction():
            for name in unknown:
                accounts.set_secret(account_of(name), LOCKED)
                accounts.add_entry(name)


def locked_trouble(accounts: Accounts) -> str | None:
    if not (names := accounts.locked()):
        return None
    return (
        f"{FILE} has lost {plural(len(names), 'rated account')} ({first_few(names)}), now locked; "
        "restore a backup, give out new secrets with `arena admin invite`, "
        "or free the names with `arena admin accept accounts`"
    )


def mend_voids(data: Path, accounts: Accounts, mended: Warn) -> str | None:
    """Put back what the file has lost, from its copy among the accounts, and bring that copy up to date.

    Returns the trouble, if lines are left that cannot be read. Raises OSError or ArenaError.
    """
    path = data / VOIDS
    damage: list[str] = []
    spare = msgspec.json.Decoder(Decision).decode_lines(accounts.spare_voids())
    lines = read_decisions(path, damage.append)
    if not set(spare) <= set(lines):
        lines, damage = list(dict.fromkeys(spare + lines)), []
        set_aside(path)
        write_whole(path, b"".join(map(encode, lines)))
        mended(f"{VOIDS} was removed or changed; its voids, hidden names and seasons have been put back")
    if lines != spare:
        accounts.set_spare_voids(b"".join(map(encode, lines)))
    if damage:
        first = damage[0].removeprefix(f"{path}:").partition(":")[0]
        return (
            f"line {first} of {VOIDS} cannot be read, so what it decided does not hold; correct or delete it"
        )
    return None


class ServedAccounts(Accounts):
    """The server's connection. It keeps a copy in memory, from which `mend` puts a lost file back.

    Until the file can be opened, as on a full disk, it answers from that copy and refuses to write.
    """

    def __init__(self, data: Path, hosted: Sequence[str] = ()) -> None:
        self._path = data / FILE
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        self._seen: object = None
        self._opened: object = None
        if (found := stamp(self._path)) and found.size:
            with Accounts(data, briefly=True) as stored, self._errors():
                stored.check()
                stored._db.backup(self._db)
        else:
            self._db.executescript(SCHEMA)
        before = self._db.total_changes
        lock_unknown_names(data, self, hosted)
        for name in hosted:  # So that `arena admin` knows them.
            self.add_entry(name)
        self._copy = self._copy_of(self._db)
        self._must_write = not (found and found.size) or self._db.total_changes > before
        self._run("PRAGMA query_only = ON")

    def __exit__(self, *_: object) -> None:
        self._db.close()
        self._copy.close()

    def has_changed(self) -> bool:
        """Since `mend` last succeeded."""
        return self._stamps() != self._seen

    def mend(self) -> bool:
        """Bring the copy up to date, or the file back. True if the file had been lost. Raises ArenaError."""
        with self._errors():
            stamps = self._stamps()
            lost = not self._must_write and not self._refresh_copy()
            if lost or self._must_write:
                self._write_back(lost)
            if self._opened is None:
                db = self._connect(alone=False)
                db.execute("SELECT 1 FROM accounts").fetchall()  # The first read makes the journal's files.
                self._db.close()
                self._db, self._opened = db, self._inodes()
            self._seen = stamps
        return lost

    def _refresh_copy(self) -> bool:
        """Whether the file is sound. Ours may have it cached, so a new connection is asked."""
        if self._opened is not None and self._opened != self._inodes():
            self._adopt(self._db)  # A file that has lost its name can still be read.
            return False
        if not self._path.is_file():
            return False
        with closing(sqlite3.connect(self._path)) as db:
            return self._adopt(db)

    def _adopt(self, db: sqlite3.Connection) -> bool:
        """Take it as the copy, unless it is damaged or has lost rows that nobody deleted."""
        try:
            with self._errors():
                copy = self._copy_of(db)
                sound = copy.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
                sound = sound and _rows(copy) >= _rows(self._copy)
        except Damaged:
            return False
        if sound:
            copy, self._copy = self._copy, copy
        copy.close()
        return sound

    def _write_back(self, lost: bool) -> None:
        draft = self._path.with_name(f".{FILE}.tmp")
        try:
            draft.unlink(missing_ok=True)
            draft.touch(0o600)
            with closing(sqlite3.connect(draft)) as db:
                self._copy.backup(db)
            standby = self._copy_of(self._copy)
            standby.execute("PRAGMA query_only = ON")
            self._db.close()
            self._db, self._opened = standby, None
            if lost:
                set_aside(self._path)
            remove_journal(self._path)
            draft.replace(self._path)
            self._must_write = False
        finally:
            draft.unlink(missing_ok=True)

    @staticmethod
    def _copy_of(db: sqlite3.Connection) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:", isolation_level=None)
        try:
            db.backup(copy)
        except sqlite3.Error:
            copy.close()
            raise
        return copy

    def _stamps(self) -> object:
        return self._inodes(), stamp(self._path), stamp(Path(f"{self._path}-wal"))

    def _inodes(self) -> object:
        return [inode(Path(f"{self._path}{suffix}")) for suffix in ("", "-wal", "-shm")]


def _rows(db: sqlite3.Connection) -> int:
    """How many were ever written, which never falls in a sound database."""
    tables = ("accounts", "entries", "uploads", "choices", "people")
    kept = sum(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables)
    return int(kept + db.execute("SELECT total(row_count) FROM deletions").fetchone()[0])
