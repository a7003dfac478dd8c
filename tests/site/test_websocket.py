"""`/ws` on a real server, and the arena's own clients through it."""

import os
import signal
import socket
import subprocess
import sys
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest
import trio

from arena.bots.client.address import parse_address
from arena.bots.client.remote import look_up
from arena.core.protocol.requests import Command
from arena.errors import ArenaError
from arena.runtime.programs.samples import sample
from tests.ladder.test_reloading import reload
from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.sockets import Caller
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena
from tests.support.uploads import invite, taking_uploads
from tests.support.websockets import Frames, Rejected, dial

CONFIG = "limits.connections_per_address = 2\n[pools.duel]\nrules = 'classic,start_dice=2'\nmove_ms = 60000\n"
LIBRARY_BOT = (
    "from arena.bots import *\nrun(lambda turn: turn.raises()[0] if not turn.bid else LIAR, threads={})"
)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("ws"), config=CONFIG, web=True) as served:
        eventually(lambda: get(served.web, "/healthz").status == 200)
        yield served


def site_process(served):
    children = psutil.Process(served.process.pid).children()
    return next(child for child in children if child.cmdline()[-1] == "arena.site.child")


@pytest.mark.skipif(sys.platform == "win32", reason="it stops a process")
async def test_a_match_goes_on_while_the_site_is_frozen_and_the_site_holds_no_socket_of_it(served):
    async with await dial(served.web) as one, await dial(served.web) as other:
        site, ports = site_process(served), {end.stream.socket.getsockname()[1] for end in (one, other)}
        await trio.to_thread.run_sync(get, served.web, "/healthz")
        assert ports.isdisjoint(each.raddr.port for each in site.net_connections() if each.raddr)
        os.kill(site.pid, signal.SIGSTOP)
        try:
            async with trio.open_nursery() as tasks:
                for name, caller in (("ann", Caller(one)), ("bob", Caller(other))):
                    await caller.send(f"HELLO {name}\nPLAY matches=1")
                    tasks.start_soon(caller.play)
        finally:
            os.kill(site.pid, signal.SIGCONT)
    assert served.records()[-1].reason == "played"


async def test_limits_go_by_the_address_that_a_local_proxy_gives(served):
    verdicts, opened = [], []
    for number, address in enumerate(["203.0.113.7"] * 3 + ["203.0.113.8"]):
        opened.append(caller := Caller(await dial(served.web, x_forwarded_for=f"127.0.0.1, {address}")))
        await caller.send(f"HELLO far{number} secret=s")
        verdicts.append((await caller.until("WELCOME", "BYE")).keys.get("code"))
    for caller in opened:
        await caller.stream.aclose()
    assert verdicts == [None, None, "too-many-connections", None]


async def test_a_proxy_does_not_open_a_local_ladder_to_nameless_strangers(served):
    for address, guest in (("127.0.0.1", None), ("203.0.113.9", "yes")):
        async with await dial(served.web, x_forwarded_for=address) as frames:
            await (caller := Caller(frames)).send(f"HELLO from-{address}")
            assert (await caller.until("WELCOME")).keys.get("guest") == guest
        page = await trio.to_thread.run_sync(
            partial(get, served.web, "/", headers={"x-forwarded-for": address})
        )
        assert ("ARENA_SECRET" in page.text, "nc 127.0.0.1" in page.text) == (bool(guest), not guest)


async def test_another_sites_page_is_refused(served):
    with pytest.raises(Rejected, match="403"):
        await dial(served.web, origin="http://elsewhere.example")
    await (await dial(served.web, origin=served.web)).aclose()


async def test_a_connection_that_has_had_a_page_can_become_a_websocket(served):
    async with await trio.open_tcp_stream("127.0.0.1", urlsplit(served.web).port) as stream:
        await stream.send_all(b"HEAD /start HTTP/1.1\r\nHost: arena\r\n\r\n")
        assert (await stream.receive_some()).startswith(b"HTTP/1.1 200")
        await Caller(await Frames(stream).open()).until("ARENA")


