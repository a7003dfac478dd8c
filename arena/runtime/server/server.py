"""Drives a lobby: hands it each connection's input with the time that it arrived, and sends what it says."""

import logging
from collections.abc import Awaitable, Callable

import trio

from arena.core.lobby import dialogue
from arena.core.lobby.client import Client, Identity
from arena.core.lobby.lobby import Lobby
from arena.core.protocol.errors import Refusal
from arena.core.protocol.requests import Hello
from arena.core.protocol.stdout import StdoutReader
from arena.runtime.server.clock import TICK_S, ServerClock
from arena.runtime.server.link import Link, Poller

log = logging.getLogger(__name__)

SignIn = Callable[[Hello, str], Awaitable[Identity]]
"""Checks a `HELLO` from an address. Raises Refusal."""

_FAREWELL_S = 2.0
_SLIGHT_LAG_S = 0.004
"""Less than this is not worth measuring: a reply has more grace than that."""
_LAST_SIGN_IN_S = 1.0
"""How long a sign-in may take once its input has ended. The peer may await the answer, or may have left."""
_FLOOD_BYTES = 1024
_COSTLY_READ_S = 0.0002
_REST_PER_WORK = 10
"""After a costly read with that much stray text, a bot is left unread for this many times as long."""
_LONGEST_REST_S = 0.2
_TRUSTED_BACKLOGS = 64
"""How many times the usual backlog the arena's own children may have."""


def known_as(identity: Identity) -> SignIn:
    """The sign-in of a bot that the arena started: whatever it calls itself, it is this."""

    async def sign_in(hello: Hello, address: str) -> Identity:
        return identity

    return sign_in


class _Connection:
    def __init__(self, client: Client, link: Link) -> None:
        self.client = client
        self.link = link
        self.polled: int | None = None
        """Its descriptor, while the poller has it."""
        self.open = trio.CancelScope()
        self.greeted = trio.Event()
        self.signing_in = trio.CancelScope()
        self.sign_in_by = 0.0


