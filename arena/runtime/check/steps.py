"""The steps of the check, what to do about each if it fails, and the report on them."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import click
import trio
from msgspec.structs import replace

from arena.bots.house import odds
from arena.core.game.rules import FAULTS_TO_FORFEIT, Rules
from arena.core.protocol.errors import Refusal
from arena.core.protocol.lines import parse_line
from arena.core.referee.match import STRIKES_TO_FAULT
from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.runtime.check import deliveries
from arena.runtime.check.harness import WITHIN_LIMITS, Failure, Harness, unusual_move
from arena.runtime.programs.building import prepared
from arena.runtime.programs.program import Program
from arena.runtime.running.bot import run_bot
from arena.runtime.running.remarks import Kind, sentence
from arena.text import printable

_MOST_TABLES = 4
_POOL_RIVALS = (odds.play, unusual_move, odds.play)
"""For each of the matches on a pool's own terms."""
_ENOUGH_S = 15
_LONGEST_S = 45
"""Those matches are cut short after `_ENOUGH_S`, or after this if the bot has needed more than `move_ms`."""
_HUNG_S = 5
"""A reply that is this long overdue is not waited for."""
_CRASH = re.compile(r"Traceback \(most|panicked at|^panic:|Exception in thread", re.MULTILINE)
_BASICS = "Answer each TURN once, with its id; flush; and play on until DONE."
_BY_LINE = "Read with a function that returns one line. A raw read may give half a line, or several."
_VARIANTS = (
    "Look at `can` first: where it has no bid, send RAISE or LIAR as it allows. Any value may be -. "
    "If you need only some rules, name them with --rules."
)
_DELIVERIES: list[tuple[str, deliveries.Delivery, str]] = [
    ("merged lines", deliveries.merged, _BY_LINE),
    ("split lines", deliveries.split, _BY_LINE),
    ("unknown verbs", deliveries.with_unknown_verbs, "Compare the whole first word, and ignore other verbs."),
    ("unknown keys", deliveries.with_unknown_keys, "Find each key by its whole name, and never by position."),
    ("comments", deliveries.with_comments, "Drop everything from ' #' on, before splitting a line."),
    ("long lines", deliveries.lengthened, "Allow 8 KiB for a line: history grows long at big tables."),
]
_STDERR_LINES = 20
_WIDEST_LINE = 400


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[Harness], Awaitable[str | None]]
    """Raises Failure. It may return a remark."""
    fix: str
    narrow: bool = False
    """It changes one thing in a match that the bot has shown it can play, so that is the likely cause."""


_GREETING = Check("greeting", Harness.greet, "Send HELLO yourname and then PLAY, each on a line, and flush.")


async def check(
    program: Program, rule_sets: Mapping[str, Rules], patience: float, pool: Pool | None = None
) -> None:
    """Print each step, up to the first that fails. Raises ArenaError if one does.

    With a `pool`, the last step is the check of an upload to it.
    """
    runs = _runs(rule_sets) + ([_pool_run(pool)] if pool else [])
    async with prepared(program) as program:
        await _run_all(program, runs, patience, pool or Pool(name="a usual pool"), has_flags=True)


async def check_upload(program: Program, pool: Pool) -> None:
    """As `check`, but only that a prepared program would not forfeit its matches in a pool."""
    await _run_all(program, [_pool_run(pool)], _HUNG_S, pool, has_flags=False)


async def _run_all(
    program: Program, runs: list[list[Check]], patience: float, pool: Pool, *, has_flags: bool
) -> None:
    slowest, told = 0.0, set()
    if program.how:
        click.echo(f"{click.style('ok', fg='green')}    {program.how}")

    def tell(kind: Kind, text: str) -> None:
        if kind == "output":
            click.echo(sentence(program.name, kind, text), err=True)
        elif text not in told:
            told.add(text)
            click.echo(f"{click.style('note', fg='yellow')}  it {text}")

    for steps in runs:
        async with run_bot(program, tell=tell) as bot:
            harness = Harness(bot, patience, pool, has_flags=has_flags)
            failed = await _first_failure(steps, harness)
        if failed:  # Only now has the bot written all its stderr.
            step, failure = failed
            _report(step, failure, harness)
            # An upload's verdict is listed without the report, so it says what went wrong.
            what = f"the step '{step.name}'" if has_flags else f"the check: {_shown(str(failure))}"
            remedy = "" if has_flags else bot.outcome.remedy
            raise ArenaError(f"{program.name} failed {what}{remedy and '. '}{remedy}")
        slowest = max(slowest, harness.slowest)
    pace = f"{slowest * 1000:.0f} ms, of the {pool.move_ms} ms that a move has in {printable(pool.name)}"
    click.echo(f"{program.name} passed. Its slowest reply took {pace}.")


