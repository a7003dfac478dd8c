"""Slows the guessing of secrets, without locking out the account's owner.

Wrong secrets count against one account from one address, so no other account or address is affected. Even
there, they only delay each verdict: a classmate behind the same address still gets in with the right secret.
"""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from arena.core.protocol.errors import Refusal

FREE_TRIES = 3
LONGEST_DELAY_S = 16
MOST_WAITING = 4
_MOST_AT_ONCE = 24
"""Before any is known to be wrong: room for all of an account's entries to reconnect together."""
_FORGOTTEN_AFTER_S = 900


class Throttle:
    def __init__(self) -> None:
        self._wrong: dict[tuple[str, str], tuple[int, float]] = {}
        """How many, and when the last one was; the oldest first."""
        self._trying: Counter[tuple[str, str]] = Counter()

    @asynccontextmanager
    async def attempt(self, account: str, address: str) -> AsyncIterator[None]:
        """Wait out the delay, which a right secret must too, or its absence would be the answer."""
        key = account, address
        self._forget_old()
        excess = self._wrong.get(key, (0, 0))[0] - FREE_TRIES
        if self._trying[key] >= (MOST_WAITING if excess >= 0 else _MOST_AT_ONCE):
            raise Refusal("throttled", f"too many tries for {account} from your address; wait a minute")
        self._trying[key] += 1
        try:
            if excess >= 0:
                await trio.sleep(min(2**excess, LONGEST_DELAY_S))
            yield
        finally:
            self._trying[key] -= 1
            if not self._trying[key]:
                del self._trying[key]

    def wrong(self, account: str, address: str) -> None:
        count, _ = self._wrong.pop((account, address), (0, 0))
        self._wrong[account, address] = min(count + 1, 100), trio.current_time()

    def _forget_old(self) -> None:
        while self._wrong:
            key, (_, last) = next(iter(self._wrong.items()))
            if trio.current_time() - last < _FORGOTTEN_AFTER_S:
                return
            del self._wrong[key]
