"""Misbehaving clients on real sockets."""

import socket
import ssl
import struct
import time
from contextlib import suppress

import pytest
import trio
from wsproto.events import TextMessage

from tests.fuzz.wire import frames_of
from tests.support.lobby import pool, verbs
from tests.support.sockets import over_both_transports, wait_for

PATIENT = pool(bank_ms=100_000)


@over_both_transports
async def test_a_stall_of_the_server_costs_a_waiting_reply_neither_a_fault_nor_bank_time(venue):
    arena = venue(pool(move_ms=500, bank_ms=200))
    alice, bob = await arena.duel()
    turn = await bob.until("TURN")
    plain, move = getattr(bob.stream, "stream", bob.stream), f"RAISE id={turn.keys['id']}\n"
    with socket.socket(fileno=plain.socket.dup().detach()) as unyielding:  # No checkpoint.
        unyielding.send(move.encode() if plain is bob.stream else frames_of(TextMessage(move)))
    time.sleep(1.2)  # noqa: ASYNC251 - this is the stall
    await alice.send(f"RAISE id={(await alice.until('TURN')).keys['id']}")
    assert (await bob.until("TURN", "FAULT")).keys["bank_ms"] == "200"
    await wait_for(lambda: arena.hall.lobby.stalled_s > 1.1)


async def test_a_terminals_dialogue_works_a_byte_at_a_time(venue):
    caller = await venue().call()
    for byte in b"\xff\xfc\x1f\xef\xbb\xbfhello alice\r\npo\bing\r\0":
        await caller.send(bytes([byte]))
        await trio.sleep(0.001)
    await caller.until("PONG")
    assert verbs(caller.heard) == ["ARENA", "WELCOME", "PONG"]


async def test_the_timing_mark_that_telnet_awaits_after_ctrl_c_is_refused_at_once(venue):
    caller = await venue().call()
    await caller.until("ARENA")
    await caller.send(b"\xff\xf4\xff\xfd\x06")
    assert await caller.stream.receive_some() == b"\xff\xfc\x06"


async def test_a_client_that_half_closes_gets_its_replies(venue):
    caller = await venue().call(b"HELLO alice\nPOOLS\nPING")
    await caller.stream.send_eof()
    await caller.until("PONG")
    assert await caller.line() is None
    assert verbs(caller.heard) == ["ARENA", "WELCOME", "POOL", "OK", "PONG"]


def tls_hello():
    sent = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_bio(
            ssl.MemoryBIO(), sent, False, "localhost"
        ).do_handshake()
    return sent.read()


@pytest.mark.parametrize(
    ("data", "code"),
    [
        pytest.param(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", "not-arena", id="http"),
        pytest.param(tls_hello(), "not-arena", id="tls"),
        pytest.param(b"x" * 10_000_000, "line-too-long", id="no-newline"),
        pytest.param(b"PING\n" * 100_000, "flood", id="flood"),
        pytest.param(b"QUIT\n" + b"x" * 1_000_000, "quit", id="input-unread"),
    ],
)
async def test_a_bad_client_gets_its_bye_and_the_table_beside_it_plays_on(venue, data, code):
    arena = venue(PATIENT)
    players = await arena.duel()
    async with trio.open_nursery() as nursery:
        nursery.start_soon(arena.play_out, *players)
        assert await (await arena.call(data)).bye() == code


@over_both_transports
@pytest.mark.parametrize(
    ("data", "code"), [(b"x" * 2000, "line-too-long"), (b"PING\n" * 3000, "flood")], ids=["long", "flood"]
)
async def test_the_limits_on_lines_hold(venue, data, code):
    assert await (await venue().call(data)).bye() == code


async def test_a_reset_in_mid_match_is_a_forfeit(venue):
    arena = venue(PATIENT)
    alice, bob = await arena.duel()
    await bob.until("TURN")
    bob.stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    await bob.stream.aclose()
    assert (await alice.until("END")).keys["reason"] == "forfeit"
    await wait_for(lambda: arena.server.connections == 1)


@over_both_transports
async def test_a_client_that_never_reads_is_dropped(venue):
    arena = venue(PATIENT, backlog_kb=16, lines_per_second=1_000_000)
    players = await arena.duel()
    deaf = await arena.call("HELLO deaf")
    await deaf.until("WELCOME")
    client = arena.hall.lobby.entries["deaf"]
    while not client.closed:
        await deaf.send("HELP\n" * 50)
        await trio.sleep(0.001)
    assert client.bye.code == "not-reading"
    await arena.play_out(*players)


@over_both_transports
async def test_a_reconnect_replaces_a_socket_that_lingers(venue):
    arena = venue(PATIENT)
    alice, old = await arena.duel("bob secret=s")
    await old.until("TURN")
    new = await arena.call("HELLO bob secret=s\nSTOP")
    assert await old.bye() == "replaced"
    await arena.play_out(alice, new)


@over_both_transports
async def test_a_bug_met_by_one_connection_reaches_no_other(venue, caplog):
    arena = venue(PATIENT)
    players = await arena.duel()
    await players[1].until("ROUND")
    unlucky = await arena.call("HELLO carol\nPLAY")
    await unlucky.until("QUEUED")
    schedule = arena.hall.lobby._schedule
    schedule.leave = lambda *args: 1 / 0
    await unlucky.send("STOP")
    await wait_for(lambda: arena.server.connections == 2)
    assert "ZeroDivisionError" in caplog.text
    await arena.play_out(*players)
