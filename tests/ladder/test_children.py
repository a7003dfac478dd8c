"""When the server starts its own processes again, and when it does not."""

import errno
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trio
import trio.testing

from arena.core.lobby.troubles import Troubles
from arena.errors import ArenaError
from arena.ladder import children, hosted_bots, indexer
from arena.ladder.accounts.sign_in import Authenticator
from arena.runtime.channel import Handlers, Ping, open_channel
from arena.runtime.programs.resolving import house_bot
from arena.runtime.server.server import Server
from tests.support.club import Club
from tests.support.state import accounts_of

FINAL = 'roster = ["ann", "bob"]\nstart = 2026-01-01T00:00:00Z\nmatches = 1'


async def test_an_indexer_that_cannot_start_is_tried_again(tmp_path, monkeypatch, caplog, autojump_clock):
    tries = []

    async def fail(*args, **options):
        tries.append(args)
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(trio.lowlevel, "open_process", fail)
    with trio.move_on_after(2):
        await children._Child("the indexer", "", Troubles()).keep_running(indexer, Handlers(), print)
    assert caplog.text.count("the indexer has failed (cannot start a process: Cannot allocate memory)") == 1
    assert len(tries) == 3


async def test_a_child_that_is_slow_to_start_gets_more_time_at_each_try(
    tmp_path, monkeypatch, autojump_clock
):
    @asynccontextmanager
    async def slow_child(*_, **options):
        ours, its = trio.testing.memory_stream_pair()

        async def start():
            await trio.sleep(50)
            async with open_channel(its):
                await trio.sleep_forever()

        async with trio.open_nursery() as tasks, open_channel(ours) as channel:
            tasks.start_soon(start)
            yield channel, SimpleNamespace(returncode=-9)
            tasks.cancel_scope.cancel()

    async def work(channel):
        await channel.ask(Ping())
        answered.append(True)
        await trio.sleep_forever()

    monkeypatch.setattr(children, "start_child", slow_child)
    monkeypatch.setattr(children.groups, "kill", lambda process: None)
    answered = []
    with trio.move_on_after(150):
        await children._Child("the indexer", "", Troubles()).keep_running(indexer, Handlers(), work)
    assert answered == [True]


@pytest.mark.parametrize(
    ("played", "banned", "started"),
    [([], False, True), ([], True, False), ([(["ann", "bob"], 0)], False, False)],
)
async def test_a_hosted_bot_is_left_stopped_while_it_is_banned_or_once_its_final_is_over(
    tmp_path, monkeypatch, caplog, autojump_clock, played, banned, started
):
    def run_bot(program, tell):
        raise ArenaError("it was started")

    monkeypatch.setattr(hosted_bots, "run_bot", run_bot)
    club = Club(FINAL, played=played)
    club.run(20 * len(played), step=1)
    bot = hosted_bots.HostedBot(replace(house_bot("house-odds"), name="ann", house=False))
    with accounts_of(tmp_path) as accounts, trio.move_on_after(100):
        accounts.set_banned("ann", banned)
        await bot.keep_playing(Server(club.lobby), Authenticator(accounts, "open", club.lobby), club.finals)
    assert ("it was started" in caplog.text) == started
