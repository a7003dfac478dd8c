"""How long a sandboxed bot takes over 20 ms of thought, beside one that spins with all its processes.

    python -m tests.benchmarks.cpu_share

Sandboxes that share a session are scheduled as they are on a machine without autogroups.
"""

import statistics
import time
from contextlib import AsyncExitStack, ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import trio

from arena.runtime.programs.building import prepare
from arena.runtime.programs.resolving import resolve
from arena.runtime.running import groups
from arena.runtime.running.process import start
from arena.runtime.sandbox import watchdog
from arena.runtime.sandbox.bubblewrap import Sandbox
from tests.runtime.programs.helpers import read_line, write

SECONDS = 4
THINKER = """
    import sys, time
    for line in sys.stdin:
        until = time.process_time() + 0.02
        while time.process_time() < until:
            pass
        print(flush=True)
"""
SPINNER = """
    #include <time.h>
    #include <unistd.h>
    int main(void) {
        time_t end = time(0) + 10;
        while (fork() > 0) {}
        setsid();
        while (time(0) < end) {}
    }
"""


async def turns(thinker, spinner):
    """Each one's seconds, from the moment that the spinner is started."""
    taken = []
    async with AsyncExitStack() as stack:
        bot = await stack.enter_async_context(start(thinker))
        await bot.stream.send_all(b"\n")
        await read_line(bot.stream)
        if spinner:
            await stack.enter_async_context(start(spinner))
        end = time.monotonic() + SECONDS
        while (began := time.monotonic()) < end:
            await bot.stream.send_all(b"\n")
            await read_line(bot.stream)
            taken.append(time.monotonic() - began)
    return taken


def one_session():
    command = Sandbox.command

    def in_our_session(*arguments, **options):
        return [word for word in command(*arguments, **options) if word != "--new-session"]

    return [
        patch.object(Sandbox, "command", in_our_session),
        patch.object(groups, "OWN_GROUP", {"process_group": 0}),
    ]


async def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = write(folder / "thinker.py", THINKER), write(folder / "spinner.c", SPINNER)
        programs = [replace(resolve(source.name, folder), sandbox=Sandbox()) for source in sources]
        thinker, spinner = [await prepare(program, folder / "builds") for program in programs]
        unshared = patch.object(watchdog, "_share_cpu", lambda threads: None)
        cases = {
            "alone": (None, []),
            "with autogroups": (spinner, []),
            "without autogroups": (spinner, one_session()),
            "with no sharing at all": (spinner, [*one_session(), unshared]),
        }
        for name, (rival, patches) in cases.items():
            with ExitStack() as stack:
                for each in patches:
                    stack.enter_context(each)
                taken = await turns(thinker, rival)
            median, worst = statistics.median(taken) * 1000, max(taken) * 1000
            print(f"{name:24} median {median:4.0f} ms, worst {worst:4.0f} ms")


if __name__ == "__main__":
    trio.run(main)
