"""One finished match, as one line of the log. Readers ignore fields that they do not know."""

from typing import Annotated, Any

from msgspec import Meta, Struct

VERSION = 1
MOST_IN_KNOCKOUT = 256


class Step(Struct, omit_defaults=True, gc=False):
    """A move, a fault, or a seat's leaving."""

    seat: int
    action: str
    """bid, sum, claim, liar, exact, accept or reroll; or fault, resign or forfeit."""
    ms: int
    """Thinking time; 0 for leaving."""
    bid: str | None = None
    """As on the wire: `3x4`, `7` or `pair-3`."""
    keep: tuple[int, ...] | None = None
    """The dice that a reroll kept."""
    dice: tuple[int, ...] | None = None
    """The whole cup after a reroll."""
    reason: str | None = None
    """Of a fault: timeout or illegal. Of a forfeit: disconnect, absent or kicked."""
    detail: str | None = None
    """The cause in words. It may quote a bot, so it is untrusted text."""
    cpu_ms: int | None = None
    """Of a timeout of a bot that the arena ran: the CPU time that it used on that turn."""
    wait_ms: int | None = None
    """Likewise, its wait for a core, which is not in `ms`."""


class Round(Struct, omit_defaults=True):
    dice: tuple[tuple[int, ...], ...]
    """The cups as dealt, by seat; the one cup in the common-hand game."""
    moves: list[Step]
    wild: bool
    kind: str = "normal"
    found: int | str | None = None
    """What the showdown counted; none after a fault, or when the match ended in mid-round."""
    loser: int | None = None


class TimeControl(Struct, frozen=True):
    """Both are null in a match without a clock."""

    move_ms: int | None = None
    bank_ms: int | None = None


class InKnockout(Struct, frozen=True, omit_defaults=True):
    """Where in a knockout a match was played."""

    tie: Annotated[int, Meta(ge=0, lt=MOST_IN_KNOCKOUT)]
    """1 is the final, tie N is between the winners of 2N and 2N + 1, and 0 is for third place."""
    seeds: tuple[int, int]
    """By seat."""
    entrants: Annotated[int, Meta(ge=2, le=MOST_IN_KNOCKOUT)]
    best_of: int = 0
    """The most matches that the tie can take; 0 if the record does not say."""


class Result(Struct, kw_only=True, omit_defaults=True):
    """The part of a record that ranking reads. Results from elsewhere need only `players` and `places`."""

    v: int | None = None
    match: str | None = None
    pool: str | None = None
    rated: bool | None = None
    """Only an explicit false keeps a match out of the ratings."""
    started: str | None = None
    players: list[str]
    places: list[int]
    reason: str | None = None
    deal: str | None = None
    """Shared by the matches that played the same dice from different seats."""
    fixture: int | None = None
    """The match's number in a fixed schedule."""
    knockout: InKnockout | None = None
    round_robin: int | None = None
    """In a final of that kind: 0, or the number of its play-off."""
    absent: tuple[int, ...] = ()
    """The seats that nobody had come to."""
    rules: Any = None


class Record(Result, kw_only=True, omit_defaults=True):
    """A whole match."""

    rules: dict[str, Any] | None = None
    clock: TimeControl | None = None
    commit: str | None = None
    seed: str | None = None
    favoured: tuple[int, ...] | None = None
    """Under loaded dice, each seat's favoured face."""
    cpu_ms: tuple[int | None, ...] | None = None
    """By seat, the CPU time of each bot that the arena ran on the clock."""
    wait_ms: tuple[int | None, ...] | None = None
    """Likewise, how long its turns waited for a core, which it was not charged for."""
    rounds: list[Round] | None = None

    def steps(self) -> list[Step]:
        """Those of all its rounds, in order."""
        return [step for played in self.rounds or () for step in played.moves]
