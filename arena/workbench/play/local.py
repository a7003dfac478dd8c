"""A private server with one table, for a person and some bots."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

import trio

from arena.client.remote import Remote
from arena.client.session import Signup
from arena.errors import ArenaError, UsageError
from arena.game.rules import MAX_SEATS, Rules
from arena.lobby.client import Identity
from arena.lobby.schedule import Pairing
from arena.processes.building import prepared
from arena.processes.program import Program, unique_names
from arena.referee.pool import Pool
from arena.runner.bot_process import BotProcess, PrivateServer
from arena.server.link import Link
from arena.server.new_match import new_spec
from arena.server.server import known_as
from arena.tasks import race
from arena.workbench.play.seat import sit

_PERSON = "you@terminal"
_STDERR_LINES = 10


async def play_locally(programs: Sequence[Program], rules: Rules, matches: int, *, plain: bool) -> None:
    """There is no clock, and nothing is logged."""
    if len(programs) >= MAX_SEATS:
        raise UsageError(f"a table has room for you and {MAX_SEATS - 1} bots")
    pool = Pool(name="home", seats=len(programs) + 1, rules=rules, move_ms=None, rated=False)
    table = _HomeTable(pool, lambda event: None)
    table.patient = False  # Only the person may take their time.
    server = table.server
    async with AsyncExitStack() as stack:
        for program in unique_names(programs):
            table.add(await stack.enter_async_context(prepared(program)), program.name)
        ours, theirs = (trio.SocketStream(stack.enter_context(end)) for end in trio.socket.socketpair())
        await race(
            partial(sit, Remote(ours, Signup(_PERSON, matches=matches)), plain=plain),
            partial(server.serve, server.connect(), Link.over_socket(theirs), known_as(Identity(_PERSON))),
            server.keep_time,
            *(partial(_run_process, name, process) for name, process in table.processes.items()),
        )


async def _run_process(name: str, process: BotProcess) -> None:
    await process.run()
    await trio.lowlevel.checkpoint()  # If the game is over, a bot's exit is no news.
    last_words = "\n".join(["", *process.stderr.splitlines()[-_STDERR_LINES:]])
    raise ArenaError(f"{name} {process.fate}; arena check may show why", last_words)


class _HomeTable(PrivateServer):
    """Everybody plays, as soon as everybody is free."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        clients = list(self.queued)
        if len(clients) == self.pool.seats and not any(client.seats for client in clients):
            yield Pairing(new_spec(self.pool, [client.name for client in clients]), clients)