@pytest.mark.parametrize("path", ["/static/base.css", "/api/log", "/"])
def test_a_connection_that_asks_to_be_closed_is(served, path):
    with socket.create_connection(("127.0.0.1", urlsplit(served.web).port), timeout=4) as visitor:
        visitor.sendall(f"GET {path} HTTP/1.1\r\nHost: arena\r\nConnection: close\r\n\r\n".encode())
        assert b"".join(iter(lambda: visitor.recv(1 << 16), b"")).startswith(b"HTTP/1.1 200")


async def test_a_wrong_address_is_explained(served):
    for address, words in (
        (f"{served.web}/elsewhere", "give the address of the site's home page"),
        (served.web.replace("http", "https"), "does not speak TLS"),
        (f"http://127.0.0.1:{served.port}", "does not answer as an arena's site does"),
    ):
        with pytest.raises(ArenaError, match=words):
            await look_up(parse_address(address), Command("POOLS"))
    assert "Upgrade" in (await trio.to_thread.run_sync(get, served.web, "/ws")).text


@pytest.mark.slow
@pytest.mark.parametrize("threads", [False, True])
def test_the_library_plays_a_bot_behind_connect_by_the_sites_address(served, threads):
    code = LIBRARY_BOT.format(threads)
    with subprocess.Popen([sys.executable, "-c", code, served.web, f"lib{threads}", "duel", "2"]) as bot:
        done = arena("connect", served.web, "--name", f"sh{threads}", "-n", 2, "--", sample("python"))
        assert (done.returncode, bot.wait(60)) == (0, 0), done.stderr
    assert [record.reason for record in served.records() if f"lib{threads}" in record.players] == [
        "played"
    ] * 2


async def test_a_client_goes_through_the_proxy_that_its_environment_names(served, nursery, monkeypatch):
    asked = []

    async def copy(source, target):
        async for data in source:
            await target.send_all(data)
        await target.send_eof()

    async def tunnel(client):
        asked.append(bytes(await client.receive_some()).split()[:2])
        await client.send_all(b"HTTP/1.1 200 OK\r\n\r\n")
        async with await trio.open_tcp_stream("127.0.0.1", urlsplit(served.web).port) as site:
            nursery.start_soon(copy, site, client)
            await copy(client, site)
            await trio.sleep_forever()

    (listener,) = await nursery.start(partial(trio.serve_tcp, tunnel, 0, host="127.0.0.1"))
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{listener.socket.getsockname()[1]}")
    greeting, _ = await look_up(parse_address("http://arena.invalid"), Command("POOLS"))
    assert (asked, greeting.pools) == ([[b"CONNECT", b"arena.invalid:80"]], ("duel",))


@pytest.mark.slow
def test_where_only_the_standings_are_public_a_bot_is_played_only_by_its_owner(tmp_path):
    async def challenge(name, cookie):
        async with await dial(served.web, cookie=cookie) as frames:
            await (caller := Caller(frames)).send(f"HELLO me guest=yes\nPLAY vs={name}")
            return (await caller.until("MATCH", "ERROR")).keys.get("code", "played")

    with taking_uploads(tmp_path, submissions="[pools.duel]") as served:
        ann, _ = invite(served, "ann", "bob")
        for account in ("ann", "bob"):
            hand_in(served.data, account, shell_bot())
        reload(served, 'auth = "invite"\npublic = "standings"\n[submissions]\n[pools.duel]')
        form, body = {"content-type": "application/x-www-form-urlencoded"}, f"account=ann&secret={ann.secret}"
        signed = get(served.web, "/my/sign-in", method="POST", headers=form, body=body)
        own = signed.headers["set-cookie"].partition(";")[0]
        assert "/play?vs=ann@1" in get(served.web, "/my", headers={"cookie": own}).text
        for name, cookie, allowed in (("ann@1", own, True), ("bob@1", own, False), ("ann@1", "a=b", False)):
            assert get(served.web, f"/play?vs={name}", headers={"cookie": cookie}).status == (
                200 if allowed else 404
            )
            assert trio.run(challenge, name, cookie) == ("played" if allowed else "not-public")
