"""What is particular to a WebSocket. What it shares with TCP is tested over both, elsewhere."""

import ssl

import pytest
import trio
import trustme
from wsproto import events

from arena.runtime.server import tcp
from arena.runtime.server.websocket import MAX_MESSAGE, WebSocket
from tests.fuzz.wire import frames_of
from tests.support.lobby import pool, verbs
from tests.support.sockets import wait_for

PATIENT = pool(bank_ms=100_000)


@pytest.fixture
def transport():
    return "websocket"


async def test_a_message_in_holds_any_lines_and_a_message_out_holds_one(venue):
    caller = await venue().call(b"HELLO alice")
    await caller.send(b"PING\r\nPOOLS\n")
    await caller.stream.send_event(events.TextMessage("PI", message_finished=False))
    await caller.stream.send_event(events.Ping(b"there?"))
    await caller.stream.send_event(events.TextMessage("NG"))
    await caller.stream.send_event(events.BytesMessage(b"QUIT"))
    assert await caller.bye() == "quit"
    assert verbs(caller.heard) == ["ARENA", "WELCOME", "PONG", "POOL", "OK", "PONG", "BYE"]
    assert caller.stream.messages[2] == "PONG"
    assert (caller.stream.pongs, caller.stream.closed) == ([b"there?"], 1000)


async def test_closing_in_mid_match_is_a_forfeit(venue):
    arena = venue(PATIENT)
    alice, bob = await arena.duel()
    await bob.until("TURN")
    await bob.stream.send_event(events.CloseConnection(1001))
    assert (await alice.until("END")).keys["reason"] == "forfeit"
    assert (await bob.line(), bob.stream.closed) == (None, 1001)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        pytest.param(frames_of(events.TextMessage("x" * (MAX_MESSAGE + 1)))[:20], 1009, id="too-long"),
        pytest.param(frames_of(events.Ping()) * 2100, 1008, id="pings"),
        pytest.param(
            frames_of(*[events.TextMessage("", message_finished=False)] * 2100), 1008, id="fragments"
        ),
        pytest.param(b"HELLO alice\n", 1002, id="no-frame"),
    ],
)
async def test_an_abuse_of_frames_ends_that_connection_alone(venue, data, code):
    arena = venue(PATIENT)
    players, abuser = await arena.duel(), await arena.call()
    await abuser.until("ARENA")
    await abuser.stream.stream.send_all(data)
    assert (await abuser.line(), abuser.stream.closed) == (None, code)
    await arena.play_out(*players)


async def test_pings_find_a_dead_peer_but_spare_one_that_is_thinking(venue, monkeypatch):
    monkeypatch.setattr(tcp, "_PING_S", 0.01)
    arena = venue(PATIENT)
    players, dead = await arena.duel(), await arena.call("HELLO dead")
    dead.stream.answers_pings = False
    await wait_for(lambda: len(arena.hall.lobby.tables.live) == 1)
    assert await dead.bye() == "not-reading"
    assert dead.stream.pings >= 6
    assert arena.hall.lobby.entries.keys() == {"alice", "bob"}
    monkeypatch.setattr(tcp, "_PING_S", 20)
    await arena.play_out(*players)


def test_a_ping_after_a_move_does_not_date_the_move():
    """The server takes the kernel's time for a read of just one line."""
    assert (
        WebSocket("key").decode(frames_of(events.TextMessage("LIAR id=1"), events.Ping())) == b"LIAR id=1\n\n"
    )


async def test_with_tls_the_session_goes_from_the_relay_to_the_lobby(venue):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("localhost").configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    authority.configure_trust(trusting)
    arena = venue(PATIENT, tls=context)
    async with await trio.open_tcp_stream("127.0.0.1", arena.port) as plain:
        await plain.send_all(b"GET / HTTP/1.1\r\n\r\n")
        assert b"HTTP" not in b"".join([data async for data in plain])
    await arena.play_out(*await arena.duel(tls=trusting))
