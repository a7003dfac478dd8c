"""Keeping something running."""

import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import trio

STDOUT_CLAIMED = b"\0arena\0"
"""What a child prints before this, as a `sitecustomize` may, is not meant for its parent."""


def claim_stdout() -> int:
    """In a child: a descriptor that alone leads to the parent. Whatever else is printed goes to stderr."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    with suppress(OSError):  # If the parent has gone, the child's next write says so too.
        os.write(descriptor, STDOUT_CLAIMED)
    return descriptor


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
