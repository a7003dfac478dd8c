"""A final in which each tie is a series, and its loser is out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from arena.core.lobby.client import Client
from arena.core.lobby.schedule import Pairing
from arena.core.protocol.errors import Refusal
from arena.core.protocol.messages import Error
from arena.core.protocol.names import account_of
from arena.core.record import InKnockout, Result
from arena.core.referee.pool import Pool
from arena.ladder.config import PoolConfig
from arena.ladder.finals.final import Final, Game, SubmittedEntries, Table, first_free
from arena.ladder.finals.seeds import drawn
from arena.ladder.finals.state import FinalState, Score, Showing, Tie
from arena.results.ratings.bracket import FINAL, THIRD_PLACE, Bracket

_SEMI_FINALS = (2, 3)


class Knockout(Final):
    """A tie goes to the first to win most of `matches`. A round begins once the last has been shown.

    If both sides of a tie are absent, the better seed goes through.
    """

    def __init__(
        self,
        pool: Pool,
        config: PoolConfig,
        wall_time: Callable[[], float],
        played: Iterable[Result] = (),
        earlier: FinalState | None = None,
        entries: SubmittedEntries | None = None,
    ) -> None:
        """`played` are its matches in the log: all of them, or those of `earlier`'s last round and later."""
        super().__init__(pool, config, wall_time, earlier, entries)
        self._needed = config.series // 2 + 1
        self._bracket: Bracket | None = None
        """None until the draw."""
        self._seeds: dict[str, int] = {}
        self._wins: defaultdict[int, Counter[int]] = defaultdict(Counter)
        """By tie and seed."""
        self._begun: defaultdict[int, set[int]] = defaultdict(set)
        self._undecided: dict[Table, int] = {}
        """This round's ties that are still being played."""
        self._deciding: dict[int, Result] = {}
        self._scores: dict[int, Score] = {}
        self._results: dict[int, tuple[int, int]] = {}
        """The winner and loser of each tie that has been shown."""
        self._out: set[int] = set()
        """The seeds that have no more to play."""
        self._logged: dict[int, str] = {}
        """By seed, the entrants that the log names. They keep their places in a draw that was lost."""
        self._logged_bracket: Bracket | None = None
        if earlier and earlier.drawn:
            self._draw([entrant.name for entrant in earlier.entrants])
            ties = {tie.number: tie for tie in earlier.ties}
            for tie in map(ties.__getitem__, earlier.shown):
                assert tie.score is not None
                self._wins[tie.number].update(dict(zip(filter(None, tie.seeds), tie.score.wins, strict=True)))
                self._publish(tie.number, tie.score)
        for result in played:
            if (mark := result.knockout) and mark.tie not in self._scores:
                self._logged |= dict(zip(mark.seeds, result.players, strict=True))
                self._logged_bracket = self._logged_bracket or Bracket(mark.entrants)
                self._round = max(self._round, self._logged_bracket.round_of(mark.tie))
                self._begun[mark.tie].add((result.fixture or 0) // (2 * mark.entrants))
                self._note_win(result)
        if self._bracket:
            self._catch_up(self._bracket)

    def state(self) -> FinalState:
        names = list(self._roster.values()) if self._bracket else self._field()
        entrants = list(map(self._entrant, names))
        bracket = self._bracket or Bracket(max(len(names), 1))
        ties = tuple(
            Tie(
                tie,
                number,
                bracket.sides(tie, self._results),
                bracket.is_bye(tie),
                self._wins[tie].total(),
                self._scores.get(tie),
            )
            for number in range(1, bracket.rounds + 1)
            for tie in bracket.ties(number)
        )
        return replace(
            self._state(entrants, sum(wins.total() for wins in self._wins.values())),
            seed_from=None if self._config.seed_season else self._config.seed_from,
            drawn=bool(self._bracket),
            ties=ties,
            shown=tuple(self._scores),
        )

    def trouble(self) -> str | None:
        if self._bracket or self._why_too_early() or len(self._field()) > 1:
            return None
        pool, season = self._config.seed_from, self._config.seed_season
        when = f" of a closed season {season!a}" if season else ""
        cause = f"{pool} has too few in its standings{when}" if pool else "too few on its roster may play"
        return f"{self._pool.name} cannot be drawn: {cause}"

    def is_over_for(self, entry: str) -> bool:
        seed = self._seeds.get(self._key(entry))
        return bool(self._bracket) and (seed is None or seed in self._out)

    def _is_over(self) -> bool:
        return FINAL in self._scores

    def _is_between_rounds(self) -> bool:
        return not self._open_ties()

    def _check_entry(self, client: Client) -> None:
        if self._bracket or self._config.roster:  # Until the draw, anybody may yet qualify.
            super()._check_entry(client)

    def _field(self) -> list[str]:
        """Who would be drawn now."""
        queued = [client.name for client in self._present.values()]
        field = drawn(
            self._config,
            self._seeds_from,
            lambda name: self._entries.version_for(name, self._start),
            queued,
            self._is_barred,
        )
        if not self._logged_bracket:
            return field
        placed = set(map(account_of, self._logged.values()))
        others = (name for name in field if account_of(name) not in placed)
        seeds = range(1, self._logged_bracket.entrants + 1)
        field = [self._logged.get(seed) or next(others, "") for seed in seeds]
        return field if all(field) else []

    def _prepare(self) -> None:
        if self._bracket or len(field := self._field()) < 2:
            return
        self._catch_up(self._draw(field))
        for client in self._present.values():
            try:
                self._check_entry(client)
            except Refusal as refusal:
                client.say(Error(refusal.code, comment=refusal.advice))

    def _draw(self, names: list[str]) -> Bracket:
        self._roster = {name.lower(): name for name in names}
        self._seeds = {key: seed for seed, key in enumerate(self._roster, 1)}
        self._bracket = Bracket(len(names))
        return self._bracket

    def _catch_up(self, bracket: Bracket) -> None:
        """If the log has a later round, those before it have been shown."""
        for tie in sorted(self._deciding, reverse=True):
            if bracket.round_of(tie) < self._round:
                self._publish(tie, self._score(tie))

    def _open_ties(self) -> list[int]:
        """Those of this round that have yet to be shown."""
        if not (bracket := self._bracket) or not self._round:
            return []
        return [
            tie for tie in bracket.ties(self._round) if tie not in self._scores and not bracket.is_bye(tie)
        ]

    def _sides(self, tie: int) -> list[int]:
        assert self._bracket is not None
        return list(filter(None, self._bracket.sides(tie, self._results)))

    def _tables(self, absent: set[str]) -> list[Table]:
        if absent.issuperset(self._roster) and not any(self._wins.values()):
            return []  # Nobody has come at all.
        keys = list(self._roster)
        self._undecided = {
            tuple(keys[seed - 1] for seed in sorted(self._sides(tie))): tie
            for tie in self._open_ties()
            if tie not in self._deciding
        }
        return list(self._undecided)

    def _has_a_match_to_start(self, table: Table) -> bool:
        """None is started that might turn out not to be needed."""
        tie = self._undecided[table]
        running = len(self._begun[tie]) - self._wins[tie].total()
        return max(self._wins[tie].values(), default=0) + running < self._needed

    def _begin(self, table: Table, expected: list[str]) -> Pairing:
        tie = self._undecided[table]
        self._begun[tie].add(game := first_free(self._begun[tie]))
        # Of two absentees, it is the one in the first seat who forfeits.
        order = table[::-1] if game % 2 or not expected else table
        mark = InKnockout(
            tie, (self._seeds[order[0]], self._seeds[order[1]]), len(self._seeds), self._config.series
        )
        return self._pairing((table, game), order, expected, game * 2 * mark.entrants + tie, mark)

    def _call_back(self, game: Game) -> None:
        self._begun[self._undecided[game[0]]].remove(game[1])

    def _count(self, game: Game, result: Result) -> None:
        self._note_win(result)

    def _note_win(self, result: Result) -> None:
        assert result.knockout is not None
        tie, winner = result.knockout.tie, result.knockout.seeds[result.places.index(1)]
        self._wins[tie][winner] += 1
        if self._wins[tie][winner] == self._needed:
            self._deciding[tie] = result

    def _next_to_show(self) -> Result | None:
        ties = self._open_ties()
        if THIRD_PLACE in ties:
            ties = [THIRD_PLACE]  # The final comes last.
        if ties == [FINAL] and FINAL in self._deciding and not self._is_counted():
            return None
        return next(filter(None, map(self._deciding.get, ties)), None)

    def _has_been_shown(self, showing: Showing) -> None:
        assert showing.tie is not None
        self._publish(showing.tie, self._score(showing.tie))

    def _score(self, tie: int) -> Score:
        upper, lower = (self._wins[tie][seed] for seed in self._sides(tie))
        deciding = self._deciding[tie]
        return Score((upper, lower), deciding.match or "", deciding.reason == "forfeit")

    def _publish(self, tie: int, score: Score) -> None:
        winner, loser = sorted(self._sides(tie), key=lambda seed: -self._wins[tie][seed])
        self._scores[tie], self._results[tie] = score, (winner, loser)
        if tie not in _SEMI_FINALS or len(self._seeds) == 3:
            self._out.add(loser)
        if tie in (FINAL, THIRD_PLACE):
            self._out.add(winner)
