"""Keeping something running, until a signal says to stop."""

import signal
import sys
from collections.abc import Awaitable, Callable
from typing import NoReturn

import trio

_FIRST_DELAY_S = 0.5
_HEALTHY_AFTER_S = 30


async def supervise(run: Callable[[], Awaitable[object]], *, longest_delay: float) -> NoReturn:
    """Call `run` again whenever it returns. The pause doubles each time, until a run has lasted a while.

    Exceptions pass through: `run` catches and reports those that are worth another try.
    """
    delay = _FIRST_DELAY_S
    while True:
        started = trio.current_time()
        await run()
        if trio.current_time() - started >= _HEALTHY_AFTER_S:
            delay = _FIRST_DELAY_S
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
