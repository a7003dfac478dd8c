"""What the site says of one account: where it stands, and with which entries. Nothing here is private."""

from collections.abc import Sequence

from msgspec import Struct

from arena.core.protocol.names import account_of, is_house
from arena.core.standing import By, Standing, leaderboard
from arena.site.archive import Archive, NotFound


class AccountStanding(Struct, frozen=True):
    """In one pool."""

    pool: str
    accounts: int
    current: Standing | None
    """None if it has no version playing there."""
    best: Standing
    """Both have places among the accounts."""
    entries: list[Standing]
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
    account = account_of(name)
    if is_house(account):
        raise NotFound("A house bot is an entry with no account.")
    seasons = [
        PastSeason(number, season.name, pools)
        for number, season in enumerate(archive.seasons(), 1)
        if (pools := _standings(account, season.standings))
    ]
    names = archive.index.entries_of(account)
    if not names and not seasons:
        raise NotFound(f"No entry of {account} has finished a match here.")
    pools = _standings(account, archive.index.standings())
    shown = {row.name.lower() for pool in pools for row in pool.entries}
    return AccountPage(
        account, pools, [entry for entry in names if entry.lower() not in shown], seasons[::-1]
    )


def _standings(account: str, standings: Sequence[Standing]) -> list[AccountStanding]:
    def own(rows: list[Standing], by: By) -> list[Standing]:
        return [row for row in leaderboard(rows, by) if row.account == account]

    found = []
    for pool in dict.fromkeys(row.pool for row in standings if row.account == account):
        rows = [row for row in standings if row.pool == pool]
        if best := own(rows, "best"):
            accounts, current = len(leaderboard(rows, "account")), next(iter(own(rows, "account")), None)
            found.append(AccountStanding(pool, accounts, current, best[0], own(rows, "entry")))
    return found
