import socket
import ssl
from contextlib import suppress

import pytest
import trio
import trustme

from arena.runtime.server import server
from arena.runtime.server.link import Link
from arena.runtime.server.tls import Tls
from tests.support.lobby import pool
from tests.support.sockets import Caller


@pytest.fixture(scope="module", params=[ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
def tls(request):
    """The server's context and a client's."""
    authority = trustme.CA()
    ours, theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("localhost").configure_cert(ours)
    authority.configure_trust(theirs)
    theirs.maximum_version = request.param
    # Some Pythons set this by default, and it would hide a missing close_notify.
    theirs.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    return ours, theirs


async def end_the_socket(stream):
    await stream.transport_stream.send_eof()


async def send_close_notify(stream):
    """Trio has no call that sends it and goes on reading."""
    with suppress(ssl.SSLWantReadError):
        stream._ssl_object.unwrap()
    await stream.transport_stream.send_all(stream._outgoing.read())


async def test_a_match_is_played_over_tls_and_the_stream_ends_right_after_bye(venue, tls, monkeypatch):
    monkeypatch.setattr(server, "_FAREWELL_S", 1000)
    arena = venue(pool(bank_ms=100_000), tls=tls[0])
    alice, bob = await arena.duel(tls=tls[1])
    await arena.play_out(alice, bob)
    await alice.send("QUIT")
    assert await alice.bye() == "quit"


@pytest.mark.slow
async def test_a_handshake_that_never_comes_is_given_up_on(venue, tls):
    assert await (await venue(tls=tls[0], sign_in_s=0.05).call()).line() is None


async def test_a_failed_handshake_gives_its_place_back(venue, tls, caplog):
    arena = venue(tls=tls[0], connections=1)
    async for _ in (await arena.call("HELLO alice")).stream:
        pass
    assert (await (await arena.call(tls=tls[1])).until("ARENA", "BYE")).verb == "ARENA"
    assert not caplog.records


@pytest.mark.parametrize("finish", [end_the_socket, send_close_notify])
async def test_answers_still_go_out_after_the_end_of_input_was_read(nursery, tls, finish):
    """As for `printf ... | ncat --ssl`."""
    near, far = socket.socketpair()
    with near, far:
        link = Link.accepted(near, Tls(tls[0]))
        plain = trio.SocketStream(trio.socket.from_stdlib_socket(far))
        caller, heard = Caller(trio.SSLStream(plain, tls[1], server_hostname="localhost")), b""

        async def call():
            await caller.send("QUIT")
            await finish(caller.stream)

        nursery.start_soon(call)
        while not link.ended:
            heard += await link.receive()
        assert heard == b"QUIT\n"
        link.send(b"BYE code=quit\n")
        nursery.start_soon(link.close)
        await link.write()
        assert await caller.line() == "BYE code=quit"


async def test_bye_arrives_though_the_client_keeps_sending(venue, tls):
    caller = await venue(tls=tls[0]).call("QUIT", tls[1])
    for _ in range(200):
        await caller.send(b"x" * 10_000)
    assert await caller.bye() == "quit"
