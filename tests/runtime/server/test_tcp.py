import socket

import pytest
import trio.testing

from arena.core.lobby.client import Identity
from arena.errors import ArenaError
from arena.runtime.server import tcp
from tests.support.sockets import over_both_transports, wait_for


async def greeting(arena, hello=None):
    """A new caller, and "in" or why it was refused. An account, unless it gives no `hello`."""
    caller = await arena.call(hello and f"HELLO {hello}")
    line = await caller.until("WELCOME" if hello else "ARENA", "BYE")
    return caller, line.keys.get("code", "in")


@over_both_transports
async def test_a_full_server_says_so_until_somebody_leaves(venue):
    arena = venue(connections=2)
    callers, verdicts = zip(*[await greeting(arena, name) for name in "abc"], strict=True)
    assert verdicts == ("in", "in", "server-full")
    for caller in callers[1:]:
        await caller.stream.aclose()
    await wait_for(lambda: arena.server.connections == 1)
    await trio.testing.wait_all_tasks_blocked()
    assert (await greeting(arena))[1] == "in"


async def test_each_address_has_its_own_limit_and_loopback_has_none(venue, monkeypatch):
    origins = iter(["first", "first", "second", "loopback", "loopback"])
    monkeypatch.setattr(tcp, "origin_of", lambda host: next(origins))
    arena = venue(connections_per_address=1)
    verdicts = [(await greeting(arena, name))[1] for name in "abcde"]
    assert verdicts == ["in", "too-many-connections", "in", "in", "in"]


@pytest.mark.parametrize("line", ["WATCH", "PING", "HELLO guest-{}"])
@pytest.mark.parametrize(
    ("limit", "code"), [("connections", "server-full"), ("connections_per_address", "too-many-connections")]
)
async def test_an_account_takes_the_place_of_the_oldest_stranger(venue, monkeypatch, line, limit, code):
    async def sign_in(hello, address):
        return Identity(hello.name, guest=hello.name.startswith("guest"))

    monkeypatch.setattr(tcp, "origin_of", lambda host: "campus")
    arena = venue(sign_in=sign_in, **{limit: 3})
    strangers = []
    for number in range(3):
        strangers.append(await arena.call(line.format(number)))
        await strangers[-1].until("OK", "PONG", "WELCOME")
    assert (await greeting(arena, "guest-late"))[1] == code
    assert [(await greeting(arena, name))[1] for name in "abcd"] == ["in", "in", "in", code]
    assert [await stranger.bye() for stranger in strangers] == [code] * 3


@over_both_transports
async def test_a_stranger_beyond_the_limit_has_only_a_moment_to_sign_in(venue, monkeypatch):
    monkeypatch.setattr(tcp, "_OUTSIDE_S", 0.05)
    arena = venue(connections=1)
    await greeting(arena)
    assert await (await arena.call("WATCH")).bye() == "server-full"


async def test_of_a_crowd_beyond_the_limit_the_oldest_is_closed_on(venue, monkeypatch):
    monkeypatch.setattr(tcp, "_MOST_OUTSIDE", 1)
    arena = venue(connections=1)
    callers = [(await greeting(arena))[0] for _ in range(3)]
    assert await callers[1].line() is None
    await callers[2].send("HELLO alice")
    await callers[2].until("WELCOME")


async def test_a_refused_keepalive_option_costs_nobody_a_connection(venue, monkeypatch):
    monkeypatch.setattr(tcp, "_KEEPALIVE", [(socket.IPPROTO_TCP, 9999, 1)])
    assert (await greeting(venue(), "alice"))[1] == "in"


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
    assert tcp.origin_of(host) == origin


def test_a_port_in_use_is_one_clear_error():
    with tcp.bind("127.0.0.1", 0) as taken, pytest.raises(ArenaError, match=r"in use.*--port"):
        tcp.bind("127.0.0.1", taken.getsockname()[1])
