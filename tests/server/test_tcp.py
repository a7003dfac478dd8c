import ssl

import pytest
import trio.testing
import trustme

from arena.errors import ArenaError
from arena.server import server, tcp
from tests.support.lobby import pool
from tests.support.sockets import wait_for


@pytest.fixture(scope="module")
def tls():
    """The server's context and a client's."""
    authority = trustme.CA()
    ours, theirs = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("localhost").configure_cert(ours)
    authority.configure_trust(theirs)
    return ours, theirs


async def greeting(arena):
    caller = await arena.call()
    line = await caller.until("ARENA", "BYE")
    return caller, line.keys.get("code", "in")


async def test_a_full_server_says_so_until_somebody_leaves(venue):
    arena = venue(connections=2)
    callers, verdicts = zip(*[await greeting(arena) for _ in range(3)], strict=True)
    assert verdicts == ("in", "in", "server-full")
    for caller in callers[1:]:
        await caller.stream.aclose()
    await wait_for(lambda: arena.server.connections == 1)
    await trio.testing.wait_all_tasks_blocked()
    assert (await greeting(arena))[1] == "in"


async def test_each_address_has_its_own_limit_and_loopback_has_none(venue, monkeypatch):
    origins = iter(["first", "first", "second", "loopback", "loopback"])
    monkeypatch.setattr(tcp, "_origin", lambda host: next(origins))
    arena = venue(connections_per_address=1)
    assert [(await greeting(arena))[1] for _ in range(5)] == ["in", "too-many-connections", "in", "in", "in"]


async def test_a_crowd_beyond_the_limit_is_closed_on_without_a_word(venue, monkeypatch):
    monkeypatch.setattr(tcp, "_MOST_TURNED_AWAY", 1)
    monkeypatch.setattr(server, "_FAREWELL_S", 1000)
    arena = venue(connections=1)
    assert [(await greeting(arena))[1] for _ in range(2)] == ["in", "server-full"]
    assert await (await arena.call()).line() is None


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("127.0.0.2", "loopback"),
        ("::1", "loopback"),
        ("::ffff:127.0.0.1", "loopback"),
        ("::ffff:192.0.2.1", "192.0.2.1"),
        ("2001:db8::5", "2001:db8::/64"),
        ("fe80::1%eth0", "fe80::/64"),
    ],
)
def test_addresses_are_grouped_as_one_user_could_hold_them(host, origin):
    assert tcp._origin(host) == origin


def test_a_port_in_use_is_one_clear_error():
    with tcp.bind("127.0.0.1", 0) as taken, pytest.raises(ArenaError, match=r"in use.*--port"):
        tcp.bind("127.0.0.1", taken.getsockname()[1])


async def test_a_match_is_played_over_tls_and_the_stream_ends_right_after_bye(venue, tls, monkeypatch):
    monkeypatch.setattr(server, "_FAREWELL_S", 1000)
    arena = venue(pool(bank_ms=100_000), tls=tls[0])
    alice, bob = await arena.duel(tls=tls[1])
    await arena.play_out(alice, bob)
    await alice.send("QUIT")
    assert await alice.bye() == "quit"


async def test_a_handshake_that_never_comes_is_given_up_on(venue, tls):
    assert await (await venue(tls=tls[0], sign_in_s=0.05).call()).line() is None


async def test_a_failed_handshake_gives_its_place_back(venue, tls, caplog):
    arena = venue(tls=tls[0], connections=1)
    async for _ in (await arena.call("HELLO alice")).stream:
        pass
    assert (await (await arena.call(tls=tls[1])).until("ARENA", "BYE")).verb == "ARENA"
    assert not caplog.records
