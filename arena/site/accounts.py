"""What the site says of one account: where it stands, and with which entries. Nothing here is private."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from arena.core.protocol.names import account_of, is_house
from arena.core.standing import Standing
from arena.results.ratings.places import By, Ranked, chosen, numbered
from arena.site.archive import Archive, NotFound
from arena.site.seasons import closed_seasons


class AccountStanding(Struct, frozen=True):
    """In one pool."""

    pool: str
    accounts: int
    current: Ranked
    best: Ranked
    """Both have places among the accounts."""
    entries: list[Ranked]
    """With their places among all entries."""


class PastSeason(Struct, frozen=True):
    number: int
    name: str
    pools: list[AccountStanding]


class AccountPage(Struct, frozen=True):
    name: str
    pools: list[AccountStanding]
    unlisted: list[str]
    """Its entries that are on no leaderboard of the open season."""
    seasons: list[PastSeason]
    """Newest first."""


def account_page(archive: Archive, name: str) -> AccountPage:
    account = account_of(archive.index.aliases().name(name))
    if is_house(account):
        raise NotFound("A house bot is an entry with no account.")
    seasons = [
        PastSeason(number, season.name, pools)
        for number, season in enumerate(closed_seasons(archive), 1)
        if (pools := _standings(account, season.standings, season.submitted))
    ]
    names = archive.index.entries_of(account)
    if not names and not seasons:
        raise NotFound(f"No entry of {account} has finished a match here.")
    listed = [row for pool in archive.pool_names() for row in archive.listed(pool)]
    pools = _standings(account, listed, archive.settings().submitted)
    shown = {row.name.lower() for pool in pools for row in pool.entries}
    return AccountPage(
        account, pools, [entry for entry in names if entry.lower() not in shown], seasons[::-1]
    )


def _standings(account: str, listed: Sequence[Standing], submitted: Collection[str]) -> list[AccountStanding]:
    def own(rows: list[Standing], by: By) -> list[Ranked]:
        return [row for row in numbered(chosen(rows, by, submitted)) if row.account == account]

    standings = []
    for pool in dict.fromkeys(row.pool for row in listed if account_of(row.name) == account):
        rows = [row for row in listed if row.pool == pool]
        accounts = len({account_of(row.name) for row in rows if not is_house(row.name)})
        (current,), (best,) = own(rows, "account"), own(rows, "best")
        standings.append(AccountStanding(pool, accounts, current, best, own(rows, "entry")))
    return standings
