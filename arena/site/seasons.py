"""What the site says of closed seasons. It needs only their frozen standings, and no match."""

from msgspec import Struct

from arena.core.standing import By, Method, Standing, listed
from arena.results.state.decisions import Season
from arena.site.archive import Archive, NotFound, page_of


class SeasonSummary(Struct, frozen=True):
    number: int
    name: str
    since: str | None
    """None for the first."""
    until: str
    podiums: dict[str, list[Standing]]
    """By pool, the accounts that have a medal."""


class SeasonPage(Struct, frozen=True):
    season: SeasonSummary
    pool: str
    by: By
    entries: int
    groups: int
    standings: list[Standing]
    page: int
    pages: int


def summaries(archive: Archive) -> list[SeasonSummary]:
    """Newest first."""
    seasons = archive.seasons()
    return [_summary(seasons, number) for number in range(len(seasons), 0, -1)]


def season_page(
    archive: Archive, number: str, pool: str | None, page: int, limit: int, by: By, method: Method | None
) -> SeasonPage:
    """By default, of the pool that played most."""
    seasons = archive.seasons()
    if number not in map(str, range(1, len(seasons) + 1)):
        raise NotFound(f"No closed season has the number {number}.")
    season, summary = seasons[int(number) - 1], _summary(seasons, int(number))
    pool = pool or next(iter(summary.podiums), "")
    if pool not in summary.podiums:
        raise NotFound(f"{season.name} has no standings of a pool called {pool}.")
    rows = listed(season.of_pool(pool), by, method)
    part, pages = page_of(len(rows), page, limit)
    return SeasonPage(summary, pool, by, len(rows), len({row.group for row in rows}), rows[part], page, pages)


def _summary(seasons: list[Season], number: int) -> SeasonSummary:
    season = seasons[number - 1]
    pools = [[row for row in season.standings if row.pool == pool] for pool in season.pools()]
    pools.sort(key=lambda rows: -sum(row.played for row in rows))
    podiums = {
        rows[0].pool: [row for row in listed(rows, "entry" if rows[0].final else "account") if row.medal]
        for rows in pools
    }
    since = seasons[number - 2].until if number > 1 else None
    return SeasonSummary(number, season.name, since, season.until, podiums)
