"""The server over memory streams, in virtual time."""

import pytest
import trio
import trio.testing

from arena.core.protocol.errors import Refusal
from arena.core.protocol.messages import Note
from arena.runtime.server.link import Link
from arena.runtime.server.new_match import new_spec
from arena.runtime.server.server import Server
from tests.support.lobby import Hall, pool, verbs
from tests.support.sockets import Caller, let_anybody_in, wait_for


@pytest.fixture
async def server(nursery):
    server = Server(Hall(pool(move_ms=100, bank_ms=200), sign_in_s=2, backlog_kb=4).lobby)
    nursery.start_soon(server.keep_time)
    return server


def call(nursery, server, client=None, sign_in=let_anybody_in, pair=trio.testing.memory_stream_pair):
    ours, theirs = pair()
    nursery.start_soon(server.serve, client or server.connect(), Link(theirs), sign_in)
    return Caller(ours)


async def test_a_client_that_says_nothing_is_told_why_it_is_dropped(nursery, server, autojump_clock):
    assert await call(nursery, server).bye() == "sign-in-timeout"
    assert 2 <= trio.current_time() < 3.1
    await wait_for(lambda: not server.connections)


async def test_a_timeout_is_ruled_just_after_the_deadline(nursery, server, autojump_clock):
    for name in ("alice", "bob"):
        caller = call(nursery, server)
        await caller.send(f"HELLO {name}\nPLAY")
        await caller.until("QUEUED")
    await caller.until("TURN")
    asked = trio.current_time()
    await caller.until("FAULT")
    assert 0.3 < trio.current_time() - asked <= 0.34


async def test_lines_that_need_no_reply_reach_all_of_a_crowd_in_turn(nursery, server, autojump_clock):
    clients = [server.connect() for _ in range(50)]
    callers = [call(nursery, server, client) for client in clients]

    async def chatter():
        while True:
            for client in clients:
                client.say(Note("m"))
            await trio.sleep(0.004)

    for caller in callers:
        await caller.until("ARENA")
    nursery.start_soon(chatter)
    began = trio.current_time()
    with trio.move_on_after(1):
        for caller in callers:
            await caller.until("NOTE")
    assert trio.current_time() - began < 0.05  # Of the test's own clock, which only sleeping moves.


async def test_a_client_dismissed_before_it_is_served_still_gets_its_bye(nursery, server, autojump_clock):
    client = server.connect()
    server.dismiss(client, Refusal("shutdown", "stopping"))
    assert await call(nursery, server, client).bye() == "shutdown"


async def test_a_slow_reader_gets_whole_lines_and_then_the_reason(nursery, server, autojump_clock):
    caller = call(nursery, server, pair=trio.testing.lockstep_stream_pair)
    for _ in range(20):
        await caller.send("HELP")
    assert await caller.bye() == "not-reading"
    assert set(verbs(caller.heard)) <= {"ARENA", "HELP", "OK", "BYE"}


async def test_a_failing_sign_in_check_drops_that_client_and_logs_no_secret(
    nursery, server, autojump_clock, caplog
):
    async def broken(hello, address):
        raise RuntimeError(hello)

    caller = call(nursery, server, sign_in=broken)
    await caller.send("HELLO alice secret=hunter2\nPLAY")
    assert await caller.bye() == "internal-error"
    assert "RuntimeError" in caplog.text
    assert "hunter2" not in caplog.text


async def test_a_client_dismissed_while_it_signs_in_leaves_no_entry(nursery, server, autojump_clock):
    async def endless(hello, address):
        await trio.sleep_forever()

    client = server.connect()
    caller = call(nursery, server, client, endless)
    await caller.send("HELLO alice\nPLAY")
    await wait_for(lambda: client.hello)
    server.dismiss(client, Refusal("kicked", "go"))
    assert await caller.bye() == "kicked"
    assert not server.lobby.entries


async def test_no_sign_in_is_checked_for_a_peer_that_has_left(nursery, server, autojump_clock):
    checked = []

    async def slow(hello, address):
        await trio.sleep(30)
        checked.append(hello.name)
        return await let_anybody_in(hello, address)

    callers = [call(nursery, server, sign_in=slow) for _ in range(2)]
    for caller, name in zip(callers, ["gone", "patient"], strict=True):
        await caller.send(f"HELLO {name}")
    await trio.sleep(10)
    await callers[0].stream.aclose()
    await callers[1].until("WELCOME")
    assert checked == ["patient"]


def test_each_match_takes_a_whole_seed_from_the_operating_system(monkeypatch):
    monkeypatch.setattr("secrets.token_bytes", lambda size: bytes(range(size)))
    assert new_spec(pool(), ["alice", "bob"]).seed == bytes(range(32)).hex()
