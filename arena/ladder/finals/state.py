"""How far each final has got, as its audience may know it.

Bots settle a tie in seconds, so the server keeps time for a show of its own. A result gets into this state
only once its deciding match has had its time on the projector.
"""

from collections.abc import Mapping
from typing import Literal

import msgspec

from arena.core.gate import Gate
from arena.results.ratings.bracket import Sides, round_name
from arena.results.state.database import Database, Fact
from arena.results.state.decisions import Decisions
from arena.results.state.manifest import Manifest

Stage = Literal["before", "waiting", "playing", "over"]
"""`waiting` is for the host to start a round."""


class Entrant(msgspec.Struct, frozen=True):
    name: str
    here: bool = False
    place: int | None = None
    void: bool = False
    """The site fills in these two, from the standings."""


class Score(msgspec.Struct, frozen=True):
    wins: tuple[int, int]
    """By side."""
    match: str
    """The deciding one."""
    forfeit: bool
    """The loser was absent from that match, or left it."""


class Tie(msgspec.Struct, frozen=True):
    number: int
    round: int
    seeds: Sides
    bye: bool
    played: int
    score: Score | None


class Showing(msgspec.Struct, frozen=True):
    """A match on the projector, between two Unix times."""

    match: str
    players: tuple[str, ...]
    tie: int | None
    forfeit: bool
    begins: float
    ends: float


class FinalState(msgspec.Struct, frozen=True, kw_only=True):
    pool: str
    knockout: bool
    start: float
    matches: int
    """Of each table; in a knockout, the most that a tie can take."""
    stage: Stage
    round: int
    """The last to have been started, from 1."""
    round_began: float
    played: int
    entrants: tuple[Entrant, ...]
    """In a knockout, by seed."""
    showing: Showing | None
    total: int | None = None
    """A round robin's matches, without any play-off."""
    play_offs: int = 0
    """How many have begun."""
    level: tuple[str, ...] = ()
    """Those who are in the last of them."""
    seed_from: str | None = None
    """The pool whose changing standings give the seeds."""
    drawn: bool = True
    """Until then, the entrants and their seeds follow the standings."""
    ties: tuple[Tie, ...] = ()
    shown: tuple[int, ...] = ()
    """The ties that have a score, in the order in which they got it."""


class FinalStates(Fact, tag="finals", frozen=True):
    by_pool: dict[str, FinalState] = {}


def finals_in(db: Database) -> dict[str, FinalState]:
    return db.fact(FinalStates).by_pool


def progress(final: FinalState) -> str:
    """In a few words."""
    if final.stage in ("before", "over"):
        return "not begun" if final.stage == "before" else "over"
    if final.play_offs:
        return "playing a play-off"
    number = final.round + (final.stage == "waiting")
    name = next(
        (round_name(tie.number) for tie in reversed(final.ties) if tie.round == number), "round robin"
    )
    return f"{'waiting for the host to start' if final.stage == 'waiting' else 'playing'} the {name.lower()}"


def gate_of(manifest: Manifest, decisions: Decisions, finals: Mapping[str, FinalState]) -> Gate:
    """Return a ladder's gate. The server and the site both get theirs from here."""
    over = {name for name, final in finals.items() if final.stage == "over"}
    withheld = {name for name, pool in manifest.pools.items() if pool.final} - over
    shown = (tie.score.match for final in finals.values() for tie in final.ties if tie.score)
    return Gate(decisions.hidden, frozenset(withheld), frozenset(shown), manifest.public == "standings")
