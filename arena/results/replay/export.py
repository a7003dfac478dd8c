"""Decisions as CSV. docs/reference/analysis.md has the columns.

A column keeps one type in every row, as pandas and DuckDB settle it from the first rows that they read. So a
list always has its brackets, a chance its decimal point, and a sum the word `sum-` before its number.
"""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec

from arena.core.game.hands import Claim
from arena.core.game.moves import Bid, Sum, Wager, target
from arena.core.game.offer import Offer
from arena.core.game.presets import format_rules
from arena.core.record import Record
from arena.results.replay.decisions import Decision, PlayedRound
from arena.text import as_cell

COLUMNS = (
    *("match", "pool", "rules", "round", "turn", "seat", "player"),
    *("kind", "wild", "dice", "own_dice", "all_dice", "counts", "shown", "favoured", "rerolled"),
    *("history", "bid", "bid_quantity", "bid_face", "bid_odds", "legal"),
    *("action", "move", "move_quantity", "move_face", "keep", "move_odds", "ms"),
    *("cups", "bid_true", "move_true", "round_lost", "place", "won"),
)
_VERBS_WITHOUT_A_WAGER = ("liar", "exact", "accept", "reroll")

_rules_text = lru_cache(maxsize=64)(format_rules)


def export(matches: Iterable[tuple[Record, list[PlayedRound]]]) -> Iterator[bytes]:
    """A block for each match. The header comes with the first, so that a log with none gives nothing."""
    for number, (record, rounds) in enumerate(matches):
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        if not number:
            writer.writerow(COLUMNS)
        turns = [(decision, played) for played in rounds for decision in played.decisions]
        writer.writerows(_row(record, *turn) for turn in sorted(turns, key=lambda turn: turn[0].turn))
        yield text.getvalue().encode()


def _row(record: Record, decision: Decision, played: PlayedRound) -> tuple[object, ...]:
    sight, step, wager = decision.sight, decision.step, decision.wager
    bid, place = decision.bid, record.places[played.seat]
    earlier = (said for said in played.all_decisions if said.turn < decision.turn)
    return (
        *(as_cell(record.match or ""), as_cell(record.pool or ""), _rules_text(played.rules)),
        *(played.number, decision.turn, played.seat, as_cell(record.players[played.seat])),
        *(
            sight.kind,
            int(sight.wild),
            _list(sight.dice),
            played.dice,
            sum(sight.counts),
            _list(sight.counts),
        ),
        *(_list(sight.shown), sight.favoured, _list(sight.rerolled)),
        " ".join([f"{said.step.seat}:{_spelt(said.wager)}" for said in earlier if said.wager]),
        *(bid and _spelt(bid), *_numbers(bid), bid and _odds(decision.odds[bid]), _legal(decision.offer)),
        *(step.action, _spelt(wager) if wager else step.action, *_numbers(wager), _list(step.keep)),
        *(wager and _odds(decision.wager_odds), step.ms),
        *(
            _list(decision.table.cups),
            bid and int(decision.table.margin(bid) >= 0),
            wager and int(decision.wager_margin >= 0),
        ),
        *(int(played.lost), place, int(place == 1)),
    )


@lru_cache(maxsize=4096)
def _legal(offer: Offer) -> str:
    verbs = [verb for verb in offer.can if verb in _VERBS_WITHOUT_A_WAGER]
    return " ".join([*verbs, *map(_spelt, offer.raises())])


def _spelt(wager: Wager) -> str:
    return f"sum-{wager}" if isinstance(wager, Sum) else str(wager)


def _numbers(wager: Wager | None) -> tuple[int | None, int | None]:
    """The quantity and the face; or a sum's total, or a claim's rank."""
    if isinstance(wager, Claim):
        return wager.rank, None
    return target(wager) if wager else None, wager.face if isinstance(wager, Bid) else None


def _list(items: object) -> str:
    return msgspec.json.encode(items or ()).decode()


def _odds(odds: float) -> str:
    return f"{odds:.6f}"
