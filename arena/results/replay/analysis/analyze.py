"""One pass over a player's matches."""

from collections import Counter
from collections.abc import Iterable

from arena.core.game.presets import format_rules
from arena.core.game.rules import Rules
from arena.core.record import Record
from arena.results.log.read import Warn
from arena.results.replay.analysis.habits import Habits
from arena.results.replay.analysis.report import Analysis
from arena.results.replay.analysis.tables import LossTables, OddsTables, TellTable
from arena.results.replay.decisions import Seats, whole_matches


def analyze(records: Iterable[Record], seats: Seats, warn: Warn) -> Analysis:
    """Raises ArenaError if no record can be replayed."""
    habits, losses, odds, tells = Habits(), LossTables(), OddsTables(), TellTable()
    entries, rules = Counter[str](), Counter[Rules]()
    wins = 0
    for record, rounds in whole_matches(records, seats, warn):
        own = seats(record)
        entries.update(record.players[seat] for seat in own)
        rules[rounds[0].rules] += 1
        wins += any(record.places[seat] == 1 for seat in own)
        for played in rounds:
            habits.add(record, played)
            losses.add(record, played)
            odds.add(played)
            tells.add(played)
    told = tells.rows()
    return Analysis(
        entries=[name for name, _ in entries.most_common()],
        rules=[format_rules(each) for each, _ in rules.most_common()],
        matches=rules.total(),
        wins=wins,
        habits=habits.costliest(told),
        losses=losses.total(),
        by_dice=losses.by_dice(),
        by_opening=losses.by_opening(),
        by_opponent=losses.by_opponent(),
        calls=odds.calls(),
        bids=odds.bids(),
        tells=[row for row in told if row.cases],
    )
