"""How soon 2,000 invited accounts behind one address are back after a restart, by the real client."""

import contextlib
import io
import tempfile
from pathlib import Path

import trio

from arena.bots.client.address import Address
from arena.bots.client.remote import Remote
from arena.bots.client.session import Signup
from arena.runtime.server.tcp import room_for_connections
from tests.support.serving import serving
from tests.support.tools import arena

ACCOUNTS, DOWN_S, PATIENCE_S = 2000, 10, 60
CONFIG = 'auth = "invite"\nshutdown_s = 0\n[pools.duel]\nmove_ms = 60000\n'


async def listen(heard):
    for _ in heard:
        pass


async def seconds_until_all_are_in(remotes):
    began = trio.current_time()
    with trio.fail_after(PATIENCE_S):
        while not all(remote.session.signed_in for remote in remotes):  # noqa: ASYNC110
            await trio.sleep(0.05)
    return trio.current_time() - began


async def measure(folder):
    async with trio.open_nursery() as nursery:
        with serving(folder, config=CONFIG) as server:
            names = [f"student{number}" for number in range(ACCOUNTS)]
            rows = arena("admin", "invite", *names, "--data", server.data).stdout.split()[1:]
            remotes = [
                Remote(Address("127.0.0.1", server.port), Signup(name, secret=secret))
                for name, secret in (row.split(",") for row in rows)
            ]
            for remote in remotes:
                nursery.start_soon(remote.run, listen)
            await seconds_until_all_are_in(remotes)
        await trio.sleep(DOWN_S)  # Long enough for every client to reach its longest pause.
        with serving(folder, "--port", str(server.port), config=CONFIG):
            seconds = await seconds_until_all_are_in(remotes)
            nursery.cancel_scope.cancel()
    print(f"{len(remotes):,} accounts were back {seconds:.1f} s after the server began to listen")


def main():
    room_for_connections(ACCOUNTS)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        trio.run(measure, Path(folder))


if __name__ == "__main__":
    main()
