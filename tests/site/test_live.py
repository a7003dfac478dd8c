"""The site's use of its connection to the lobby, with the test in the lobby's place."""

from contextlib import ExitStack

import pytest
import trio
import trio.testing
from msgspec.structs import asdict
from starlette.requests import Request

from arena.core.gate import Gate
from arena.core.protocol.addresses import format_address
from arena.core.protocol.messages import Status, encode
from arena.ladder.requests import Join
from arena.site.archive import Archive
from arena.site.live import LINGER_SECONDS, MOST_FEEDS, Crowded, Live
from arena.site.site import MOST_STREAMS, MOST_STREAMS_PER_ADDRESS, Site, counted
from arena.site.watcher import NoAnswer
from tests.site.test_addresses import arrive

STATUS = Status("running", connections=3, entries=2, live=0, matches=5, moves=80, timeouts=1, stalled_ms=0)


class FakeLobby:
    def __init__(self, nursery):
        self._stream, theirs = trio.testing.memory_stream_pair()
        self.live = Live(theirs, Gate)
        self.heard = []
        self.stalled = False
        nursery.start_soon(self.live.run)
        nursery.start_soon(self._answer)

    async def _answer(self):
        async for chunk in self._stream:
            for command in chunk.decode().splitlines():
                self.heard.append(command)
                reply = encode(STATUS) if command == "STATUS" else ""
                if command.startswith("WATCH"):
                    target = command.split()[1]
                    match = f"{len(self.heard):012}" if target == "duel" else target
                    reply = f"MATCH match={match} pool=duel players=a,b\n"
                if not self.stalled:
                    await self._stream.send_all(f"{reply}OK\n".encode())


@pytest.fixture
async def lobby(nursery):
    return FakeLobby(nursery)


async def test_the_lobby_hears_nothing_while_nobody_visits(lobby, autojump_clock):
    await trio.sleep(600)
    assert lobby.heard == []


async def test_a_crowd_shares_one_listing_a_second(lobby, autojump_clock):
    async with trio.open_nursery() as crowd:
        for _ in range(50):
            crowd.start_soon(lobby.live.now)
    assert lobby.heard == ["WHO", "LIVE", "STATUS"]
    await trio.sleep(1.1)
    assert await lobby.live.status() | {"comment": ""} == asdict(STATUS)
    assert len(lobby.heard) == 4


async def test_a_match_is_watched_once_for_all_and_dropped_after_the_last_leaves(lobby, autojump_clock):
    feed = await lobby.live.next_feed(["duel"], None)
    with lobby.live.attending(feed):
        await trio.sleep(60)
        assert await lobby.live.next_feed(["duel"], None) is feed
        assert await lobby.live.feed_of(feed.match) is feed
    assert lobby.heard == ["WATCH duel matches=1"]
    await trio.sleep(LINGER_SECONDS + 2)
    assert lobby.heard[1:] == [f"UNWATCH {feed.match}"]


async def test_asking_for_the_next_match_brings_another(lobby, autojump_clock):
    first = await lobby.live.next_feed(["duel"], None)
    assert (await lobby.live.next_feed(["duel"], first.match)).match != first.match


async def test_a_spectator_who_skips_is_given_a_match_that_another_watches_already(lobby, autojump_clock):
    first = await lobby.live.next_feed(["duel"], None)
    second = await lobby.live.next_feed(["duel"], first.match)
    lobby.stalled = True
    assert await lobby.live.next_feed(["duel"], second.match) is first


async def test_a_visitors_text_never_reaches_the_lobby(lobby, autojump_clock):
    assert await lobby.live.feed_of("x\nHELLO mallory") is None
    assert lobby.heard == []


async def test_only_so_many_matches_are_followed(lobby, autojump_clock):
    for number in range(MOST_FEEDS):
        assert await lobby.live.feed_of(f"m{number:011}")
    with pytest.raises(Crowded):
        await lobby.live.feed_of("x" * 12)


async def test_a_stalled_lobby_is_not_buried_in_questions(lobby, autojump_clock):
    lobby.stalled = True
    for number in range(20):
        for ask in (lobby.live.status(), lobby.live.feed_of(f"m{number:011}")):
            with pytest.raises(NoAnswer):
                await ask
    assert len(lobby.heard) <= 2


def test_spectators_are_limited_by_address_and_in_all():
    site = Site(archive=None)
    with ExitStack() as seats:
        for address, room in (("203.0.113.7", MOST_STREAMS_PER_ADDRESS), ("::1", MOST_STREAMS)):
            while site.streams.total() < room:
                seats.enter_context(counted(site.streams, address, Crowded()))
            with pytest.raises(Crowded):
                seats.enter_context(counted(site.streams, address, Crowded()))
    assert not site.streams


@pytest.mark.parametrize(
    ("bound", "header", "shown"),
    [
        ("0.0.0.0", "dice.example:7655", "dice.example:7654"),
        ("::", "[2001:db8::1]:7655", "[2001:db8::1]:7654"),
        ("0.0.0.0", "x; rm y", "localhost:7654"),
        ("0.0.0.0", "-esh", "localhost:7654"),
        ("127.0.0.1", "dice.example", "127.0.0.1:7654"),
    ],
)
def test_the_address_to_join_is_one_that_the_visitor_can_safely_paste(bound, header, shown):
    request = Request(arrive(host=header))
    site = Site(Archive(index=None, data=None, current=True), join=Join(bound, 7654, "open"))
    join = site.join_for(request)
    assert format_address(join.host, join.port) == shown
