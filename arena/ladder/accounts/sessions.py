"""Browsers that are signed in to the site. They stay so through a restart."""

import hashlib
import secrets
import time
from collections.abc import Callable

from arena.core.times import DAY_S
from arena.errors import Denied
from arena.ladder.accounts.accounts import BANNED, Accounts, Owner

SESSION_S = 7 * DAY_S
_SESSIONS_PER_SECRET = 10
_DROP_OLD = f"""
DELETE FROM sessions WHERE ends < ?1 OR token IN (
    SELECT token FROM sessions WHERE secret = ?2 ORDER BY ends DESC LIMIT -1 OFFSET {_SESSIONS_PER_SECRET}
)
"""


class Sessions:
    """A session lasts while the secret that began it opens its account. Its token is stored as a hash."""

    def __init__(self, accounts: Accounts, secrets_of: Callable[[str], dict[str, str]]) -> None:
        self._accounts = accounts
        self._db = accounts.db
        self._secrets_of = secrets_of

    def begin(self, owner: Owner) -> str:
        """Return the token."""
        token, now = secrets.token_urlsafe(), time.time()
        hashed = self._secrets_of(owner.account).get(owner.member)
        with self._db.transaction():
            row = _hashed(token), owner.account, hashed, now + SESSION_S
            self._db.write("INSERT INTO sessions VALUES (?, ?, ?, ?)", *row)
            self._db.write(_DROP_OLD, now, hashed)
        return token

    def end(self, token: str) -> None:
        self._db.write("DELETE FROM sessions WHERE token = ?", _hashed(token))

    def owner(self, token: str) -> Owner:
        """Raises Denied, which says why it has ended."""
        sql = "SELECT account, secret FROM sessions WHERE token = ? AND ends >= ?"
        for account, hashed in self._db.run(sql, _hashed(token), time.time()):
            for member, current in self._secrets_of(account).items():
                if current == hashed:
                    return Owner(account, member)
            raise Denied(401, f"you were signed out of {account}: {self._why_ended(account, hashed)}")
        raise Denied(401, "you were signed out: the session is over a week old, or was ended elsewhere")

    def change_secret(self, token: str, hashed: str) -> None:
        """Replace the secret that began a session. Of those that it began, only this one goes on."""
        with self._db.transaction():
            self._accounts.set_member_secret(*self.owner(token), hashed)
            self._db.write("UPDATE sessions SET secret = ? WHERE token = ?", hashed, _hashed(token))

    def _why_ended(self, account: str, hashed: str) -> str:
        if hashed == BANNED:
            return "the host banned the account" + (
                ", and has since lifted the ban" * (not self._accounts.account(account).banned)
            )
        for (team,) in self._db.run("SELECT account FROM people WHERE secret = ?", hashed):
            return f"the host has moved you to {team}, where your secret still works"
        return "its secret has been changed, or reset by the host"


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
