"""From the matches of a marking to each account's mark and feedback."""

from collections.abc import Iterator

from msgspec.structs import astuple

from arena.core.game.presets import format_rules
from arena.results.marks import Feedback, Goal, GoalResult, Mark, as_number
from arena.text import printable
from arena.tools.contest.progress import quote
from arena.tools.contest.render import fault_counts, fault_lines
from arena.tools.contest.report import Faults
from arena.tools.grading.copies import copy_notes
from arena.tools.grading.marking import Marking
from arena.tools.grading.roll import Candidate


def marked(marking: Marking) -> list[tuple[Mark, Feedback]]:
    """Return each account's, once the marking has been played."""
    copies = copy_notes(marking.works)
    return [_Marker(marking, each).marked(copies.get(each.account, [])) for each in marking.candidates]


class _Marker:
    def __init__(self, marking: Marking, candidate: Candidate) -> None:
        self._candidate = candidate
        work = marking.works.get(candidate.account)
        self._unfit = work.unfit if work else (str(candidate.bot), "")
        self._series = work.series if work and not work.unfit else {}
        self._faults = Faults("Faults", causes=list(marking.book.causes.get(work.key, ())) if work else [])
        decided: dict[Goal, GoalResult] = {}
        for series in dict.fromkeys(self._series.values()):
            results = series.results() or []
            decided |= dict(zip(series.goals, results, strict=True))
            for number, outcome in enumerate(series.outcomes[: max(each.matches for each in results)]):
                for step in outcome.faults:
                    self._faults.count(step, series.match(number))
        self._goals = [decided.get(goal) or GoalResult(*astuple(goal)) for goal in marking.goals]
        self._points = round(sum(goal.points for goal in self._goals if goal.met), 4)

    def marked(self, copies: list[str]) -> tuple[Mark, Feedback]:
        candidate = self._candidate
        mark = Mark(
            account=candidate.account,
            points=self._points,
            note=printable("; ".join([*self._notes(), *candidate.notes, *copies])),
            goals=self._goals,
            submission=candidate.submission,
        )
        lost = [
            series.as_played_by(candidate.account, record)
            for series in dict.fromkeys(self._series.values())
            for record in series.lost
        ]
        text = "".join(f"{printable(line)}\n" for line in self._feedback())
        return mark, Feedback(text, lost)

    def _notes(self) -> Iterator[str]:
        if self._unfit:
            yield self._unfit[0]
        if counts := fault_counts(self._faults):
            yield f"{counts}: {self._faults.causes[0].text}" if self._faults.causes else counts
        yield from (f"close against {goal.against}" for goal in self._goals if goal.close)

    def _feedback(self) -> Iterator[str]:
        candidate, pool, most = (
            self._candidate,
            self._candidate.pool,
            sum(goal.points for goal in self._goals),
        )
        yield f"{candidate.account}: {as_number(self._points)} of {as_number(most)} points"
        if candidate.submission:
            yield f"Marked: {candidate.submission}"
        if self._unfit:
            yield f"No match was played: {self._unfit[0]}"
            yield from quote(self._unfit[1])
            return
        clock = f"{pool.move_ms} ms a move and a bank of {pool.bank_ms} ms"
        yield f"Terms: {format_rules(pool.rules)}, {pool.seats} seats, {clock}"
        yield ""
        for goal in self._goals:
            yield (
                f"Win {goal.win * 100:g}% against {self._series[goal.against].opponent.name}: "
                f"{'met' if goal.met else 'not met'}{', by a close margin' * goal.close}, "
                f"with {goal.wins} of {goal.matches} ({goal.wins / goal.matches:.1%}); "
                f"{as_number(goal.points * goal.met)} of {as_number(goal.points)} points"
            )
        yield ""
        yield from (line.plain for line in fault_lines(self._faults))
