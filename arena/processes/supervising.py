"""Keeping something running, until a signal says to stop."""

import os
import signal
import sys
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


def claim_stdin() -> int:
    """In a child: a descriptor that alone comes from the parent, for a thread to wait on.

    On Windows, loading a library such as numpy inspects stdin, and hangs while a thread is reading that.
    """
    descriptor = os.dup(0)
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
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


def stop_signals() -> list[signal.Signals]:
    """Under nohup, a hang-up stays ignored."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals


async def on_stop_signal(
    stop: Callable[[str], None], task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED
) -> None:
    """Call `stop` with the name of each one that comes."""
    with trio.open_signal_receiver(*stop_signals()) as signals:
        task_status.started()
        async for number in signals:
            stop(signal.Signals(number).name)
