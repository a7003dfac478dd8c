"""Names on a final's roster under which nobody may come."""

from collections.abc import Iterator

from arena.accounts.database import LOCKED, Accounts
from arena.errors import with_hint
from arena.ladder.setup import Setup
from arena.protocol.names import account_of

_MOST_HINTS = 20
"""Each looks through every account."""


def roster_warnings(setup: Setup, accounts: Accounts) -> Iterator[str]:
    names = [(pool, name) for pool, terms in setup.config.pools.items() for name in terms.roster]
    if not names:
        return
    by_invitation = setup.auth == "invite"
    known = {account_of(bot.name) for bot in setup.config.bots}
    known |= {
        n for n, one in accounts.accounts().items() if not by_invitation or one.secret not in (None, LOCKED)
    }
    outcome = (
        "it will be absent unless you invite it" if by_invitation else "anybody can play under that name"
    )
    unknown = [(pool, name) for pool, name in names if account_of(name) not in known]
    for pool, name in unknown:
        warning = f"{name} is on the roster of {pool} but has no account, so {outcome}"
        yield with_hint(warning, account_of(name), known if len(unknown) <= _MOST_HINTS else ())
