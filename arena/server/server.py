"""Drives a lobby: a reader and a writer task for each connection, and one task that keeps time."""

import logging
from collections.abc import Awaitable, Callable
from itertools import islice

import trio

from arena.lobby import dialogue
from arena.lobby.client import Client, Identity
from arena.lobby.lobby import Lobby
from arena.protocol.errors import Refusal
from arena.protocol.requests import Hello
from arena.server.clock import TICK_S, FairClock
from arena.server.link import Link

log = logging.getLogger(__name__)

SignIn = Callable[[Hello, str], Awaitable[Identity]]
"""Checks a `HELLO` from an address. Raises Refusal."""

_FAREWELL_S = 2.0
_SPARE_WRITES = 16
"""Outboxes that a tick sends though nothing in them needs a reply. In a crowd, most ride with a `TURN`."""


def known_as(identity: Identity) -> SignIn:
    """The sign-in of a bot that the arena started: whatever it calls itself, it is this."""

    async def sign_in(hello: Hello, address: str) -> Identity:
        return identity

    return sign_in


class Server:
    """Run `keep_time` in a task of its own, and `serve` for each connection."""

    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby
        self.clock = FairClock()
        self._links: dict[Client, tuple[Link, trio.CancelScope]] = {}
        self._most_backlog = lobby.limits.backlog_kb * 1024

    @property
    def connections(self) -> int:
        """Those still saying goodbye included."""
        return len(self._links)

    def connect(self, address: str = "local", *, trusted: bool = False) -> Client:
        """A new client, to be passed to `serve`."""
        return self.lobby.connect(address, self.clock.now(), trusted=trusted)

    async def serve(self, client: Client, link: Link, sign_in: SignIn) -> None:
        """Hold one client's dialogue to its end. The caller closes the stream."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(link.write)
            try:
                with trio.CancelScope() as reading:
                    self._links[client] = link, reading
                    self.lobby.urgent.add(client)  # Any flush since `connect` had nowhere to send to.
                    self.flush()
                    await self._read(client, link, sign_in)
            except Exception:
                log.exception("dropped %s after an error in the server", client.name or client.address)
                advice = "the server failed on your input; please tell its host"
                self.lobby.dismiss(client, Refusal("internal-error", advice), self.clock.now())
            finally:
                self._hang_up(client)
            nursery.cancel_scope.relative_deadline = _FAREWELL_S
            await link.close()

    async def keep_time(self) -> None:
        while True:
            await trio.sleep(TICK_S)
            try:
                self.lobby.tick(self.clock.tick())
            except Exception:
                log.exception("an error in the server's timer")
            self.lobby.stalled_s = self.clock.stalled_s
            for client in list(islice((each for each in self._links if each.outbox), _SPARE_WRITES)):
                self._links[client] = self._links.pop(client)  # To the back of the line.
                self.lobby.urgent.add(client)
            self.flush()

    def dismiss(self, client: Client, refusal: Refusal) -> None:
        self.lobby.dismiss(client, refusal, self.clock.now())
        self.flush()

    def flush(self) -> None:
        """Send the urgent outboxes, in one write each."""
        urgent = self.lobby.urgent
        while urgent:
            client = urgent.pop()
            if client not in self._links:
                continue
            link, reading = self._links[client]
            if link.backlog > self._most_backlog and not client.closed:
                link.drop_backlog()
                advice = "too much output is waiting for you; read every line that the server sends"
                self.lobby.dismiss(client, Refusal("not-reading", advice), self.clock.now())
            if client.outbox:
                link.send("".join(client.outbox).encode())
                client.outbox.clear()
            if client.closed:
                reading.cancel()

    def _hang_up(self, client: Client) -> None:
        try:
            self.lobby.disconnect(client, self.clock.now())
            self.flush()
        finally:
            del self._links[client]

    async def _read(self, client: Client, link: Link, sign_in: SignIn) -> None:
        lobby, now = self.lobby, self.clock.now
        data = b"\n"
        while data and not client.closed:
            data = await link.receive()
            dialogue.receive(lobby, client, data, now())
            if client.hello:
                self.flush()
                verdict: Identity | Refusal
                try:
                    verdict = await sign_in(client.hello, client.address)
                except Refusal as refusal:
                    verdict = refusal
                dialogue.signed_in(lobby, client, verdict, now())
            self.flush()
