"""A real `Server` on a loopback port, in the test's own Trio loop."""

import pytest
import trio

from arena.core.protocol.lines import parse_line
from arena.runtime.server.server import Server
from arena.runtime.server.tcp import Acceptor, bind
from tests.support.lobby import Hall, anybody
from tests.support.websockets import Frames, bare_site

over_both_transports = pytest.mark.parametrize("transport", ["tcp", "websocket"])


async def let_anybody_in(hello, address):
    await trio.lowlevel.checkpoint()
    return anybody(hello)


async def wait_for(condition):
    while not condition():  # noqa: ASYNC110 - the server has no event to wait on
        await trio.sleep(0.005)


class Caller:
    """A client on any Trio stream."""

    def __init__(self, stream):
        self.stream = stream
        self.heard = []
        self._buffer = b""

    async def send(self, data):
        await self.stream.send_all(data if isinstance(data, bytes) else f"{data}\n".encode())

    async def line(self):
        """The next line's text, or None once the server has finished."""
        while b"\n" not in self._buffer:
            if not (data := await self.stream.receive_some(4096)):
                assert not self._buffer
                return None
            self._buffer += data
        text, _, self._buffer = self._buffer.partition(b"\n")
        self.heard.append(parse_line(text.decode("ascii")))
        return text.decode("ascii")

    async def until(self, *verbs):
        while await self.line():
            if self.heard[-1].verb in verbs:
                return self.heard[-1]
        raise AssertionError(f"the server closed before {verbs}, after {self.heard[-3:]}")

    async def bye(self):
        """The code of the `BYE`, which must be the last line."""
        code = (await self.until("BYE")).keys["code"]
        assert await self.line() is None
        return code

    async def play(self):
        while (line := await self.until("TURN", "DONE")).verb == "TURN":
            await self.send(f"{'LIAR' if 'liar' in line.keys['can'] else 'RAISE'} id={line.keys['id']}")


class Venue:
    def __init__(self, nursery, *pools, tls=None, sign_in=let_anybody_in, transport="tcp", **options):
        self.hall = Hall(*pools, **options)
        self.server = Server(self.hall.lobby)
        listener = bind("127.0.0.1", 0)
        self.port = listener.getsockname()[1]
        self._streams = []
        nursery.start_soon(self.server.keep_time)
        self._framed, acceptor = transport == "websocket", Acceptor(self.server, sign_in, tls)
        if self._framed:
            bare_site(nursery, listener, acceptor)
        else:
            nursery.start_soon(acceptor.serve, listener, bool(tls))

    async def call(self, text=None, tls=None):
        self._streams.append(stream := await trio.open_tcp_stream("127.0.0.1", self.port))
        if tls:
            stream = trio.SSLStream(stream, tls, server_hostname="localhost")
        caller = Caller(await Frames(stream).open() if self._framed else stream)
        if text:
            await caller.send(text)
        return caller

    async def duel(self, bob="bob", tls=None):
        """Alice in seat 0, and Bob, who opens."""
        alice = await self.call("HELLO alice\nPLAY matches=1", tls)
        await alice.until("QUEUED")
        return alice, await self.call(f"HELLO {bob}\nPLAY matches=1", tls)

    async def play_out(self, *callers):
        async with trio.open_nursery() as nursery:
            for caller in callers:
                nursery.start_soon(caller.play)
        assert not [line for caller in callers for line in caller.heard if line.verb in ("FAULT", "ERROR")]
        assert self.hall.records[-1].reason == "played"

    def close(self):
        for stream in self._streams:
            stream.socket.close()
