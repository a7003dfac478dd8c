"""A final in which each tie is a series, and its loser is out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from arena.core.lobby.client import Client
from arena.core.lobby.schedule import Pairing
from arena.core.protocol.errors import Refusal
from arena.core.protocol.messages import Error
from arena.core.protocol.names import account_of, is_house
from arena.core.record import MOST_IN_KNOCKOUT, InKnockout, Result
from arena.core.referee.pool import Pool
from arena.core.standing import Standing
from arena.ladder.config import PoolConfig
from arena.ladder.finals.final import Final, Game, SubmittedEntries, Table, first_free
from arena.ladder.finals.state import FinalState, Score, Showing, Tie
from arena.results.ratings.bracket import FINAL, THIRD_PLACE, Bracket, losers_place

VersionFor = Callable[[str], str | None]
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
        self._out: dict[int, int] = {}
        """By seed, the place of each that has no more to play."""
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
        entrants = [self._entrant(name, self._out.get(seed)) for seed, name in enumerate(names, 1)]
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
        return f"{self._pool.name} cannot be drawn: {pool} has too few in its standings{when}"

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
        field = seeded(
            self._config,
            self._standings if self._config.seed_from else (),
            lambda name: self._entries.version_for(name, self._start),
            queued,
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
        mark = InKnockout(tie, (self._seeds[order[0]], self._seeds[order[1]]), len(self._seeds))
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
            self._out[loser] = losers_place(tie)
        if tie in (FINAL, THIRD_PLACE):
            self._out[winner] = losers_place(tie) - 1


def seeded(
    config: PoolConfig, standings: Sequence[Standing], version_for: VersionFor, queued: Collection[str]
) -> list[str]:
    """The entries that would play, best first. Empty while the standings that it needs are.

    An entry that is not in the standings takes the place of its account's best, or else comes last.
    """
    if config.seed_from and not standings:
        return []
    places = {row.name.lower(): place for place, row in enumerate(standings)}
    best = {account_of(name): place for name, place in reversed(places.items())}
    entries = [version_for(name.lower()) or name for name in config.roster] or list(
        islice(_one_for_each_account(standings, version_for, queued), MOST_IN_KNOCKOUT)
    )
    entries.sort(key=lambda name: places.get(name.lower(), best.get(account_of(name), len(places))))
    return entries[: config.top]


def _one_for_each_account(
    standings: Sequence[Standing], version_for: VersionFor, queued: Collection[str]
) -> Iterator[str]:
    """The version that it handed in, or else the entry that has come to play, or else its best."""
    come = {account_of(name): name for name in queued}
    seen = set()
    for row in standings:
        if (account := account_of(row.name)) in seen or is_house(row.name):
            continue
        entry = version_for(account) or come.get(account)
        # A submitted version that is not its account's was withdrawn, or came after the deadline.
        if entry or not version_for(row.name.lower()):
            seen.add(account)
            yield entry or row.name
