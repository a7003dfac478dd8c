"""Finding out, before any match, which bots can be built and will sign in."""

from collections.abc import Awaitable, Callable

import trio

from arena.errors import ArenaError, UsageError
from arena.processes.program import Program
from arena.runner.batch import Batch, Printed, Unfit
from arena.runner.batch_server import BatchServer
from arena.text import printable

_AT_ONCE = 4


async def preflight(
    batch: Batch, prepare: Callable[[Program], Awaitable[Program]], host: BatchServer
) -> None:
    limiter = trio.CapacityLimiter(_AT_ONCE)

    async def try_out(program: Program) -> None:
        name = program.name
        async with limiter:
            try:
                program = await prepare(program)
                if program.build_output:
                    host.report(Printed(name, "the build", program.build_output))
                bot = host.enter(program)
                process = await bot.try_out()
            except ArenaError as error:
                host.report(Unfit(name, str(error), error.detail, missing=isinstance(error, UsageError)))
                return
            if not process.queued.is_set():
                host.report(Unfit(name, f"{name} {process.fate}{_where(program)}", process.last_output))
            elif not batch.keep:
                await bot.retire()

    async with trio.open_nursery() as trials:
        for program in batch.programs.values():
            trials.start_soon(try_out, program)


def _where(program: Program) -> str:
    """A bot that was given an argument may be looking for its files in the wrong place."""
    if program.sandbox or not program.source or program.source.parent == program.folder:
        return ""
    its_own = printable(str(program.source.parent))
    return f" (with arguments, it runs in the current folder, and not in {its_own})"