async def _first_failure(steps: list[Check], harness: Harness) -> tuple[Check, Failure] | None:
    for step in steps:
        try:
            remark = await step.run(harness)
        except Failure as failure:
            return step, failure
        click.echo(
            f"{click.style('ok', fg='green')}    {printable(step.name)}{f' ({remark})' if remark else ''}"
        )
    return None


def _report(step: Check, failure: Failure, harness: Harness) -> None:
    click.echo(f"{click.style('FAIL', fg='red', bold=True)}  {printable(step.name)}: {_shown(str(failure))}")
    sections = {
        "The last of the dialogue (S is the server, and C your bot)": list(harness.dialogue),
        "The last of its stderr": harness.bot.process.stderr.splitlines()[-_STDERR_LINES:],
    }
    for title, lines in sections.items():
        if lines:
            click.echo(f"\n{title}:\n" + "\n".join(f"  {_shown(line)}" for line in lines))
    fix = failure.fix if failure.fix and (failure.fix == WITHIN_LIMITS or not step.narrow) else step.fix
    click.echo(f"\n{click.style('Fix:', bold=True)} {harness.bot.outcome.remedy or fix}")


def _shown(text: str) -> str:
    half = _WIDEST_LINE // 2
    return printable(text if len(text) <= _WIDEST_LINE else f"{text[:half]}...{text[-half:]}")


def _runs(rule_sets: Mapping[str, Rules]) -> list[list[Check]]:
    """The steps, for one process after another: a process can be seen to exit only once."""
    short = _shortened(next(iter(rule_sets.values())))
    first = [
        _GREETING,
        Check("a match", partial(_delivered, short, deliveries.one_by_one), _BASICS),
        *(Check(name, partial(_delivered, short, way), fix, narrow=True) for name, way, fix in _DELIVERIES),
        Check("an ERROR", partial(_errors, short), "Never answer an ERROR. Answer the TURN that follows it."),
        Check("faults", partial(_faults, short), "After a FAULT, REVEAL has found=-. Ignore FAULT and LEFT."),
        *(Check(f"rules: {name}", partial(_rules, rules), _VARIANTS) for name, rules in rule_sets.items()),
        Check("several tables", partial(_tables, short), "Keep state by `match`, or ask for only one table."),
        Check("exit on DONE", _done, "Exit with status 0 on DONE."),
    ]
    return [
        first,
        [Check("exit on BYE", _bye, "Exit on BYE.")],
        [Check("exit at the end of input", _end_of_input, "Exit when a read finds the end of input.")],
    ]


def _shortened(rules: Rules, lives: int = 2) -> Rules:
    if rules.game == "common":
        return replace(rules, counters=min(rules.counters, lives))
    return replace(rules, start_dice=min(rules.start_dice, lives))


async def _delivered(rules: Rules, delivery: deliveries.Delivery, harness: Harness) -> None:
    harness.seat(rules)
    await harness.play_out(delivery)


def _pool_run(pool: Pool) -> list[Check]:
    fix = "Mend any error that its stderr shows. " + _BASICS
    return [_GREETING, Check(f"a match in {pool.name}", partial(_pool_matches, pool), fix)]


