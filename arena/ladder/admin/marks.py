"""The marks file: each account's standing in one pool, beside its row of the class list."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from arena.core.protocol.names import account_of
from arena.errors import UsageError
from arena.ladder.admin.actions import Marks
from arena.ladder.admin.admin import Admin, reports
from arena.results.ratings.places import COLUMNS
from arena.results.state.decisions import ALL_SEASONS, decisions_in
from arena.results.state.manifest import manifest_in

if TYPE_CHECKING:
    from arena.results.index.ranking import Ranking

_FIGURES = [column for column in COLUMNS if column != "account"]
_OWN_HEADINGS = {*COLUMNS, "note"}


@reports.add
def _marks(admin: Admin, action: Marks) -> list[list[object]]:
    ranking, by = _ranking(admin, action.pool, action.season, action.log), action.by
    standings = {row.account: dict(zip(COLUMNS, row.cells(), strict=True)) for row in ranking.by(by)}
    unplayed = {"pool": ranking.listed[0].pool, "matches": 0, "wins": 0, "played": 0}
    people, hosted = admin.accounts.people(), manifest_in(admin.db).hosted
    others = {*admin.accounts.accounts()}.difference(hosted).union(standings).difference(people)
    notes = dict.fromkeys({*people, *others}.difference(standings), "no rated match")
    notes |= {account_of(name): "retired" for name in admin.accounts.retired() if account_of(name) in notes}
    for name in ranking.submitted if by == "account" else ():
        if (row := standings.get(account_of(name))) and str(row["entry"]).lower() != name:
            notes[account_of(name)] = f"its current version, {name}, has no standing here"
    notes |= dict.fromkeys(hosted, "a hosted bot")
    notes |= dict.fromkeys(decisions_in(admin.db).voided["account"], "void")
    private = list(dict.fromkeys(heading for person in people.values() for heading in person.columns))
    headings = [f"{each} (class list)" if each.lower() in _OWN_HEADINGS else each for each in private]
    table: list[list[object]] = [["account", *headings, *_FIGURES, "note"]]
    for account in (*people, *sorted(others)):
        columns = people[account].columns if account in people else {}
        figures = standings.get(account, unplayed)
        table.append([account, *map(columns.get, private), *map(figures.get, _FIGURES), notes.get(account)])
    return table


def _ranking(admin: Admin, pool: str | None, season: str | None, log: Path | None) -> "Ranking":
    """Of one pool."""
    from arena.results.index.ranking import rank_logs  # No other action should wait for numpy.

    if log and season:
        raise UsageError("a tournament's log has no seasons; give --log or --season, not both")

    def warn(note: str) -> None:
        admin.warn(note.partition("; --")[0])  # The flags that it goes on to name are those of `arena rank`.

    if log:
        ranking = rank_logs([log], warn, pool=pool, window=0, unrated=True)
    else:
        ranking = rank_logs([admin.data], warn, pool=pool, season=season)
        if season is None or season.lower() == ALL_SEASONS:
            ranking = replace(ranking, submitted=manifest_in(admin.db).submitted)
    pools = list(dict.fromkeys(row.pool for row in ranking.listed))
    if len(pools) > 1:
        raise UsageError(f"say which pool the marks are for with --pool: {', '.join(pools)}")
    if not pools:
        raise UsageError("nobody has a standing, so there are no marks; --season gives those of a closed one")
    return ranking
