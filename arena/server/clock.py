"""The time that bots are charged by."""

import trio

TICK_S = 0.01
_LONGEST_TICK_S = 0.02


class FairClock:
    """Real time, less the server's own lag.

    Between two ticks it runs for no longer than a tick should take. So while the loop is stalled or
    overloaded it stands still, whichever task happens to wake first afterwards.
    """

    def __init__(self) -> None:
        self._real = trio.lowlevel.current_clock().current_time
        self._origin = self._real()
        self._horizon = self._origin + _LONGEST_TICK_S
        self.stalled_s = 0.0

    def now(self) -> float:
        return min(self._real(), self._horizon) - self._origin

    def tick(self) -> float:
        real = self._real()
        lag = max(real - self._horizon, 0)
        self._origin += lag
        self.stalled_s += lag
        self._horizon = real + _LONGEST_TICK_S
        return real - self._origin
