"""The results so far, each counted once."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from arena.core.record import Record, Result, Step
from arena.results.ratings.sprt import Evidence, Hypotheses
from arena.tools.contest.batch import Incident
from arena.tools.contest.plan import Plan
from arena.tools.contest.report import FAULT_ACTIONS, Candidate, Cause, Comparison, Faults, Sprt
from arena.tools.contest.sweep import compare

_CAUSES_OF_A_KIND = 2


class Outcome(NamedTuple):
    """A record without its bulk."""

    result: Result
    moves: int
    faults: Sequence[Step]


class Scoreboard:
    def __init__(self, plan: Plan, rivals: tuple[str, str] | None, hypotheses: Hypotheses | None) -> None:
        self.outcomes: dict[int, Outcome] = {}
        """By fixture."""
        self.llr = 0.0
        self.decided = False
        self._plan = plan
        self._rivals = rivals
        self._hypotheses = hypotheses
        self._against_field = plan.width > plan.seats
        self._evidence = Evidence(against_field=self._against_field)
        self._incidents: dict[tuple[str, str], dict[str, Incident]] = {}
        self._proven: set[str] = set()

    def add(self, record: Record) -> None:
        assert record.fixture is not None
        steps = record.steps()
        faults = tuple([step for step in steps if step.action in FAULT_ACTIONS])
        result = Result(**{key: getattr(record, key) for key in Result.__struct_fields__ if key != "rules"})
        self.outcomes[record.fixture] = Outcome(result, len(steps) - len(faults), faults)
        if record.reason == "played":
            failed = {step.seat for step in faults}
            self._proven.update(name for seat, name in enumerate(record.players) if seat not in failed)
        self._weigh_deals()

    def note(self, incident: Incident) -> None:
        examples = self._incidents.setdefault((incident.bot, incident.kind), {})
        if len(examples) < _CAUSES_OF_A_KIND:
            examples.setdefault(incident.text, incident)

    @property
    def hopeless(self) -> frozenset[str]:
        """The bots that a batch has given up on, and that have never played a match through."""
        return frozenset(bot for bot, kind in self._incidents if kind == "given-up") - self._proven

    def counted(self) -> list[Outcome]:
        """Return the outcomes in schedule order, less those past a verdict, which depend on timing."""
        end = self._evidence.deals * self._plan.width if self.decided else self._plan.matches
        return [self.outcomes[number] for number in sorted(self.outcomes) if number < end]

    def comparison(self) -> Comparison | None:
        if not self._rivals or not self._evidence.deals:
            return None
        field = dict.fromkeys(
            name for table in self._plan.tables for name in table[0] if name not in self._rivals
        )
        elo, low, high = (round(value, 1) + 0.0 for value in self._evidence.elo())
        return Comparison(*self._rivals, list(field), self._evidence.deals, elo, low, high)

    def candidates(self, bots: Mapping[str, str]) -> list[Candidate]:
        deals = defaultdict[int, list[Result]](list)
        for result, *_ in self.counted() if bots else ():
            deals[(result.fixture or 0) // self._plan.width].append(result)
        whole = [results for results in deals.values() if len(results) == self._plan.width]
        most = self._plan.seats * (self._plan.seats - 1)
        scores = {
            name: [sum(_beaten(one, name) for one in results) / most for results in whole] for name in bots
        }
        return compare(scores, bots) if whole else []

    def sprt(self) -> Sprt | None:
        if not (test := self._hypotheses):
            return None
        lower, upper = (round(bound, 3) for bound in test.bounds)
        verdict = test.verdict(self.llr)
        return Sprt(verdict, round(self.llr, 3), lower, upper, test.elo0, test.elo1, test.alpha, test.beta)

    def faults(self, names: Iterable[str]) -> list[Faults]:
        """Return the faults of each bot that has any."""
        rows = {name: Faults(name) for name in names}
        for result, _, faults in self.counted():
            for step in faults:
                rows[result.players[step.seat]].count(step, result.match)
        for examples in self._incidents.values():
            for incident in examples.values():
                rows[incident.bot].causes.append(Cause(incident.kind, incident.text, stderr=incident.stderr))
        return [row for row in rows.values() if row != Faults(row.name)]

    def _weigh_deals(self) -> None:
        """In schedule order: short matches finish first, so the order of arrival is biased."""
        width = self._plan.width
        while self._rivals and not self.decided:
            numbers = self._plan.numbers(self._evidence.deals)
            if len(numbers) < width or any(number not in self.outcomes for number in numbers):
                return
            results = [self.outcomes[number].result for number in numbers]
            new, old = (sum(_beaten(result, name) for result in results) for name in self._rivals)
            most = self._plan.seats * (self._plan.seats - 1)
            self._evidence.add(0.5 + (new - old) / (2 * most))
            if self._hypotheses:
                self.llr = self._evidence.llr(self._hypotheses)
                self.decided = self._hypotheses.verdict(self.llr) != "inconclusive"


def crosstable(results: Iterable[Result], names: Sequence[str]) -> dict[str, dict[str, int]]:
    above = Counter(
        (one, other)
        for result in results
        for (one, place), (other, other_place) in permutations(
            zip(result.players, result.places, strict=True), 2
        )
        if place < other_place
    )
    return {
        one: {other: above[one, other] for other in names if above[one, other] or above[other, one]}
        for one in names
    }


def _beaten(result: Result, name: str) -> int:
    """How many seats a bot was placed above; 0 if it did not play."""
    if name not in result.players:
        return 0
    own = result.places[result.players.index(name)]
    return sum(place > own for place in result.places)
