"""Playing what a rubric needs of each bot, and no more."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import msgspec
import trio

from arena.core.game.dice import derive_seed
from arena.core.game.presets import format_rules
from arena.core.record import Record
from arena.errors import ArenaError, UsageError
from arena.results.log.disk import temporary_folder
from arena.results.marks import MOST_MATCHES, Goal
from arena.runtime.programs.files import fingerprint_with_helpers
from arena.runtime.programs.program import LADDER_STARTUP_S, Program, unique_names
from arena.runtime.programs.resolving import house_bot
from arena.runtime.tasks import race, share_out
from arena.text import plural, printable_lines
from arena.tools.contest.batch import Batch, Event, Executor, Incident, Played, Unfit, Waiting
from arena.tools.contest.progress import Display
from arena.tools.contest.report import Cause
from arena.tools.contest.run import open_executor
from arena.tools.grading.book import Book
from arena.tools.grading.copies import content_key
from arena.tools.grading.roll import Candidate, Roll
from arena.tools.grading.series import Series, Work

_EXIT_S = 1
"""Nothing that a bot saves is kept, so there is no reason to wait for it."""
_MOST_CAUSES = 4
_PROBE = "sandbox"


class Marking:
    def __init__(
        self,
        goals: Sequence[Goal],
        opponents: Mapping[str, Program],
        roll: Roll,
        book: Book,
        display: Display,
    ) -> None:
        """Take up whatever the book has of these bots. `opponents` has the bot for each goal's `against`."""
        self.goals, self.book = goals, book
        self.works: dict[str, Work] = {}
        """By account, for those that have a bot."""
        self._sandbox, self._build_s, self._display = roll.sandbox, roll.build_s, display
        self._opponents = dict(zip(opponents, map(_timed, unique_names(opponents.values())), strict=True))
        self._keys = {against: fingerprint_with_helpers(program) for against, program in opponents.items()}
        self._by_name: dict[str, Work] = {}
        self._series: dict[str, Series] = {}
        """By the prefix of their ids."""
        self._under_way: dict[tuple[str, str], Series] = {}
        """By the names of the bot and of its opponent."""
        self._failure: ArenaError | None = None
        self._playing = trio.CancelScope()
        self._decided = self._matches = 0
        entered = {each.account: each for each in roll.candidates}
        for candidate in sorted(roll.candidates, key=lambda each: each.deals):  # A copy plays the first's.
            try:
                self._enter(candidate)
            except (ArenaError, OSError) as error:
                entered[candidate.account] = replace(candidate, bot=ArenaError(str(error)))
        self.candidates = list(entered.values())
        for record in book.earlier_records(display.say):
            if series := self._series.get((record.match or "")[:-3]):
                series.add(record)

    def _enter(self, candidate: Candidate) -> None:
        if not isinstance(candidate.bot, Program):
            return
        pool = msgspec.structs.replace(candidate.pool, rated=False, coach=False)
        limits = self._sandbox and (self._sandbox.chosen(), str(self._sandbox.python))
        terms = format_rules(pool.rules), pool.seats, pool.move_ms, pool.bank_ms, limits
        key = derive_seed(content_key(candidate.bot), terms)
        new = Work(key, candidate.account, replace(_timed(candidate.bot), sandbox=self._sandbox), pool)
        work = self.works[candidate.account] = self._by_name.setdefault(new.name, new)
        secret = derive_seed(self.book.secret, candidate.deals)
        for goal in self.goals if work is new else ():
            series = Series(work, self._opponents[goal.against], self._keys[goal.against], secret)
            work.series[goal.against] = series = self._series.setdefault(series.prefix, series)
            series.goals.append(goal)

    async def play(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        """Decide every goal of every bot that can start. Raises ArenaError if that cannot be done."""
        missing = [series for series in self._series.values() if not series.results()]
        if not missing:
            return
        with self._playing:
            async with open_executor(scheduler, jobs, temporary_folder(), self._hear) as executor:
                await self._try_out(executor, list(dict.fromkeys(series.work for series in missing)))
                missing = _in_rounds(series for series in missing if not series.work.unfit)
                deciding = partial(share_out, executor.slots, partial(self._decide, executor), missing)
                await race(deciding, partial(self._show_progress, len(missing)))
        self._display.end()
        if self._failure:
            raise self._failure

    async def _try_out(self, executor: Executor, works: list[Work]) -> None:
        """Build and start each bot once. The host's come first, as nobody can be marked without them."""

        async def try_out(program: Program) -> None:
            trial = Batch(number=0, pool=works[0].pool, transcript=False, programs={program.name: program})
            await executor.play(replace(trial, build_s=self._build_s))

        self._display.begin(None, status=f"building and starting {plural(len(works), 'bot')}")
        # Any bot that is known to work will show whether the sandbox does, on whichever machine plays.
        probe = replace(house_bot("house-random"), name=_PROBE, house=False, sandbox=self._sandbox)
        await share_out(executor.slots, try_out, [*self._opponents.values(), *[probe] * bool(self._sandbox)])
        await share_out(executor.slots, try_out, [work.in_seat(0) for work in works])

    async def _decide(self, executor: Executor, series: Series) -> None:
        self._under_way[key := (series.work.name, series.opponent.name)] = series
        while not series.results():
            before = len(series.outcomes)
            await executor.play(replace(series.next_sitting(), build_s=self._build_s))
            if len(series.outcomes) == before:
                raise ArenaError(f"no match of {series.work.account} against {key[1]} could be played")
        del self._under_way[key]
        self._decided += 1

    async def _show_progress(self, total: int) -> None:
        self._display.begin(total * MOST_MATCHES)
        while True:
            begun = sum(min(len(series.outcomes), MOST_MATCHES) for series in self._under_way.values())
            status = f"{self._decided:,} of {total:,} series decided, {self._matches:,} matches"
            self._display.update(self._decided * MOST_MATCHES + begun, status)
            await trio.sleep(0.25)

    def _hear(self, events: list[Event]) -> None:
        try:
            for event in events:
                if isinstance(event, Played):
                    self._count(event.record)
                elif isinstance(event, Unfit):
                    self._rule_out(event)
                elif isinstance(event, Incident):
                    self._note(event)
                elif isinstance(event, Waiting):
                    self._display.say(event.text)
        except ArenaError as error:
            self._failure = self._failure or error
            self._playing.cancel()

    def _count(self, record: Record) -> None:
        others = list(record.players)
        seat = (record.fixture or 0) % len(others)
        series = self._under_way.get((others.pop(seat).rpartition(".")[0], others[0]))
        if not series or self._failure:
            return
        for step in record.steps():
            if step.seat != seat and step.action in ("fault", "forfeit"):
                raise ArenaError(
                    f"the opponent {series.opponent.name} failed against {series.work.account} "
                    f"({step.detail or step.reason}), which would be a free win; mend it, or allow more time"
                )
        if logged := series.add(record):
            self.book.append(logged)
            self._matches += 1

    def _rule_out(self, unfit: Unfit) -> None:
        if work := self._by_name.get(unfit.bot.rpartition(".")[0]):
            work.unfit = unfit.text.replace(unfit.bot, "the bot"), unfit.detail
        elif unfit.bot == _PROBE:
            raise UsageError(f"{unfit.text}; to run the bots unconfined, give --no-sandbox", unfit.detail)
        else:
            raise UsageError(f"an opponent cannot play: {unfit.text}", printable_lines(unfit.detail))

    def _note(self, incident: Incident) -> None:
        if (work := self._by_name.get(incident.bot.rpartition(".")[0])) and incident.kind != "cut-off":
            work.has_hung |= incident.kind == "hang"
            causes = self.book.causes.setdefault(work.key, [])
            if len(causes) < _MOST_CAUSES and all(cause.text != incident.text for cause in causes):
                causes.append(Cause(incident.kind, incident.text, stderr=incident.stderr))


def _in_rounds(missing: Iterable[Series]) -> list[Series]:
    """One of each bot's at a time, against each opponent in turn, so that the pace tells the time left."""
    by_work = defaultdict[Work, list[Series]](list)
    for series in missing:
        by_work[series.work].append(series)
    turned = [own[at % len(own) :] + own[: at % len(own)] for at, own in enumerate(by_work.values())]
    return [series for same_round in zip_longest(*turned) for series in same_round if series]


def _timed(program: Program) -> Program:
    return replace(program, startup_s=LADDER_STARTUP_S, shutdown_s=_EXIT_S)
