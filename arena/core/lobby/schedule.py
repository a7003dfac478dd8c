"""What a lobby is handed to decide who plays whom: a ladder's matchmaker, or a fixed list of matches."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from arena.core.lobby.client import Client, Request
from arena.core.referee.match import Match
from arena.core.referee.pool import MatchSpec


@dataclass(frozen=True)
class Pairing:
    spec: MatchSpec
    clients: Sequence[Client | None]
    """By seat. None is an absentee, who forfeits at once."""


class Schedule(ABC):
    @abstractmethod
    def join(self, client: Client, request: Request, now: float) -> None:
        """A client asks for matches. Raise Refusal to turn it away."""

    @abstractmethod
    def leave(self, client: Client, request: Request) -> None:
        """A client that had joined wants no more."""

    @abstractmethod
    def pairings(self, now: float) -> Iterator[Pairing]:
        """The matches to start now. Each is seated before the next is drawn, so `has_room` stays true.

        This is asked on every tick, and after each join or freed seat.
        """

    def seat_freed(self, client: Client, match: Match, seat: int, now: float) -> None:  # noqa: B027
        """A seat has its place, though the match may go on without it."""

    def spent(self) -> Sequence[Client]:
        """The clients for which there will be no more matches. Asked on every tick; each is told `DONE`."""
        return ()

    def in_the_way(self) -> Collection[str]:
        """The running matches that others are waiting for. A visitor who leaves one idle forfeits it."""
        return ()
