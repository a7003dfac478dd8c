"""Finding matches in a log, and seats in a match."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from arena.core.protocol.names import account_of
from arena.core.record import Record, Step
from arena.errors import ArenaError, UsageError, with_hint
from arena.results.log.files import Source
from arena.results.log.read import Warn, find_record, last_record, read_records
from arena.text import printable


class Filter(Struct, frozen=True):
    player: str | None = None
    """An entry, or an account with all its entries."""
    lost: bool = False
    faults: bool = False
    """A fault or a forfeit: of the player if there is one, or else of anybody."""
    pool: str | None = None
    opponent: str | None = None
    """An entry or an account that the player met. With `lost`, it finished above the player."""

    def __post_init__(self) -> None:
        if self.lost and self.player is None:
            raise UsageError("every match has a loser: give --player with --lost")
        if self.opponent is not None and self.player is None:
            raise UsageError("give --player with --opponent, to say whose opponent it is")

    def seats(self, record: Record) -> Sequence[int]:
        """Those of the player. Where one entry of its account is the opponent, the others."""
        if self.player is None:
            return range(len(record.players))
        own = seats_of(record, self.player)
        return [seat for seat in own if self._rivals(record, seat)] if self.opponent is not None else own

    def accepts(self, record: Record) -> bool:
        return self.pool in (None, record.pool) and any(
            (not self.lost or record.places[seat] > self._place_to_beat(record, seat))
            and (not self.faults or any(step.seat == seat for step in _faults(record)))
            for seat in self.seats(record)
        )

    def _rivals(self, record: Record, seat: int) -> list[int]:
        return [other for other in seats_of(record, self.opponent or "") if other != seat]

    def _place_to_beat(self, record: Record, seat: int) -> int:
        return min((record.places[other] for other in self._rivals(record, seat)), default=1)

    def __str__(self) -> str:
        verbs = ["lost"] * self.lost + ["faulted or forfeited"] * self.faults
        against = f" against {self.opponent}" if self.opponent else ""
        pool = f" in the pool {self.pool}" if self.pool else ""
        return f"{self.player or 'a player'} {' and '.join(verbs) or 'played'}{against}{pool}"


def matching(log: Source, wanted: Filter, warn: Warn) -> Iterator[Record]:
    """Raises ArenaError if there is none."""
    found, entries = False, set[str]()
    for record in read_records([log], warn):
        if wanted.accepts(record):
            found = True
            yield record
        elif not found:
            entries.update(entry.lower() for entry in record.players)
    if found:
        return
    for name in filter(None, (wanted.player, wanted.opponent)):
        if entries and name.lower() not in {*entries, *map(account_of, entries)}:
            raise ArenaError(with_hint(f"the log holds no match of {name}", name, entries))
    raise ArenaError("the log holds no match" + (f" in which {wanted}" if wanted != Filter() else ""))


def choose(log: Source, match: str | None, wanted: Filter, warn: Warn) -> Record:
    """The match with this id, or else the last that is wanted."""
    if match is not None:
        record = find_record([log], match, warn)
        if not wanted.accepts(record):
            raise ArenaError(f"{record.match} is not a match in which {wanted}")
        return record
    if wanted == Filter():
        return last_record([log], warn)
    return deque(matching(log, wanted, warn), maxlen=1)[0]


def seats_of(record: Record, name: str) -> list[int]:
    name = name.lower()
    return [seat for seat, entry in enumerate(record.players) if name in (entry.lower(), account_of(entry))]


def find_seat(record: Record, who: str) -> int:
    """The seat with this entry, number or account, in that order. Raises UsageError."""
    entries = [entry.lower() for entry in record.players]
    for names in (entries, [str(seat) for seat in range(len(entries))]):
        if who.lower() in names:
            return names.index(who.lower())
    if len(seats := seats_of(record, who)) == 1:
        return seats[0]
    raise UsageError(f"{who} does not name one seat of this match; its seats are {list_seats(record)}")


def list_seats(record: Record) -> str:
    return ", ".join(f"{seat} {name}" for seat, name in enumerate(record.players))


def summary(record: Record) -> str:
    """A match in one line: the players from first place to last, and any faults."""
    order = " > ".join(name for _, name in sorted(zip(record.places, record.players, strict=True)))
    names = dict(enumerate(record.players))
    faults = Counter(f"{names.get(step.seat)} {step.reason or step.action}" for step in _faults(record))
    notes = ", ".join(f"{what} x{times}" if times > 1 else what for what, times in faults.items())
    cells = [record.match or "-", record.started or "-", record.pool or "-", order, notes and f"({notes})"]
    return printable("  ".join(cells).rstrip())


def _faults(record: Record) -> Iterator[Step]:
    return (step for step in record.steps() if step.action in ("fault", "forfeit"))
