"""A private server with one table, for a person and some bots."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

import trio

from arena.bots.client.remote import Remote
from arena.bots.client.session import Signup
from arena.core.game.rules import MAX_SEATS, Rules
from arena.core.lobby.client import Identity
from arena.core.lobby.schedule import Pairing
from arena.core.referee.pool import Pool
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.building import prepared
from arena.runtime.programs.program import Program, unique_names
from arena.runtime.server.link import Link
from arena.runtime.server.new_match import new_spec
from arena.runtime.server.server import known_as
from arena.runtime.tasks import race
from arena.text import warn
from arena.tools.contest.batch import Event, Incident, Waiting
from arena.tools.contest.bot_process import BotProcess, PrivateServer
from arena.tools.play.seat import sit

_PERSON = "you@terminal"
_STDERR_LINES = 10


async def play_locally(programs: Sequence[Program], rules: Rules, matches: int, *, plain: bool) -> None:
    """There is no clock, and nothing is logged."""
    if len(programs) >= MAX_SEATS:
        raise UsageError(f"a table has room for you and {MAX_SEATS - 1} bots")
    pool = Pool(name="home", seats=len(programs) + 1, rules=rules, move_ms=None, rated=False)
    table = _HomeTable(pool, _show)
    table.patient = False  # Only the person may take their time.
    server = table.server
    async with AsyncExitStack() as stack:
        for program in unique_names(programs):
            table.add(await stack.enter_async_context(prepared(program)), program.name)
        ours, theirs = (trio.SocketStream(stack.enter_context(end)) for end in trio.socket.socketpair())
        over = trio.Event()

        async def play() -> None:
            await race(
                partial(sit, Remote(ours, Signup(_PERSON, matches=matches)), plain=plain),
                partial(
                    server.serve, server.connect(), Link.over_socket(theirs), known_as(Identity(_PERSON))
                ),
            )
            over.set()
            for process in table.processes.values():
                await process.dismiss()
            for process in table.processes.values():
                await process.gone.wait()

        bots = (partial(_run_process, name, process, over) for name, process in table.processes.items())
        await race(play, server.keep_time, *bots)


async def _run_process(name: str, process: BotProcess, over: trio.Event) -> None:
    await process.run()
    if over.is_set():
        await trio.sleep_forever()
    last_words = "\n".join(["", *process.outcome.last_output.splitlines()[-_STDERR_LINES:]])
    raise ArenaError(f"{name} {process.fate}; arena check may show why", last_words)


def _show(event: Event) -> None:
    if isinstance(event, Incident):
        warn(f"{event.bot} {event.text}")
    elif isinstance(event, Waiting):
        warn(event.text)


class _HomeTable(PrivateServer):
    """Everybody plays, as soon as everybody is free."""

    def pairings(self, now: float) -> Iterator[Pairing]:
        clients = list(self.queued)
        if len(clients) == self.pool.seats and not any(client.seats for client in clients):
            yield Pairing(new_spec(self.pool, [client.name for client in clients]), clients)
