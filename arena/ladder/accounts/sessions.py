"""Browsers that are signed in to the site. They stay so through a restart."""

import hashlib
import secrets
import time
from collections.abc import Callable

from arena.core.times import DAY_S
from arena.errors import Denied
from arena.ladder.accounts.accounts import Owner
from arena.results.state.database import Database

SESSION_S = 7 * DAY_S
_SESSIONS_PER_SECRET = 10
_DROP_OLD = f"""
DELETE FROM sessions WHERE ends < ?1 OR token IN (
    SELECT token FROM sessions WHERE secret = ?2 ORDER BY ends DESC LIMIT -1 OFFSET {_SESSIONS_PER_SECRET}
)
"""


class Sessions:
    """A session lasts while the secret that began it opens its account. Its token is stored as a hash."""

    def __init__(self, db: Database, secrets_of: Callable[[str], dict[str, str]]) -> None:
        self._db = db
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
        """Raises Denied."""
        sql = "SELECT account, secret FROM sessions WHERE token = ? AND ends >= ?"
        for account, hashed in self._db.run(sql, _hashed(token), time.time()):
            for member, current in self._secrets_of(account).items():
                if current == hashed:
                    return Owner(account, member)
            self.end(token)
        raise Denied(401, "you have been signed out; sign in again")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
