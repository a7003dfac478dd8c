"""What one client, and all of them together, may take from the server."""

from typing import Annotated

from msgspec import Meta, Struct

_Positive = Annotated[int, Meta(ge=1)]


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    connections: _Positive = 4096
    connections_per_address: _Positive = 200
    """Loopback is exempt. An IPv6 /64 counts as one address."""
    sign_in_s: Annotated[float, Meta(gt=0)] = 60
    """How long a connection that has not signed in, and is not watching, may stay silent."""
    lines_per_second: _Positive = 100
    """Of lines that answer no open turn. Ten seconds' worth may come at once."""
    backlog_kb: _Positive = 1024
    """Output that a client has not read."""
    tables_per_account: _Positive = 64
    challenges: Annotated[int, Meta(ge=0)] = 100
    """Matches at once of visitors, under rules of one's own, or against a submitted bot that was named."""
    new_entries_per_day: _Positive = 20
    """For each account."""


class Meter:
    """Counts lines against a rate."""

    BURST_S = 10

    def __init__(self, now: float) -> None:
        self.debt = 0.0
        self.charged = now

    def charge(self, lines: float, rate: float, now: float) -> bool:
        """Whether that makes a flood."""
        self.debt = max(self.debt - max(now - self.charged, 0) * rate + lines, lines, 0)
        self.charged = now
        return self.debt > rate * self.BURST_S
