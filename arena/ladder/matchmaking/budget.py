"""The daily allowance of log space."""

from collections.abc import Callable

from arena.core.times import DAY_S

_OPENING_SHARE = 0.25
"""Of a day's budget, what may be spent at once. The rest is released evenly through the UTC day."""


def gzipped_size(raw: int) -> int:
    """A high estimate of what a record will take: its random hex digits do not shrink, and the rest does."""
    return 110 + raw // 8


class Budget:
    def __init__(self, bytes_per_day: float, wall_time: Callable[[], float], spent: float = 0) -> None:
        """`spent` is what today's log takes so far."""
        self.per_day = bytes_per_day
        self._wall_time = wall_time
        self._day = wall_time() // DAY_S
        self._running: set[str] = set()
        self._typical = 600.0
        # The log may also hold matches that are outside the budget, which must not halt the others.
        self._spent = min(spent, self._released())

    def empty_copy(self) -> "Budget":
        return Budget(self.per_day, self._wall_time)

    def has_room(self) -> bool:
        released = self._released()
        return self._spent + len(self._running) * self._typical < released

    def reserve(self, match: str) -> None:
        """Set aside a typical match's size, so that a burst of starts cannot overspend."""
        self._running.add(match)

    def release(self, match: str) -> None:
        self._running.discard(match)

    def spend(self, raw: int) -> None:
        size = gzipped_size(raw)
        self._spent += size
        self._typical += (size - self._typical) / 50

    def _released(self) -> float:
        day, second = divmod(self._wall_time(), DAY_S)
        if day != self._day:
            self._day, self._spent = day, 0
        return self.per_day * (_OPENING_SHARE + (1 - _OPENING_SHARE) * second / DAY_S)
