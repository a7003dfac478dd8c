"""Keeping something running."""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import trio


async def supervise(
    run: Callable[[], Awaitable[object]],
    *,
    first_delay: float = 0.5,
    longest_delay: float = 60.0,
    healthy_after: float = 30.0,
) -> NoReturn:
    """Call `run` again whenever it returns. The pause doubles each time, until a run lasts `healthy_after`.

    Exceptions pass through: `run` catches and reports those that are worth another try.
    """
    delay = first_delay
    while True:
        started = trio.current_time()
        await run()
        if trio.current_time() - started >= healthy_after:
            delay = first_delay
        await trio.sleep(delay)
        delay = min(2 * delay, longest_delay)
