"""A ladder's latest marks, and those that its students may see, as the database has them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import msgpack
from msgspec.structs import replace

from arena.core.times import timestamp
from arena.ladder.accounts.accounts import MEMBERS, Accounts
from arena.ladder.accounts.class_list import kind_of
from arena.ladder.accounts.people import is_email
from arena.results.marks import Facts, Mark, People
from arena.results.state.database import Database, Fact
from arena.results.state.manifest import Manifest
from arena.runtime.server.new_match import new_seed

FOLDER = "marking"
"""In the data folder, for the logs of the markings that the server runs."""
NOTE_SUFFIX = ".marking"
"""That of the file beside a marking's log."""


class Latest(Fact, tag="marking", frozen=True):
    secret: str = ""
    """The deals follow from it."""
    rubric: str = ""
    """The text of the last that was begun."""
    pool: str | None = None
    unfinished: bool = False
    marked: str | None = None
    """The time of the marks."""
    published: str | None = None
    """That of the marks that students see, which may be older."""


def notes_in(data: Path) -> list[Path]:
    """Return the files beside the logs. They quote the bots' stderr, and a recount can do without them."""
    return list((data / FOLDER).glob(f"*{NOTE_SUFFIX}"))


def members(db: Database) -> People:
    """Return each account that gets a mark, in the class list's order, with what is known of its people."""
    accounts, found = Accounts(db), dict[str, tuple[Facts, ...]]()
    for person in accounts.people():
        facts = tuple(person.columns.items())
        if not any(map(kind_of, person.columns)):  # The list had no headings that a gradebook would.
            facts += (("Email" if is_email(person.listed_as) else "Name", person.listed_as),)
        found[person.account.lower()] = (*found.get(person.account.lower(), ()), facts)
    hosted = db.fact(Manifest).hosted
    for name, account in sorted(accounts.accounts().items()):
        has_people = account.secret != MEMBERS  # Or else all its members have gone.
        if has_people and name not in hosted and not account.staff:
            found.setdefault(name, ((("Name", name),),))
    return found


class Markings:
    """Reads and writes the stored marks. Failures are ArenaError."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def latest(self) -> Latest:
        return self._db.fact(Latest)

    def begin(self, rubric: str, pool: str | None) -> None:
        latest = self.latest()
        self._db.keep(
            replace(latest, secret=latest.secret or new_seed(), rubric=rubric, pool=pool, unfinished=True)
        )

    def keep(self, marks: Sequence[tuple[Mark, bytes]]) -> None:
        """Replace the latest marks, each with its `packed` feedback. What students see stays as it is."""
        with self._db.transaction():
            self._db.write("DELETE FROM marks WHERE NOT published")
            for mark, feedback in marks:
                row = mark.account, msgpack.encode(mark), feedback
                self._db.write("INSERT INTO marks VALUES (?, 0, ?, ?)", *row)
            self._db.keep(replace(self.latest(), unfinished=False, marked=timestamp()))

    def publish(self, published: bool) -> None:
        """Show each student the latest feedback, or else none."""
        with self._db.transaction():
            self._db.write("DELETE FROM marks WHERE published")
            if published:
                self._db.write("INSERT INTO marks SELECT account, 1, mark, feedback FROM marks")
            latest = self.latest()
            self._db.keep(replace(latest, published=latest.marked if published else None))

    def marks(self) -> list[Mark]:
        rows = self._db.run("SELECT mark FROM marks WHERE NOT published ORDER BY rowid")
        return [msgpack.decode(mark, type=Mark) for (mark,) in rows]

    def feedback(self, account: str, *, published: bool) -> bytes | None:
        rows = self._db.run(
            "SELECT feedback FROM marks WHERE account = ? AND published = ?", account, published
        )
        return rows[0][0] if rows else None

    def forget(self, accounts: Iterable[str]) -> None:
        """Erase their marks, and their feedback, which may quote their code."""
        for account in accounts:
            self._db.write("DELETE FROM marks WHERE account = ?", account)
