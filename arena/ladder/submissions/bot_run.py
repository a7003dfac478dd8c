"""One run of a submitted bot, as the ladder sees it, whether the bot runs here or on a worker."""

from msgspec.structs import replace

from arena.core.lobby.client import Client, Identity
from arena.core.lobby.lobby import Lobby
from arena.core.protocol.errors import Refusal
from arena.core.protocol.requests import Play
from arena.core.referee.match import Match
from arena.runtime.running.outcome import Outcome

SILENT_WORKER_S = 5.0
_UNQUEUED_S = 1.0
_OVER = Refusal("shutdown", "this run is over; the server starts you again for the next")


class BotRun:
    """Decides when a run is over, and whose fault that was.

    No I/O: whoever runs the bot calls `connected`, and the ladder calls `check` often.
    """

    def __init__(self, entry: str, pool: str, lobby: Lobby, now: float, *, extra: bool = False) -> None:
        self.entry = entry
        self.pool = pool
        self.extra = extra
        """It is for a challenge, and the rotation knows nothing of it."""
        self.began = now
        self.client: Client | None = None
        self.queued = False
        """Its `PLAY` has come."""
        self.matches = 0
        """Those that it has finished."""
        self.forfeited: str | None = None
        """The match that it forfeited, which ends a run, as the bot may be stuck."""
        self._faulted = False
        self._told_to_end = False
        self._lobby = lobby
        self._active = now

    @property
    def playing(self) -> bool:
        return bool(self.client and self.client.seats)

    @property
    def ending(self) -> bool:
        return self._told_to_end or bool(self.client and self.client.closed)

    @property
    def lost(self) -> bool:
        """Whether the link to its worker has broken. When only the bot fails, the worker says `QUIT`."""
        return bool(self.client and self.client.relayed and self.client.closed and not self.client.bye)

    def identity(self, *, relayed: bool = False) -> Identity:
        """Return who the bot is in the lobby.

        It has one table, so that its matches never share its CPU, and its stderr belongs to one.
        """
        return Identity(
            self.entry, most_tables=1, play=Play(self.pool), submitted=True, extra=self.extra, relayed=relayed
        )

    def connected(self, client: Client, now: float) -> None:
        self.client, self._active = client, now

    def end(self) -> None:
        """Start no more matches. A running one is played to its end."""
        if not (self.client and self.client.closed):
            self._told_to_end = True
            if self.client and self.client.request:
                self._lobby.hold_back(self.client)
                self._lobby.stop(self.client)

    def seat_freed(self, match: Match, seat: int) -> None:
        assert self.client is not None
        self.matches += 1
        if match.forfeited(seat):
            self.forfeited, self._faulted = match.spec.match, not self.client.closed
            self.end()

    def check(self, now: float) -> None:
        """Close its connection once there is nothing more to wait for."""
        if not (client := self.client) or client.closed:
            return
        if self._told_to_end or not client.tables:
            self.end()  # It may have sent another PLAY, or the host may have held it back.
        if client.relayed and now - client.heard > SILENT_WORKER_S:
            self._lobby.disconnect(client, now)
        elif client.seats or client.request:
            self._active = now
        elif self._told_to_end:
            self._lobby.dismiss(client, _OVER, now)
        elif self.queued and now - self._active > _UNQUEUED_S:
            advice = "stay in the queue until the server says DONE"
            self._lobby.dismiss(client, Refusal("sign-in-timeout", advice), now)

    def failure(self, outcome: Outcome) -> str | None:
        """What the bot did wrong, if anything, in words to follow its name."""
        if not self.client or self.lost or (self._told_to_end and not self.forfeited):
            return None
        if self._faulted:
            return f"forfeited match {self.forfeited} by its timeouts or illegal moves"
        outcome = replace(outcome, bye=self.client.bye)  # A worker does not know it.
        code = outcome.bye.code if outcome.bye else None
        if code == _OVER.code or (
            self.matches and not self.forfeited and code in (None, "quit") and outcome.exit.code == 0
        ):
            return None
        return f"{outcome} in match {self.forfeited}" if self.forfeited else str(outcome)
