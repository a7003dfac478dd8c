"""Browsers that are signed in to the site. They stay so through a restart."""

import hashlib
import secrets
import time
from collections.abc import Callable

from arena.core.times import DAY_S
from arena.errors import Denied
from arena.results.state.database import Database

SESSION_S = 7 * DAY_S
_SESSIONS_PER_ACCOUNT = 10
_DROP_OLD = f"""
DELETE FROM sessions WHERE ends < ?1 OR token IN (
    SELECT token FROM sessions WHERE account = ?2 ORDER BY ends DESC LIMIT -1 OFFSET {_SESSIONS_PER_ACCOUNT}
)
"""


class Sessions:
    """A session ends when its account's secret changes. Only a hash of its token is stored."""

    def __init__(self, db: Database, secret_hash: Callable[[str], str | None]) -> None:
        self._db = db
        self._secret_hash = secret_hash

    def begin(self, account: str) -> str:
        """Return the token."""
        token, now = secrets.token_urlsafe(), time.time()
        with self._db.transaction():
            row = _hashed(token), account, self._secret_hash(account), now + SESSION_S
            self._db.write("INSERT INTO sessions VALUES (?, ?, ?, ?)", *row)
            self._db.write(_DROP_OLD, now, account)
        return token

    def end(self, token: str) -> None:
        self._db.write("DELETE FROM sessions WHERE token = ?", _hashed(token))

    def account(self, token: str) -> str:
        """Raises Denied."""
        sql = "SELECT account, secret FROM sessions WHERE token = ? AND ends >= ?"
        for account, hashed in self._db.run(sql, _hashed(token), time.time()):
            if self._secret_hash(account) == hashed:
                return str(account)
            self.end(token)
        raise Denied(401, "you have been signed out; sign in again")


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
