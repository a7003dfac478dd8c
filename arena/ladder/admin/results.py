"""The host's actions on results: rounds of a final, voids, retirements, hidden names and seasons."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from arena.core.gate import Gate
from arena.core.protocol.names import account_of, is_house
from arena.core.times import timestamp
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.admin.actions import (
    CloseSeason,
    Hide,
    ReopenSeason,
    Retire,
    StartRound,
    Unhide,
    Unvoid,
    Void,
)
from arena.ladder.admin.admin import Admin, changes, reports
from arena.ladder.finals.state import finals_in
from arena.ladder.submissions.deadlines import deadlines_in
from arena.results.log.files import log_files
from arena.results.log.read import read_results
from arena.results.state.decisions import ALL_SEASONS, Kind, Season, decisions_in
from arena.results.state.manifest import Manifest
from arena.runtime.channel import Request

_LONGEST_SEASON_NAME = 60


@changes.add
def _start_round(admin: Admin, action: StartRound) -> str:
    with admin.change("start", detail=action.final):
        return admin.need_server(", so no round can start").ladder.finals.start_round(action.final)


@changes.add
async def _void(admin: Admin, action: Void) -> Kind:
    name = action.name
    kind = await _kind_of(
        admin, name, ["entry"] if action.only_entry or "@" in name else ["account", "match"]
    )
    admin.record("void", reason=action.reason, **{kind: _key(kind, name)})
    if decisions_in(admin.db).seasons:
        admin.warn("the standings of closed seasons are frozen, so they stay as they are")
    return kind


@changes.add
def _unvoid(admin: Admin, action: Unvoid) -> Kind:
    voided, account = decisions_in(admin.db).voided, account_of(action.name)
    for kind in voided:
        if (key := _key(kind, action.name)) in voided[kind]:
            admin.record("unvoid", reason=action.reason, **{kind: key})
            if kind == "entry" and account in voided["account"]:
                admin.warn(f"the whole account {account} is still void")
            return kind
    if account in voided["account"]:
        raise UsageError(f"the whole account is void; `arena admin unvoid {account}` restores it")
    raise UsageError(f"the results of {action.name} are not void")


@changes.add
def _retire(admin: Admin, action: Retire) -> None:
    if not admin.accounts.entry(name := action.entry):
        raise UsageError(with_hint(f"there is no entry {name}", name, admin.accounts.entries()))
    with admin.change("retire" if action.retired else "unretire", entry=name.lower()):
        admin.accounts.set_retired(name, action.retired)
    if action.retired:
        admin.dismiss(name, "retired", only_entry=True)


@changes.add
async def _hide(admin: Admin, action: Hide) -> str:
    kind = await _kind_of(admin, action.name, ["entry" if "@" in action.name else "account"])
    admin.record("hide", **{kind: action.name.lower()})
    return Gate(decisions_in(admin.db).hidden).name(action.name)


@changes.add
def _unhide(admin: Admin, action: Unhide) -> None:
    if (name := action.name.lower()) not in decisions_in(admin.db).hidden:
        raise UsageError(f"{action.name} is not hidden; `arena admin status` lists the names that are")
    admin.record("unhide", **{"entry" if "@" in name else "account": name})


class _Freeze(Request[Season], frozen=True):
    season: Season


@reports.add
def _freeze(admin: Admin, action: _Freeze) -> Season:
    from arena.results.index.ranking import freeze  # No other action should wait for numpy.

    unfinished = {pool for pool, final in finals_in(admin.db).items() if final.stage != "over"}
    rows = freeze(admin.data, action.season, admin.warn)
    unfinished.update(row.pool for row in rows if row.apart == "unfinished")
    for pool in sorted(unfinished.intersection(row.pool for row in rows)):
        admin.warn(f"the final {pool} was not played to its end, so it is not among the season's standings")
    return replace(action.season, standings=tuple(row for row in rows if row.pool not in unfinished))


@changes.add
async def _close_season(admin: Admin, action: CloseSeason) -> Season:
    closed = decisions_in(admin.db).seasons
    name = f"Season {len(closed) + 1}" if action.name is None else action.name.strip()
    if not (0 < len(name) <= _LONGEST_SEASON_NAME and name.isprintable()) or name.lower() == ALL_SEASONS:
        raise UsageError(f"a season's name has 1 to {_LONGEST_SEASON_NAME} characters, and is not `all`")
    if name.lower() in (season.name.lower() for season in closed):
        raise UsageError(f"a season called {name} is closed already; give this one another name")
    pools = admin.db.fact(Manifest).pools
    finals = [final for pool, final in finals_in(admin.db).items() if pool in pools]
    admin.check_between_finals("close the season")
    running = admin.server.ladder.lobby.tables.live if admin.server else ()
    deadline = deadlines_in(admin.db).common
    season = await admin.ask(_Freeze(Season(name, timestamp(), (), tuple(running), deadline)))
    if not season.standings:
        raise UsageError("the open season has no rated match yet, so there is nothing to close")
    if decisions_in(admin.db).seasons != closed:
        raise ArenaError("another command has closed or reopened a season meanwhile")
    admin.record("close-season", season=season)
    for final in finals:
        if final.seed_from and not final.drawn:
            admin.warn(f"{final.pool} is yet to be drawn, so the new season will give its seeds")
    return season


@changes.add
def _reopen_season(admin: Admin, _: ReopenSeason) -> Season:
    if not (closed := decisions_in(admin.db).seasons):
        raise UsageError("no season has been closed here")
    admin.record("reopen-season", detail=closed[-1].name)
    return closed[-1]


class _LookUp(Request[Kind], frozen=True):
    name: str
    kinds: list[Kind]


async def _kind_of(admin: Admin, name: str, kinds: list[Kind]) -> Kind:
    """Return which of these kinds of thing has that name."""
    if is_house(name):
        raise UsageError(f"{name} cannot be an account or an entry of one: it is a house bot's name")
    if (kinds[0], name.lower()) in _subjects([*admin.accounts.entries()], admin.accounts.accounts()):
        return kinds[0]
    return await admin.ask(_LookUp(name, kinds))


@reports.add
def _look_up(admin: Admin, action: _LookUp) -> Kind:
    """Logs may have been copied in from elsewhere, with names that this server never met."""
    name, kinds = action.name, action.kinds
    wanted = {(kind, _key(kind, name)) for kind in kinds}
    known = set(_subjects(admin.accounts.entries(), admin.accounts.accounts()))
    for result in read_results([admin.data], admin.warn) if log_files(admin.data) else ():
        known.update(subjects := set(_subjects(result.players)))
        for kind, _ in wanted.intersection([*subjects, ("match", result.match)]):
            return kind
    names = [key for kind, key in known if kind == kinds[0]]
    raise UsageError(with_hint(f"there is no {' or '.join(kinds)} {name}", name, names))


def _subjects(entries: Iterable[str], accounts: Iterable[str] = ()) -> Iterator[tuple[Kind, str]]:
    yield from (("account", name) for name in accounts)
    for name in entries:
        yield "account", account_of(name)
        yield "entry", name.lower()


def _key(kind: Kind, name: str) -> str:
    return name if kind == "match" else name.lower()
