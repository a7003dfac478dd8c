"""A private server with one table, for a person and some bots."""

from collections.abc import Iterator, Sequence
from functools import partial
from tempfile import TemporaryDirectory

import click
import trio

from arena.bots.request import Request
from arena.errors import ArenaError, UsageError
from arena.game.rules import MAX_SEATS, Rules
from arena.lobby import client as lobby_client
from arena.lobby.client import Client, Identity
from arena.lobby.limits import Limits
from arena.lobby.lobby import Lobby
from arena.lobby.schedule import Pairing, Schedule
from arena.processes import Program, unique_names
from arena.protocol.addresses import LOOPBACK
from arena.referee.pool import Pool
from arena.runner.batch import Conditions
from arena.runner.session import Session
from arena.server.fresh import new_billing
from arena.server.server import Server, known_as
from arena.server.tcp import Door, bind
from arena.workbench.address import Address
from arena.workbench.attach import build
from arena.workbench.play.seat import sit
from arena.workbench.tasks import race

_PERSON = "you@terminal"
_STARTUP_S = 10
_STDERR_LINES = 10


async def play_locally(programs: Sequence[Program], rules: Rules, matches: int, *, plain: bool) -> None:
    """There is no clock, and nothing is logged."""
    if len(programs) >= MAX_SEATS:
        raise UsageError(f"a table has room for you and {MAX_SEATS - 1} bots")
    pool = Pool(name="home", seats=len(programs) + 1, rules=rules, move_ms=None, rated=False)
    table = _Table(pool)
    server = Server(Lobby([pool], table, lambda record: True, Limits()))
    conditions = Conditions(pool=Pool(name=pool.name), startup_s=_STARTUP_S)
    with TemporaryDirectory(prefix="arena-") as builds, bind(LOOPBACK, 0) as listener:
        for program in unique_names(programs):
            ready = await build(program, builds)
            table.sessions[ready.name] = Session(ready, ready.name, server, conditions, lambda event: None)
        address = Address(LOOPBACK, listener.getsockname()[1])
        await race(
            partial(sit, address, Request(_PERSON, matches=matches), plain=plain),
            partial(Door(server, known_as(Identity(_PERSON))).serve, listener),
            server.keep_time,
            *(partial(_attend, name, session) for name, session in table.sessions.items()),
        )


async def _attend(name: str, session: Session) -> None:
    await session.run()
    await trio.lowlevel.checkpoint()  # If the game is over, a bot's exit is no news.
    click.echo("\n".join(["", *session.stderr.splitlines()[-_STDERR_LINES:]]), err=True)
    raise ArenaError(f"{name} {session.fate}; arena check may show why")


class _Table(Schedule):
    """Everybody plays, as soon as everybody is free."""

    def __init__(self, pool: Pool) -> None:
        self.sessions: dict[str, Session] = {}
        self._pool = pool
        self._queued: list[Client] = []

    def join(self, client: Client, request: lobby_client.Request, now: float) -> None:
        self._queued.append(client)
        if session := self.sessions.get(client.name):
            session.queued.set()

    def leave(self, client: Client, request: lobby_client.Request) -> None:
        self._queued.remove(client)

    def pairings(self, now: float) -> Iterator[Pairing]:
        clients = list(self._queued)
        if len(clients) == self._pool.seats and not any(client.seats for client in clients):
            yield Pairing(new_billing(self._pool, [client.name for client in clients]), clients)
