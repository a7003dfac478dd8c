"""A WebSocket client from another library than the arena's, written from protocol.md, and a site for it."""

import socket
from urllib.parse import urlsplit

import trio
import trio.testing
from wsproto import ConnectionType, WSConnection, events

from arena.runtime.channel import Channel, Handlers
from arena.runtime.server.site_port import Handover, SitePort, TakeWebSocket
from arena.site.http import serve_http


class Rejected(Exception):
    """Its argument is the status."""


class Frames(trio.abc.Stream):
    """Each write is a message, and each message that comes is read as a line."""

    def __init__(self, stream):
        self.stream = stream
        self.protocol = WSConnection(ConnectionType.CLIENT)
        self.messages, self.pings, self.pongs, self.closed = [], 0, [], None
        self.answers_pings = True
        self._text = ""
        self._writing = trio.Lock()

    async def open(self, host="localhost", path="/ws", **headers):
        extra = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
        await self.send_event(events.Request(host, path, extra_headers=extra))
        while not (event := next(self.protocol.events(), None)):
            self.protocol.receive_data(await self.stream.receive_some() or None)
        if not isinstance(event, events.AcceptConnection):
            await self.stream.aclose()
            raise Rejected(event.status_code)
        return self

    async def send_event(self, event):
        async with self._writing:
            await self.stream.send_all(self.protocol.send(event))

    async def send_all(self, data):
        await self.send_event(
            events.TextMessage(data.decode()) if data.isascii() else events.BytesMessage(data)
        )

    async def receive_some(self, max_bytes=None):
        while self.closed is None:
            match next(self.protocol.events(), None):
                case events.TextMessage(data=text, message_finished=finished):
                    self._text += text
                    if finished:
                        self.messages.append(self._text)
                        self._text = ""
                        return f"{self.messages[-1]}\n".encode()
                case events.Ping() as ping:
                    self.pings += 1
                    if self.answers_pings:
                        await self.send_event(ping.response())
                case events.Pong(payload=payload):
                    self.pongs.append(payload)
                case events.CloseConnection(code=code):
                    self.closed = code
                case None:
                    self.protocol.receive_data(await self.stream.receive_some() or None)
        return b""

    async def wait_send_all_might_not_block(self):
        await self.stream.wait_send_all_might_not_block()

    async def aclose(self):
        await self.stream.aclose()


async def dial(url, tls=None, **headers):
    """The WebSocket of the site at this address."""
    site = urlsplit(url)
    stream = await trio.open_tcp_stream("127.0.0.1", site.port)
    if tls:
        stream = trio.SSLStream(stream, tls, server_hostname=site.hostname, https_compatible=True)
    return await Frames(stream).open(headers.pop("host", site.netloc), f"{site.path}/ws", **headers)


def bare_site(nursery, listener, acceptor):
    """The real way from the site's port to the lobby, with no pages, in the test's own process."""
    port = SitePort(listener, acceptor, nursery, tls=bool(acceptor.tls))
    site, server = map(Channel, trio.testing.memory_stream_pair())
    handover = Handover(site, port.passage)

    async def app(scope, receive, send):
        key = dict(scope["headers"])[b"sec-websocket-key"].decode()
        await handover.give(scope["state"]["socket"], TakeWebSocket(key, scope["client"][0]))

    async def serve():
        with port, socket.fromfd(port.listener, socket.AF_INET, socket.SOCK_STREAM) as inherited:
            await serve_http(app, inherited, relayed=port.relays)

    nursery.start_soon(site.run, Handlers())
    nursery.start_soon(server.run, Handlers(port.take))
    nursery.start_soon(serve)
