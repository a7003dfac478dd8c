"""A private server with one table, for a person and some bots."""

from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

import trio

from arena.client.remote import Remote
from arena.client.session import Signup
from arena.errors import ArenaError, UsageError
from arena.game.rules import MAX_SEATS, Rules
from arena.lobby.client import Client, Identity, Request
from arena.lobby.limits import Limits
from arena.lobby.lobby import Lobby
from arena.lobby.schedule import Pairing, Schedule
from arena.processes import Program, prepared, unique_names
from arena.referee.pool import Pool
from arena.runner.batch import Conditions
from arena.runner.bot_process import BotProcess
from arena.server.link import Link
from arena.server.new_match import new_spec
from arena.server.server import Server, known_as
from arena.tasks import race
from arena.workbench.play.seat import sit

_PERSON = "you@terminal"
_STDERR_LINES = 10


async def play_locally(programs: Sequence[Program], rules: Rules, matches: int, *, plain: bool) -> None:
    """There is no clock, and nothing is logged."""
    if len(programs) >= MAX_SEATS:
        raise UsageError(f"a table has room for you and {MAX_SEATS - 1} bots")
    pool = Pool(name="home", seats=len(programs) + 1, rules=rules, move_ms=None, rated=False)
    table = _Table(pool)
    server = Server(Lobby([pool], table, lambda record: True, Limits()))
    conditions = Conditions(pool=Pool(name=pool.name))
    async with AsyncExitStack() as stack:
        for program in unique_names(programs):
            ready = await stack.enter_async_context(prepared(program))
            table.processes[ready.name] = BotProcess(
                ready, ready.name, server, conditions, lambda event: None
            )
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


class _Table(Schedule):
    """Everybody plays, as soon as everybody is free."""

    def __init__(self, pool: Pool) -> None:
        self.processes: dict[str, BotProcess] = {}
        self._pool = pool
        self._queued: list[Client] = []

    def join(self, client: Client, request: Request, now: float) -> None:
        self._queued.append(client)
        if process := self.processes.get(client.name):
            process.queued.set()

    def leave(self, client: Client, request: Request) -> None:
        self._queued.remove(client)

    def pairings(self, now: float) -> Iterator[Pairing]:
        clients = list(self._queued)
        if len(clients) == self._pool.seats and not any(client.seats for client in clients):
            yield Pairing(new_spec(self._pool, [client.name for client in clients]), clients)
