"""The plain counts of an analysis: where the dice went, moves against their odds, and tells."""

from collections.abc import Callable

from msgspec import Struct, field

from arena.core.game.dice import Dice
from arena.core.game.moves import Bid, tally
from arena.core.game.rules import FACES
from arena.core.record import Record
from arena.results.replay.analysis.report import Losses, Rate, Tells, counts
from arena.results.replay.decisions import PlayedRound
from arena.text import plural

_MOST_OPPONENTS = 10
_BANDS = ("under 20%", "20 to 40%", "40 to 60%", "60 to 80%", "80% or more")


class LossTables(Struct):
    rounds: dict[tuple[int, bool, str | None], int] = field(default_factory=counts)
    """By its dice, by whether it opened, and by the column that a loss counts in."""
    against: dict[tuple[str, str | None], int] = field(default_factory=counts)

    def add(self, record: Record, played: PlayedRound) -> None:
        """At a table, a showdown that it lost counts only against the opponent who won it."""
        how, winner = _loss(played) if played.lost else (None, None)
        self.rounds[played.dice, played.opened, how] += 1
        for seat, name in enumerate(record.players):
            if seat != played.seat and played.counts[seat]:
                self.against[name, how if winner in (None, seat) else None] += 1

    def total(self) -> Losses:
        return self._row("All rounds", lambda dice, opened: True)

    def by_opening(self) -> list[Losses]:
        return [
            self._row("It opened", lambda _, opened: opened),
            self._row("Another opened", lambda _, opened: not opened),
        ]

    def by_dice(self) -> list[Losses]:
        rows: dict[int, Losses] = {}
        for (dice, _, how), count in sorted(self.rounds.items(), key=lambda item: -item[0][0]):
            _count(rows.setdefault(dice, Losses(f"{plural(dice, 'die', 'dice')} left")), how, count)
        return [*rows.values()]

    def by_opponent(self) -> list[Losses]:
        rows: dict[str, Losses] = {}
        for (name, how), count in self.against.items():
            _count(rows.setdefault(name.lower(), Losses(name)), how, count)
        return sorted(rows.values(), key=lambda row: (-row.lost, row.label))[:_MOST_OPPONENTS]

    def _row(self, label: str, wanted: Callable[[int, bool], bool]) -> Losses:
        row = Losses(label)
        for (dice, opened, how), count in self.rounds.items():
            if wanted(dice, opened):
                _count(row, how, count)
        return row


def _loss(played: PlayedRound) -> tuple[str, int | None]:
    """The column that a lost round counts in, and the seat that won the showdown."""
    if played.leaving or not (last := played.all_decisions[-1]).standing or last.step.action == "fault":
        return "faults", None
    if last.step.seat != played.seat:
        return "caught_bids", last.step.seat
    return "wrong_calls", last.standing.step.seat


def _count(row: Losses, how: str | None, rounds: int) -> None:
    row.rounds += rounds
    if how:
        row.lost += rounds
        setattr(row, how, getattr(row, how) + rounds)


class OddsTables(Struct):
    called: dict[tuple[float, bool], int] = field(default_factory=counts)
    said: dict[tuple[float, bool], int] = field(default_factory=counts)
    """Both are by the odds, and by whether the move was right."""

    def add(self, played: PlayedRound) -> None:
        for decision in played.decisions:
            if decision.wager:
                self.said[decision.wager_odds, decision.wager_margin >= 0] += 1
            elif (action := decision.step.action) in ("liar", "exact") and (bid := decision.bid):
                odds = 1 - decision.odds[bid] if action == "liar" else decision.odds.exact(bid)
                self.called[odds, not played.lost] += 1

    def calls(self) -> list[Rate]:
        return _by_band(self.called)

    def bids(self) -> list[Rate]:
        return _by_band(self.said)


def _by_band(moves: dict[tuple[float, bool], int]) -> list[Rate]:
    rows = [Rate(label) for label in _BANDS]
    for (odds, right), count in moves.items():
        rows[min(int(odds * len(rows)), len(rows) - 1)].add(right, odds, count)
    return [row for row in rows if row.cases]


class TellTable(Struct):
    said: dict[tuple[Dice, bool, bool, int, bool, bool, bool], int] = field(default_factory=counts)
    """By what `rows` needs to know of a bid."""

    def add(self, played: PlayedRound) -> None:
        if played.kind != "normal":
            return
        named: list[int] = []
        for decision in played.decisions:
            if type(bid := decision.wager) is Bid:
                table, face, standing = decision.table, bid.face, decision.standing
                follows = bool(standing and type(said := standing.wager) is Bid and said.face == face)
                cup = table.cups[played.seat]
                self.said[
                    cup, table.wild, played.rules.bid_ones, face, not named, face in named, follows
                ] += 1
                named.append(face)

    def rows(self) -> Tells:
        rows = best, lacks, supports, repeats = Tells(
            Rate("Its first bid of a round names its best face"),
            Rate("Its first bid of a round names a face that it lacks"),
            Rate("It holds the face when it raises on another's"),
            Rate("It holds the face when it bids its own again"),
        )
        for (cup, wild, bid_ones, face, is_first, is_repeat, follows), count in self.said.items():
            faces = FACES[1:] if wild and not bid_ones else FACES
            held = {each: tally(Bid(1, each), cup, wild) for each in faces}
            any_held, most = sum(map(bool, held.values())) / len(held), max(held.values())
            if is_first:
                best.add(held[face] == most, [*held.values()].count(most) / len(held), count)
                lacks.add(not held[face], 1 - any_held, count)
            if is_repeat:
                repeats.add(held[face] > 0, any_held, count)
            elif follows:
                supports.add(held[face] > 0, any_held, count)
        return rows
