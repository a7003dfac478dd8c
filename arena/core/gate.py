"""The gate: the one place that decides what the public may see.

The lobby asks it for every listing, watcher and `MATCH` line, and the site for everything that it reads.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from arena.core.protocol.names import account_of, is_house, is_visitor
from arena.core.record import Record
from arena.core.standing import Standing

_ALIAS = "hidden~"
"""No name that signs in can have a `~`, so an alias is nobody else's."""
_NOBODY = "~"
_NUMBERED = re.compile(r"v?[0-9]+", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.@-]*[A-Za-z0-9_-])?")


class Viewer(Struct, frozen=True):
    """Who is looking. By default, a stranger."""

    account: str = ""
    is_staff: bool = False


class Gate(Struct, frozen=True):
    """By default it lets everything pass."""

    hidden: dict[str, int] = {}
    """The number of each hidden account, or with `@` of each hidden entry, in lower case."""
    withheld: frozenset[str] = frozenset()
    """The finals whose champion has yet to be announced."""
    shown: frozenset[str] = frozenset()
    """The matches that a projector has played to the end."""
    standings_only: bool = False
    """Other matches are for their own players and the staff."""
    viewer: Viewer = Viewer()

    @property
    def is_restricted(self) -> bool:
        """Whether this viewer sees no matches but its own."""
        return self.standings_only and not self.viewer.is_staff

    @property
    def passes_all(self) -> bool:
        return not (self.hidden or self.withheld or self.is_restricted)

    def shows_results(self, pool: str | None) -> bool:
        """Return whether a pool's standings are public, and all else that is counted from its matches."""
        return pool not in self.withheld

    def shows_match(self, pool: str | None, match: str | None, players: Sequence[str]) -> bool:
        """Return whether a match, running or finished, may be seen. `players` are the real names.

        With none, it is whether any of a pool's may. A match in which no account plays is nobody's secret.
        """
        if match in self.shown:
            return True
        if pool in self.withheld:
            return False
        if not (self.is_restricted and players):
            return not self.is_restricted
        return any(map(self.shows_play_of, players)) or all(is_house(n) or is_visitor(n) for n in players)

    def shows_play_of(self, entry: str) -> bool:
        """Return whether all of an entry's decisions may be seen, and what is learnt from them."""
        return not self.is_restricted or account_of(entry) == self.viewer.account

    def record(self, record: Record) -> Record | None:
        """Return the record, changed in place, if it is public. No die depends on a name, so it verifies."""
        return self.renamed(record) if self.shows_match(record.pool, record.match, record.players) else None

    def renamed(self, record: Record) -> Record:
        if self.hidden:
            record.players = list(map(self.name, record.players))
            for step in record.steps():
                step.detail = step.detail and self.text(step.detail)
        return record

    def standings(self, rows: Iterable[Standing]) -> list[Standing]:
        public = (row for row in rows if self.shows_results(row.pool))
        return [self._standing(row) if self._hides(row) else row for row in public]

    def name(self, name: str) -> str:
        """`rude@v2` of a hidden account is `hidden~1@v2`; the hidden entry `ann@rude` is `ann@hidden~2`."""
        if not self.hidden:
            return name
        account, at, version = name.partition("@")
        if at and (number := self.hidden.get(name.lower())):
            version = f"{_ALIAS}{number}"
        elif at and account.lower() in self.hidden and not _NUMBERED.fullmatch(version):
            version = blake2b(version.lower().encode(), digest_size=3).hexdigest()  # It may be as rude.
        if number := self.hidden.get(account.lower()):
            account = f"{_ALIAS}{number}"
        return account + at + version

    def text(self, text: str) -> str:
        """Replace the hidden names in a trouble or a fault's cause."""
        return _WORD.sub(lambda word: self.name(word[0]), text) if self.hidden else text

    def real(self, asked: str, names: Callable[[], Iterable[str]]) -> str:
        """Return the entry among `names`, or the account of one, that the public knows by this name.

        A hidden name stands for nobody, so that no answer confirms a guess.
        """
        if _ALIAS not in asked.lower():
            return asked if self.name(asked) == asked else _NOBODY
        known = (each for entry in names() for each in (entry, account_of(entry)))
        return next((each for each in known if self.name(each).lower() == asked.lower()), _NOBODY)

    def _hides(self, row: Standing) -> bool:
        return bool(self.hidden and (row.surprise or self.name(row.name) != row.name))

    def _standing(self, row: Standing) -> Standing:
        surprise = row.surprise and replace(row.surprise, opponent=self.name(row.surprise.opponent))
        return replace(row, name=self.name(row.name), account=self.name(row.account), surprise=surprise)
