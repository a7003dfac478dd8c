"""Running a few things side by side."""

from collections.abc import Awaitable, Callable

import trio

from arena.errors import ArenaError


async def race(*jobs: Callable[[], Awaitable[object]]) -> None:
    """Run the jobs until one ends. An error for the user, or Ctrl-C, comes out bare and not in a group."""

    async def run(job: Callable[[], Awaitable[object]]) -> None:
        await job()
        nursery.cancel_scope.cancel()

    try:
        async with trio.open_nursery() as nursery:
            for job in jobs:
                nursery.start_soon(run, job)
    except BaseExceptionGroup as group:
        if all(isinstance(error, ArenaError | KeyboardInterrupt | OSError) for error in group.exceptions):
            raise group.exceptions[0] from None
        raise
