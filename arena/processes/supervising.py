"""Keeping something running, until a signal says to stop."""

import signal
import sys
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