async def _pool_matches(pool: Pool, harness: Harness) -> str | None:
    """Play under the pool's rules, seats and clock. A fault is only remarked on, unless it forfeits."""
    move_s, began = (pool.move_ms or 0) / 1000, trio.current_time()
    harness.patience = min(move_s + pool.bank_ms / 1000 + _HUNG_S, _LONGEST_S)
    harness.has_flags = False
    mistakes, turns = list[Failure](), 0

    def has_time() -> bool:
        return trio.current_time() - began < (_LONGEST_S if harness.slowest > move_s else _ENOUGH_S)

    for rival in takewhile(lambda _: has_time(), _POOL_RIVALS):
        harness.rival, table = rival, harness.seat_in(pool)
        seat = harness.client.seats[table.id]
        while has_time() and await harness.to_turn():
            mistakes += filter(None, [await harness.timed_move(table)])
            turns += 1
            if table.match.forfeited(seat):
                last = mistakes[-1]
                raise Failure(f"it forfeits a match by {FAULTS_TO_FORFEIT} faults: {last}", last.fix)
    if len(mistakes) == turns > 0:  # With few dice, it is out before it can forfeit.
        raise mistakes[0]
    if harness.bot.process.enforce_limits():
        raise Failure(f"it was {await harness.bot.last_status()}", WITHIN_LIMITS)
    return f"{len(mistakes)} of its {turns} replies failed: {_shown(str(mistakes[0]))}" if mistakes else None


async def _errors(rules: Rules, harness: Harness) -> None:
    harness.seat(rules)
    if await harness.to_turn():
        await harness.reply()
        harness.refuse(next(iter(harness.client.seats)))
    await harness.play_out()


async def _faults(rules: Rules, harness: Harness) -> None:
    harness.seat(rules, seats=4)
    ((table, _),) = harness.lobby.tables.seats_of(harness.client)
    for _ in range(STRIKES_TO_FAULT):
        if table.on_turn is harness.client:
            await harness.deliver()
            await harness.reply()
        harness.refuse(table.id)
    rivals = [seat for seat, client in enumerate(table.clients) if client not in (None, harness.client)]
    harness.lobby.tables.leave(table, rivals[0], "resign", None, 0)
    await harness.play_out()


async def _rules(rules: Rules, harness: Harness) -> None:
    """A whole match, and a short one at a bigger table, where palifico rounds come early."""
    harness.seat(rules)
    await harness.play_out()
    harness.seat(_shortened(rules), seats=4)
    await harness.play_out()
    if rules.sum_round:
        harness.seat(replace(rules, start_dice=1, palifico=False, palifico_two=True, palifico_exact=True))
        await harness.play_out()


async def _tables(rules: Rules, harness: Harness) -> str:
    if harness.client.tables == 1:
        return "skipped, as its HELLO asks for one"
    tables = min(harness.client.tables, _MOST_TABLES)
    harness.seat(rules, tables=tables)
    await harness.play_out()
    return f"{tables} at once"


async def _done(harness: Harness) -> str | None:
    harness.lobby.stop(harness.client)
    await harness.deliver()
    with trio.move_on_after(harness.bot.program.shutdown_s) as waiting:
        while (text := await harness.hear()) is not None:
            if parse_line(text).verb == "PLAY":
                return "it asks to PLAY again, which is allowed"
        await harness.bot.process.wait()
    if waiting.cancelled_caught or harness.bot.process.returncode:
        harness.bot.hurried = True
        raise Failure(f"after DONE: {harness.bot.process.status}")
    return None


async def _bye(harness: Harness) -> None:
    await harness.greet()
    harness.lobby.dismiss(harness.client, Refusal("kicked", "this check says goodbye on purpose"), 0)
    await harness.deliver()
    await _exit(harness, "BYE")


async def _end_of_input(harness: Harness) -> str | None:
    await harness.greet()
    await harness.deliver()
    await harness.bot.hang_up()
    if harness.bot.process.program.tcp_only:  # It may try to connect again, so it need not exit.
        harness.bot.hurried = True
        with trio.move_on_after(harness.patience):
            while await harness.hear() is not None:
                pass
            return "it closes the connection"
    await _exit(harness, "the end of input")
    return None


async def _exit(harness: Harness, cause: str) -> None:
    """A bot may report these endings with a status of its choice, but not by crashing."""
    process = harness.bot.process
    with trio.move_on_after(process.program.shutdown_s):
        await harness.bot.read_to_exit()
    if (
        process.returncode is None
        or process.returncode < 0
        or (process.returncode and _CRASH.search(process.stderr))
    ):
        harness.bot.hurried = True
        raise Failure(f"after {cause}: {process.status}")
