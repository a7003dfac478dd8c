"""A child process that leads a group of its own, and the ending of that group."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import trio

GRACE_SECONDS = 0.5

OWN_GROUP: dict[str, Any]
"""The options of `Popen` that make a child lead a group."""
if sys.platform == "win32":
    OWN_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP = {"start_new_session": True}


class TiedProcess:
    """The part of trio.Process that we use, for a Linux child started by the calling thread.

    `--die-with-parent` fires when the parent *thread* ends, and Trio starts processes from worker threads,
    which end after ten idle seconds.
    """

    def __init__(self, argv: Sequence[str], **options: Any) -> None:
        self._popen = subprocess.Popen(argv, **options)
        self.pid = self._popen.pid
        self.stdin, self.stdout, self.stderr = map(
            self._adopt, (self._popen.stdin, self._popen.stdout, self._popen.stderr)
        )
        self._waiting = trio.Lock()

    @staticmethod
    def _adopt(pipe: IO[Any] | None) -> trio.abc.Stream | None:
        if sys.platform == "win32" or pipe is None:
            return None
        with pipe:
            return trio.lowlevel.FdStream(os.dup(pipe.fileno()))

    @property
    def returncode(self) -> int | None:
        return self._popen.poll()

    async def wait(self) -> int:
        if sys.platform != "linux":
            raise NotImplementedError
        async with self._waiting:
            while self.returncode is None:
                try:
                    descriptor = os.pidfd_open(self.pid)
                except (AttributeError, OSError):  # Some builds of Python lack it.
                    await trio.sleep(0.02)
                    continue
                try:
                    await trio.lowlevel.wait_readable(descriptor)
                finally:
                    os.close(descriptor)
        return self._popen.wait()


Leader = trio.Process | TiedProcess


async def spawn(
    argv: Sequence[str],
    folder: Path,
    env: dict[str, str],
    *,
    tied: bool,
    merge: bool,
    keep: Sequence[int] = (),
) -> Leader:
    """Start a group with pipes for its stdio. With `merge`, stderr shares stdout's pipe.

    A `tied` child inherits the descriptors in `keep`.
    """
    options: dict[str, Any] = {"cwd": folder, "env": env, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    options["stderr"] = subprocess.STDOUT if merge else subprocess.PIPE
    options |= OWN_GROUP
    await trio.lowlevel.checkpoint()
    if tied:
        return TiedProcess(argv, pass_fds=keep, **options)
    return await trio.lowlevel.open_process(argv, **options)


async def end(leader: Leader) -> bool:
    """Close stdin, then ask the whole group to go, then make it. The caller shields this.

    Returns whether the leader went of its own accord.
    """
    try:
        if leader.stdin:
            await leader.stdin.aclose()
        with trio.move_on_after(GRACE_SECONDS):
            await leader.wait()
        unaided = leader.returncode is not None
        if sys.platform != "win32":
            _signal(leader, signal.SIGTERM)
            with trio.move_on_after(GRACE_SECONDS):
                await leader.wait()
                # Nothing announces that a group is empty. A sandbox needs no wait: it dies with its leader.
                while isinstance(leader, trio.Process) and _signal(leader, 0):  # noqa: ASYNC110
                    await trio.sleep(0.01)
    finally:
        kill(leader)  # Even on a second Ctrl-C.
        await leader.wait()
    return unaided


def kill(leader: Leader) -> None:
    if sys.platform != "win32":
        _signal(leader, signal.SIGKILL)
    elif leader.returncode is None:
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader.pid)], capture_output=True, check=False)
        with suppress(OSError):  # If that failed, whoever waits for the leader would wait for ever.
            os.kill(leader.pid, signal.SIGTERM)


def _signal(leader: Leader, number: int) -> bool:
    """Whether anyone was left to receive it. macOS answers EPERM for a group of zombies."""
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader.pid, number)
            return True
    return False
