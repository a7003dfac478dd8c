"""What a host decides about results: voids, hidden names and seasons."""

from collections.abc import Iterator
from contextlib import suppress

from arena.core.protocol.names import account_of, is_house
from arena.core.times import timestamp
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.admin.accounts import Admin
from arena.ladder.control import Order, send_order
from arena.ladder.store.recovery import mend_voids
from arena.results.index.decisions import (
    ALL_SEASONS,
    Action,
    Decision,
    Decisions,
    Kind,
    Season,
    decide,
    decisions_of,
)
from arena.results.index.finals import read_finals
from arena.results.log.files import log_files
from arena.results.log.read import read_results

_LONGEST_SEASON_NAME = 60


class ResultsAdmin:
    """Each decision is one line added to the folder's record of them."""

    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        self._data = admin.data
        mend_voids(self._data, admin.accounts, admin.warn)

    def void(self, name: str, only_entry: bool, reason: str) -> Kind:
        """A name with `@` is an entry, and any other an account or else a match."""
        kind = self._known(name, ["entry"] if only_entry or "@" in name else ["account", "match"])
        self._decide(_about("void", kind, name, reason))
        if self._decisions().seasons:
            self._admin.warn("the standings of closed seasons are frozen, so they stay as they are")
        return kind

    def unvoid(self, name: str, reason: str) -> Kind:
        """Where `ann` is void both as an account and as an entry, the account comes first."""
        voided, account = self._decisions().voided, account_of(name)
        for kind in voided:
            if _key(kind, name) in voided[kind]:
                self._decide(_about("unvoid", kind, name, reason))
                if kind == "entry" and account in voided["account"]:
                    self._admin.warn(f"the whole account {account} is still void")
                return kind
        if account in voided["account"]:
            raise UsageError(f"the whole account is void; `arena admin unvoid {account}` restores it")
        raise UsageError(f"the results of {name} are not void")

    def hide(self, name: str) -> str:
        """Returns its alias."""
        self._decide(_about("hide", self._known(name, ["entry" if "@" in name else "account"]), name))
        return self._decisions().aliases.name(name)

    def unhide(self, name: str) -> None:
        if name.lower() not in self._decisions().aliases.hidden:
            raise UsageError(f"{name} is not hidden; `arena admin status` lists the names that are")
        self._decide(_about("unhide", "entry" if "@" in name else "account", name))

    def close_season(self, name: str | None) -> Season:
        from arena.results.index.ranking import freeze  # No other command should wait for numpy.

        closed = self._decisions().seasons
        name = f"Season {len(closed) + 1}" if name is None else name.strip()
        if not (0 < len(name) <= _LONGEST_SEASON_NAME and name.isprintable()) or name.lower() == ALL_SEASONS:
            raise UsageError(f"a season's name has 1 to {_LONGEST_SEASON_NAME} characters, and is not `all`")
        if name.lower() in (season.name.lower() for season in closed):
            raise UsageError(f"a season called {name} is closed already; give this one another name")
        # In this order, every match that started before `until` is either in the log or among the running.
        until = timestamp()
        answer = send_order(self._data, Order("running")) or {"running": []}
        if "running" not in answer:
            raise ArenaError("the server that is running is too old to have seasons; restart it")
        manifest = self._admin.manifest()
        finals = [final for pool, final in read_finals(self._data).items() if pool in manifest.pools]
        for final in finals:
            if final.round and final.stage != "over":
                raise ArenaError(f"the final {final.pool} is being played; close the season once it is over")
        season = Season(name, until, (), running=tuple(answer["running"]))
        season = freeze(self._data, manifest, season, self._admin.warn)
        if not season.standings:
            raise UsageError("the open season has no rated match yet, so there is nothing to close")
        if self._decisions().seasons != closed:
            raise ArenaError("another command has closed or reopened a season meanwhile")
        self._decide(Decision("close-season", season=season))
        for final in finals:
            if final.seed_from and not final.drawn:
                self._admin.warn(f"{final.pool} is yet to be drawn, so the new season will give its seeds")
        return season

    def reopen_season(self) -> Season:
        if not (closed := self._decisions().seasons):
            raise UsageError("no season has been closed here")
        self._decide(Decision("reopen-season"))
        return closed[-1]

    def _decisions(self) -> Decisions:
        return decisions_of([self._data], lambda _: None)  # A line that cannot be read is a trouble.

    def _decide(self, decision: Decision) -> None:
        decide(self._data, decision)
        with suppress(ArenaError, OSError):  # It is done, whether or not its second copy can be made yet.
            mend_voids(self._data, self._admin.accounts, self._admin.warn)
        self._admin.tell_server()

    def _known(self, name: str, kinds: list[Kind]) -> Kind:
        """Which of these kinds of thing has that name."""
        if is_house(name):
            raise UsageError(f"{name} cannot be an account or an entry of one: it is a house bot's name")
        wanted, names = {(kind, _key(kind, name)) for kind in kinds}, set()
        for kind, key in self._subjects():
            if (kind, key) in wanted:
                return kind
            if kind == kinds[0] != "match":
                names.add(key)
        raise UsageError(with_hint(f"there is no {' or '.join(kinds)} {name}", name, names))

    def _subjects(self) -> Iterator[tuple[Kind, str]]:
        """Logs may have been copied in from elsewhere, with names that this server never met."""
        yield from (("account", name) for name in self._admin.accounts.accounts())
        yield from (("entry", name.lower()) for name in self._admin.accounts.entries())
        for result in read_results([self._data], self._admin.warn) if log_files(self._data) else ():
            yield "match", result.match or ""
            for name in result.players:
                yield "account", account_of(name)
                yield "entry", name.lower()


def _key(kind: Kind, name: str) -> str:
    return name if kind == "match" else name.lower()


def _about(action: Action, kind: Kind, name: str, reason: str = "") -> Decision:
    return Decision(action, **{kind: _key(kind, name)}, reason=reason)  # type: ignore[arg-type]