class Server:
    """Run `keep_time` in a task of its own, and `serve` for each connection."""

    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby
        self.clock = ServerClock()
        self.hosted = 0
        """How many hosted bots have a process, which may outlast its connection to save its state."""
        self._connections: dict[Client, _Connection] = {}
        self._poller = Poller[_Connection](self.clock.now)
        self._resting: dict[_Connection, float] = {}
        """Those that are not read until some time."""
        self._ticked = 0.0

    @property
    def connections(self) -> int:
        return len(self._connections)

    def connect(self, address: str = "local", *, trusted: bool = False) -> Client:
        """A new client, to be passed to `serve`."""
        return self.lobby.connect(address, self.clock.now(), trusted=trusted)

    async def serve(self, client: Client, link: Link, sign_in: SignIn) -> None:
        """Hold one client's dialogue to its end. The caller closes the stream."""
        connection = _Connection(client, link)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(link.write)
            try:
                with connection.open:
                    self._connections[client] = connection
                    self.lobby.urgent.add(client)  # Any flush since `connect` had nowhere to send to.
                    self.flush()
                    if link.fds and self._poller.add(link.fds[0], connection):
                        connection.polled = link.fds[0]
                        await self._sign_in(connection, sign_in)
                    else:
                        async with trio.open_nursery() as reader:
                            reader.start_soon(self._keep_reading, connection)
                            await self._sign_in(connection, sign_in)
                    await trio.sleep_forever()
            finally:
                self._hang_up(connection)
            nursery.cancel_scope.relative_deadline = _FAREWELL_S
            await link.close()

    async def keep_time(self) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._poller.run, self._read, self._send)
            while True:
                await trio.sleep(TICK_S)
                self._ticked = now = self.clock.tick()
                self._wake(now)
                self._poller.look(now)
                self.lobby.stalled_s = self.clock.stalled_s
                try:
                    self.lobby.tick(now, self._read_now, self._is_blocked)
                except Exception:
                    log.exception("an error in the server's timer")
                self._send(now)

    def dismiss(self, client: Client, refusal: Refusal) -> None:
        now = self.clock.now()
        self.lobby.dismiss(client, refusal, now)
        self._send(now)

    def flush(self) -> None:
        """Send the urgent outboxes, in one write each."""
        urgent = self.lobby.urgent
        while urgent:
            client = urgent.pop()
            if connection := self._connections.get(client):
                link = connection.link
                if link.blocked and not client.closed:
                    self._check_backlog(client, link)
                if client.outbox:
                    link.send(client.take().encode())
                if client.closed:
                    connection.open.cancel()

    def _send(self, began: float) -> float:
        """Finish some work on the lobby. The turns that it opened start only now. Returns the time."""
        self.flush()
        now = self.clock.now()
        if now - began > _SLIGHT_LAG_S:
            self.lobby.tables.restart_clocks(began, now)
        return now

    def _read(self, connection: _Connection) -> float:
        """Act on whatever input is waiting. Returns the time at which it began."""
        arrived = now = self.clock.now()
        looked = self._poller.looked
        lagging = now - looked > _SLIGHT_LAG_S
        data, age = connection.link.read(lagging)
        if lagging:
            # The kernel dates only the last byte. Any earlier line gets the benefit of the doubt.
            if age is not None and data.find(b"\n") == len(data) - 1:
                arrived = max(now - max(age, 0), looked)
            else:
                arrived = min(now - max(age or 0, 0), looked + TICK_S)
        self._hear(connection, data, max(arrived, looked), now)
        if len(data) > _FLOOD_BYTES:
            self._rest_if_flooding(connection, now)
        return now

    def _rest_if_flooding(self, connection: _Connection, began: float) -> None:
        """Stray text never gets a hosted bot dropped, so bound the share of our time that it can take."""
        client, now = connection.client, self.clock.now()
        strayed = isinstance(client.reader, StdoutReader) and client.reader.skipped > _FLOOD_BYTES
        costly = now - began > _COSTLY_READ_S
        if strayed and costly and not client.trusted and connection.polled is not None:
            self._stop_polling(connection)
            self._resting[connection] = now + min((now - began) * _REST_PER_WORK, _LONGEST_REST_S)

    def _wake(self, now: float) -> None:
        for connection in [resting for resting, until in self._resting.items() if until <= now]:
            del self._resting[connection]
            if (fds := connection.link.fds) and self._poller.add(fds[0], connection):
                connection.polled = fds[0]

    def _read_now(self, client: Client) -> None:
        """Its reply may be waiting behind the input of thousands of others."""
        if (connection := self._connections.get(client)) and connection.polled is not None:
            self._send(self._read(connection))

    async def _keep_reading(self, connection: _Connection) -> None:
        while not connection.link.ended:
            data = await connection.link.receive()
            now = self.clock.now()
            self._hear(connection, data, min(now, self._ticked + TICK_S), now)
            self._send(now)

    def _hear(self, connection: _Connection, data: bytes, arrived: float, now: float) -> None:
        client = connection.client
        try:
            if data:
                dialogue.receive(self.lobby, client, data, arrived, now)
                if client.reader.owed:
                    connection.link.send(client.reader.owed)
                    client.reader.owed = b""
                    self.lobby.urgent.add(client)  # So that its backlog is checked.
            if connection.link.ended:
                self._stop_polling(connection)
                dialogue.end_of_input(self.lobby, client, now)
        except Exception:
            self._fail(client, now)
        if client.hello:
            if not connection.greeted.is_set():
                connection.greeted.set()
                connection.sign_in_by = trio.current_time() + _LAST_SIGN_IN_S
            if connection.link.ended:
                connection.signing_in.deadline = connection.sign_in_by

    async def _sign_in(self, connection: _Connection, sign_in: SignIn) -> None:
        client = connection.client
        await connection.greeted.wait()
        assert client.hello is not None
        try:
            verdict: Identity | Refusal = Refusal(
                "server-full", "your sign-in has to wait its turn; keep the connection open until WELCOME"
            )
            try:
                with connection.signing_in:
                    verdict = await sign_in(client.hello, client.address)
            except Refusal as refusal:
                verdict = refusal
            now = self.clock.now()
            dialogue.signed_in(self.lobby, client, verdict, now)
            if connection.link.ended:
                self.lobby.disconnect(client, now)
        except Exception:
            self._fail(client, now := self.clock.now())
        self._send(now)

    def _is_blocked(self, client: Client) -> bool:
        return client in self._connections and self._connections[client].link.blocked

    def _check_backlog(self, client: Client, link: Link) -> None:
        if link.backlog > self.lobby.limits.backlog_kb * 1024 * (_TRUSTED_BACKLOGS if client.trusted else 1):
            link.drop_backlog()
            advice = "too much output is waiting for you; read every line that the server sends"
            self.lobby.dismiss(client, Refusal("not-reading", advice), self.clock.now())

    def _fail(self, client: Client, now: float) -> None:
        log.exception("dropped %s after an error in the server", client.name or client.address)
        advice = "the server failed on your input; please tell its host"
        try:
            self.lobby.dismiss(client, Refusal("internal-error", advice), now)
        except Exception:  # All connections share the task that is reading.
            log.exception("and could not say goodbye")

    def _stop_polling(self, connection: _Connection) -> None:
        if connection.polled is not None:
            self._poller.remove(connection.polled)
            connection.polled = None

    def _hang_up(self, connection: _Connection) -> None:
        try:
            self._stop_polling(connection)
            self._resting.pop(connection, None)
            now = self.clock.now()
            self.lobby.disconnect(connection.client, now)
            self._send(now)
        finally:
            del self._connections[connection.client]
