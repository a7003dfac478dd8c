"""The signals that ask this process to stop."""

import signal
import sys
from collections.abc import Callable

import trio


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
