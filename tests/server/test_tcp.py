import pytest
import trio.testing

from arena.errors import ArenaError
from arena.server import server, tcp
from tests.support.sockets import wait_for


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
