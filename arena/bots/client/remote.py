"""Drives a session from Trio, and asks a server for its listings."""

import os
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import trio

from arena.bots.client.address import Address, set_socket_options
from arena.bots.client.session import SECRET_VARIABLE, SIGN_IN_TIMEOUT, Heard, Refused, Session, Signup
from arena.core.protocol.framing import MAX_SERVER_LINE, LineReader
from arena.core.protocol.messages import Bye, Error, Greeting, Message, Ok, decode
from arena.core.protocol.requests import Command, encode_request
from arena.errors import ArenaError, first_error
from arena.text import printable, warn

_LISTING_SECONDS = 10
_MOST_LISTED = 100_000
_BROKEN = (OSError, trio.BrokenResourceError, trio.ClosedResourceError, trio.TooSlowError)
_ABOUT_THE_SECRET = ("bad-secret", "secret-needed")


class Remote:
    """A session with the server at an address, or with one that is at the other end of a stream."""

    def __init__(self, server: Address | trio.abc.Stream, signup: Signup) -> None:
        self.session = Session(signup, str(server) if isinstance(server, Address) else None)
        self._server = server
        self._stream: trio.abc.Stream | None = None
        self._writing = trio.Lock()

    async def run(self, hear: Callable[[Heard], Awaitable[None]]) -> None:
        """Give `hear` each read, with nothing left in it that a terminal would obey. Raises ArenaError."""
        server = self._server
        if self.session.signup.secret and isinstance(server, Address) and not (server.tls or server.is_local):
            remedy = "https://" if server.site else "--tls"
            warn(f"without {remedy}, anybody on the way to the server can read your secret")
        while True:
            async with AsyncExitStack() as stack:
                try:
                    opening = _open(server) if isinstance(server, Address) else server
                    self._stream = await stack.enter_async_context(opening)
                except _BROKEN as error:
                    self.session.lose(_explain(error, server))
                else:
                    await self._converse(self._stream, hear)
            try:
                retry = self.session.retry_after(trio.current_time())
            except Refused as refusal:
                if refusal.code in _ABOUT_THE_SECRET:  # Its advice is for those who write their own HELLO.
                    raise ArenaError(f"{refusal} (here, the secret goes in {SECRET_VARIABLE})") from None
                raise
            if retry is None:
                return
            delay, warning = retry
            if warning:
                warn(warning)
            await trio.sleep(delay)

    async def send(self, text: str = "") -> None:
        """Write what the session has to say, and these lines. During a break they are dropped."""
        if self._stream and (text := self.session.output() + text):
            with suppress(*_BROKEN):
                async with self._writing:
                    await self._stream.send_all(text.encode())

    async def _converse(self, stream: trio.abc.Stream, hear: Callable[[Heard], Awaitable[None]]) -> None:
        session = self.session
        session.connect()
        while session.listening:
            await self.send()
            try:
                with trio.fail_after(float("inf") if session.signed_in else SIGN_IN_TIMEOUT):
                    data = await stream.receive_some()
            except _BROKEN as error:
                session.lose(_explain(error, self._server))
                return
            await hear(session.follow(map(_harmless, session.split(bytes(data)))))


async def look_up(address: Address, command: Command) -> tuple[Greeting, list[Message]]:
    """The greeting and a listing, over a connection of their own. Raises ArenaError."""
    reader, listing = LineReader(MAX_SERVER_LINE), list[Message]()
    greeting: Greeting | None = None
    try:
        async with _open(address) as stream:
            with trio.move_on_after(_LISTING_SECONDS), suppress(trio.BrokenResourceError):
                await stream.send_all(encode_request(command).encode())
                while len(listing) < _MOST_LISTED and (data := await stream.receive_some()):
                    for text in reader.feed(bytes(data)):
                        match decode(_harmless(text)):
                            case Bye() as bye:
                                raise Refused(bye)
                            case Greeting() as first:
                                greeting = first
                            case _ if greeting is None:
                                raise ConnectionError("it is not an arena's port for bots")
                            case Error(comment=advice):
                                raise ArenaError(f"the server refused: {advice}")
                            case Ok():
                                return greeting, listing
                            case Message() as row:
                                listing.append(row)
        hint = "" if greeting or address.tls else "; if that is its port for TLS, add --tls"
        raise ConnectionError(f"it did not answer as an arena does{hint}")
    except _BROKEN as error:
        raise ArenaError(f"cannot connect to {address}: {_explain(error, address)}") from None


@asynccontextmanager
async def _open(address: Address) -> AsyncIterator[trio.abc.Stream]:
    if address.site:
        from arena.bots.client.websocket import open_stream  # It is slow to import.

        async with open_stream(address) as stream:
            yield stream
        return
    async with AsyncExitStack() as stack:
        with trio.fail_after(SIGN_IN_TIMEOUT):
            stream = plain = await trio.open_tcp_stream(address.host, address.port)
            stack.push_async_callback(plain.aclose)
            set_socket_options(plain.setsockopt)
            if address.tls:
                stream = trio.SSLStream(
                    plain, address.tls, server_hostname=address.host, https_compatible=True
                )
                await stream.do_handshake()
        async with stream:
            yield stream


def _explain(error: BaseException, server: object) -> str:
    """Trio wraps the system's errors in its own."""
    if isinstance(error, trio.TooSlowError | TimeoutError):
        return "timed out"
    match cause := first_error(error.__cause__ or error):
        case ssl.SSLCertVerificationError() if isinstance(server, Address):
            return server.explain(cause)
        case ssl.SSLError():
            return "it does not speak TLS on that port"
        case OSError(errno=int(number)):
            return os.strerror(number) if number > 0 else str(cause.strerror)
    return str(cause)


def _harmless(text: str) -> str:
    return printable(text.removesuffix("\r"))
