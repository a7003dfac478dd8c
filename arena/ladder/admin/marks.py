"""The marks file: each person's row of the class list, beside their account's standing in one pool."""

from math import ceil
from pathlib import Path

from arena.core.protocol.names import account_of
from arena.core.standing import COLUMNS, Standing, listed
from arena.errors import UsageError
from arena.ladder.admin.actions import Marks
from arena.ladder.admin.admin import Admin, reports
from arena.ladder.marking.markings import members
from arena.ladder.submissions.deadlines import deadlines_in
from arena.results.ratings.selection import Selection
from arena.results.ratings.words import APART
from arena.results.state.decisions import ALL_SEASONS, decisions_in
from arena.results.state.manifest import versions_in

_FIGURES = [column for column in COLUMNS if column != "account"]
_OWN_HEADINGS = {*COLUMNS, "hours_late", "note"}


@reports.add
def _marks(admin: Admin, action: Marks) -> list[list[object]]:
    played = _standings(admin, action.pool, action.season, action.log)
    pool, versions = played[0].pool, {} if action.log or action.season else versions_in(admin.db)
    is_handed_in = pool.lower() in versions.values() or any(row.submitted for row in played)
    rows = listed((row for row in played if row.submitted or not is_handed_in), action.by)
    standings = {row.account: dict(zip(COLUMNS, row.cells(), strict=True)) for row in rows}
    unplayed = {"pool": pool, "matches": 0, "wins": 0, "played": 0}
    people, accounts = admin.accounts.people(), {*members(admin.db), *standings}
    others = sorted(accounts.difference(one.account.lower() for one in people))
    # Each note is more telling than those before it.
    notes = dict.fromkeys(accounts, "no rated match")
    notes |= {row.account: "a connected entry earns no marks" for row in played if is_handed_in}
    notes |= {row.account: "it has no version playing here" for row in played if row.submitted}
    for name in (name for name, own in versions.items() if own == pool.lower()):
        notes[account_of(name)] = f"its current version, {name}, has no standing here"
    notes |= {account_of(name): "retired" for name in admin.accounts.retired()}
    notes |= {row.account: APART[row.apart].lower() if row.apart else "" for row in rows}
    notes |= dict.fromkeys(admin.hosted, "a hosted bot")
    notes |= dict.fromkeys(decisions_in(admin.db).voided["account"], "void")
    private = list(dict.fromkeys(heading for person in people for heading in person.columns))
    headings = [f"{each} (class list)" if each.lower() in _OWN_HEADINGS else each for each in private]
    table: list[list[object]] = [["account", *headings, *_FIGURES, "hours_late", "note"]]
    late = _hours_late(admin, action, {row.account: row.name for row in rows if row.submitted})
    everybody = [(one.account.lower(), one.columns) for one in people] + [(name, {}) for name in others]
    for account, columns in everybody:
        figures = map(standings.get(account, unplayed).get, _FIGURES)
        table.append(
            [account, *map(columns.get, private), *figures, late.get(account), notes.get(account) or None]
        )
    return table


def _hours_late(admin: Admin, action: Marks, marked: dict[str, str]) -> dict[str, float]:
    """Return how long after the common deadline each account's `marked` version came, or else its current."""
    versions, deadline = admin.versions, deadlines_in(admin.db).common
    current = {account: each.version for account, each in versions.everybody().items()}
    if action.season and action.season.lower() != ALL_SEASONS:
        current, deadline = {}, decisions_in(admin.db).season(action.season).deadline
    uploads = current | {each.account: each for each in map(versions.version, marked.values()) if each}
    return {
        account: ceil((upload.time - deadline) / 36) / 100
        for account, upload in uploads.items()
        if deadline is not None and upload.time > deadline
    }


def _standings(admin: Admin, pool: str | None, season: str | None, log: Path | None) -> list[Standing]:
    """Of one pool."""
    from arena.results.index.ranking import rank_logs  # No other action should wait for numpy.

    if log and season:
        raise UsageError("a tournament's log has no seasons; give --log or --season, not both")

    def warn(note: str) -> None:
        admin.warn(note.partition("; --")[0])  # The flags that it goes on to name are those of `arena rank`.

    if log:
        rows = rank_logs([log], warn, Selection(window=0, complete=True), pool=pool, unrated=True)
    else:
        rows = rank_logs([admin.data], warn, pool=pool, season=season)
    pools = list(dict.fromkeys(row.pool for row in rows))
    if len(pools) > 1:
        raise UsageError(f"say which pool the marks are for with --pool: {', '.join(pools)}")
    if not pools:
        raise UsageError("nobody has a standing, so there are no marks; --season gives those of a closed one")
    return rows
