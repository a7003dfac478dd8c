"""2,000 bots that think for 100 ms play for a minute on a one-second clock; then again beside 100 pests.

Both are repeated with the server's clock held to real time, to show what its refund of lag hides.
"""

import multiprocessing
import re
import selectors
import socket
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from itertools import product
from pathlib import Path

import trio

from arena.server.tcp import room_for_connections
from tests.benchmarks.memory import peaks_of
from tests.support.serving import serving
from tests.support.tools import ARENA

BOTS, PESTS, SECONDS, THINK_S = 2000, 100, 60, 0.1
CONFIG = "[limits]\nsign_in_s = 10\n[pools.duel]\nmove_ms = 1000\nbank_ms = 0\npace = 0\n"
TURN = re.compile(rb"TURN id=(\d+) .* bid=(\d*).* max=(\d+) ")
NO_REFUND = """
from arena.cli import main
from arena.server import clock

clock._LONGEST_TICK_S *= 1e9
main()
"""

MISCHIEF = {
    "silent": (b"", b""),
    "no newline": (b"x" * 10_000_000, b""),
    "flood": (b"", b"PING\n" * 1000),
    "listings": (b"", b"WHO\n" * 100),
    "never reads": (b"HELLO NAME tables=8\nPLAY\nWATCH\n", b""),
    "never moves": (b"HELLO NAME\nPLAY\n", b""),
    "stale moves": (b"HELLO NAME\nPLAY\n", b"LIAR id=1\n" * 50),
    "not UTF-8": (b"", b"\xc3\x28\xfe\n" * 50),
    "HTTP": (b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", b""),
    "TLS": (b"\x16\x03\x01\x02\x00", b""),
}
"""What each kind sends at first, and then ten times a second. None of them ever reads."""


async def pest(port, number):
    first, again = list(MISCHIEF.values())[number % len(MISCHIEF)]
    for _ in range(SECONDS):
        with trio.move_on_after(15), suppress(OSError, trio.BrokenResourceError):
            async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
                await stream.send_all(first.replace(b"NAME", b"pest%d" % number))
                for _ in range(150):
                    await stream.send_all(again)
                    await trio.sleep(0.1)
        await trio.sleep(1)


def pester(port):
    async def run():
        with trio.move_on_after(SECONDS):
            async with trio.open_nursery() as nursery:
                for number in range(PESTS):
                    nursery.start_soon(pest, port, number)

    trio.run(run)


def play(server, pests):
    """Returns the server's last `STATUS`."""
    selector, due, partial = selectors.DefaultSelector(), deque(), {}
    for number in range(BOTS):
        bot = socket.create_connection(("127.0.0.1", server.port))
        bot.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bot.sendall(b"HELLO bot%d\n" % number)
        selector.register(bot, selectors.EVENT_READ)
        partial[bot] = b""
    looker = server.connect()
    while int(looker.ask("STATUS")[0]["entries"]) < BOTS:
        time.sleep(0.2)
    for bot in partial:
        bot.sendall(b"PLAY\n")
    if pests:
        pests.start()
    end = time.monotonic() + SECONDS
    while (now := time.monotonic()) < end:
        for key, _ in selector.select(0.002):
            data = key.fileobj.recv(65536)
            assert data, "an honest bot was dropped"
            lines, _, partial[key.fileobj] = (partial[key.fileobj] + data).rpartition(b"\n")
            for turn, quantity, dice in TURN.findall(lines):
                move = b"LIAR" if 3 * int(quantity or 0) > int(dice) else b"RAISE"
                due.append((time.monotonic() + THINK_S, key.fileobj, b"%s id=%s\n" % (move, turn)))
        while due and due[0][0] <= now:
            _, bot, reply = due.popleft()
            bot.sendall(reply)
    for bot in partial:  # Ends the matches in progress, so that the log shows their faults too.
        bot.sendall(b"QUIT\n")
    status = server.connect().ask("STATUS")[0]
    time.sleep(2)
    for bot in partial:
        bot.close()
    return status


def main():
    room_for_connections(BOTS + PESTS)
    for refund, with_pests in product((True, False), (False, True)):
        command = ARENA if refund else [sys.executable, "-c", NO_REFUND]
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(Path(folder), config=CONFIG, house=True, web=True, command=command) as server,
            peaks_of(server.process.pid) as peaks,
        ):
            pests = multiprocessing.get_context("spawn").Process(target=pester, args=(server.port,))
            status = play(server, pests if with_pests else None)
            if with_pests:
                pests.join()
            steps = {False: [], True: []}
            for record in server.records():
                for step in (step for played in record.rounds for step in played.moves):
                    steps[record.players[step.seat].startswith("pest")].append(step)
        honest, faults = (
            steps[False],
            [sum(step.action == "fault" for step in some) for some in steps.values()],
        )
        print(
            f"{BOTS} bots, {PESTS * with_pests} pests, refund {'on' if refund else 'off'}: "
            f"{len(honest) - faults[0]:,} moves, the slowest charged {max(step.ms for step in honest)} ms; "
            f"{faults[0]} faults by honest bots, {faults[1]} by pests; "
            f"server {peaks.own:.0f} MB, with its children {peaks.family:.0f} MB; "
            f"{status['stalled_ms']} ms of lag refunded"
        )


if __name__ == "__main__":
    main()
