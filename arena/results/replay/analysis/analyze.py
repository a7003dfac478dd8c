"""One pass over a player's matches, which can be made in parts and added up."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct, field

from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules
from arena.core.record import Record
from arena.core.referee.rerun import BadRecord
from arena.results.log.read import Warn
from arena.results.replay.analysis.habits import Habits
from arena.results.replay.analysis.report import Analysis, counts
from arena.results.replay.analysis.tables import LossTables, OddsTables, TellTable
from arena.results.replay.decisions import LeftOut, Seats, rounds_of


class Tally(Struct):
    """All that an analysis needs to know of some matches. Its size does not grow with their number."""

    entries: dict[str, int] = field(default_factory=counts)
    matches: dict[tuple[Rules, bool], int] = field(default_factory=counts)
    """By their rules, and by whether the player won."""
    habits: Habits = field(default_factory=Habits)
    losses: LossTables = field(default_factory=LossTables)
    odds: OddsTables = field(default_factory=OddsTables)
    tells: TellTable = field(default_factory=TellTable)
    left_out: LeftOut = field(default_factory=LeftOut)


def analyze(records: Iterable[Record], seats: Seats, warn: Warn) -> Analysis:
    """Raises ArenaError if no record can be replayed."""
    return conclude(tally_of(records, seats), warn)


def tally_of(records: Iterable[Record], seats: Seats) -> Tally:
    tally = Tally()
    for record in records:
        own = seats(record)
        try:
            rounds = rounds_of(record, own)
        except BadRecord as error:
            tally.left_out.add(record, error)
            continue
        for seat in own:
            tally.entries[record.players[seat]] += 1
        tally.matches[rounds[0].rules, 1 in [record.places[seat] for seat in own]] += 1
        for played in rounds:
            tally.habits.add(record, played)
            tally.losses.add(record, played)
            tally.odds.add(played)
            tally.tells.add(played)
    return tally


def add_to(total: Struct, later: Struct) -> None:
    """Add one `Tally` to another, field by field."""
    for name in total.__struct_fields__:
        own, other = getattr(total, name), getattr(later, name)
        if isinstance(own, Struct):
            add_to(own, other)
        elif isinstance(own, dict):
            for key, value in other.items():
                own[key] += value
        else:
            setattr(total, name, own + other)


def conclude(tally: Tally, warn: Warn) -> Analysis:
    """Raises ArenaError if no match was counted."""
    tally.left_out.report(warn, any_held=bool(tally.matches))
    rules = Counter[Rules]()
    for (each, _), count in tally.matches.items():
        rules[each] += count
    losses, tells = tally.losses, tally.tells.rows()
    return Analysis(
        entries=[name for name, _ in Counter(tally.entries).most_common()],
        rules=[format_rules(each) for each, _ in rules.most_common()],
        matches=rules.total(),
        wins=sum(count for (_, won), count in tally.matches.items() if won),
        habits=tally.habits.costliest(tells),
        losses=losses.total(),
        by_dice=losses.by_dice(),
        by_opening=losses.by_opening(),
        by_opponent=losses.by_opponent(),
        calls=tally.odds.calls(),
        bids=tally.odds.bids(),
        tells=[row for row in tells if row.cases],
    )
