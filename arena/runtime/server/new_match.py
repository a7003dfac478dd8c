"""What a new match takes from the operating system: an id, a seed and the time."""

import secrets
from collections.abc import Iterable

from arena.core.record import InKnockout
from arena.core.referee.pool import MatchSpec, Pool
from arena.core.times import timestamp

_ID_LETTERS = b"0123456789abcdefghjkmnpqrstvwxyz"
_ID_LENGTH = 12


def new_id() -> str:
    return secrets.token_bytes(_ID_LENGTH).translate(_ID_LETTERS * 8).decode()


def new_seed() -> str:
    return secrets.token_hex(32)


def new_spec(
    pool: Pool,
    players: Iterable[str],
    *,
    seed: str | None = None,
    deal: str | None = None,
    fixture: int | None = None,
    knockout: InKnockout | None = None,
    round_robin: int | None = None,
) -> MatchSpec:
    """A match that starts now, with dice of its own unless it is given a seed."""
    return MatchSpec(
        match=new_id(),
        pool=pool,
        players=tuple(players),
        seed=seed or new_seed(),
        started=timestamp(),
        deal=deal,
        fixture=fixture,
        knockout=knockout,
        round_robin=round_robin,
    )
