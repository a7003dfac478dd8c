"""The site of a real `arena serve`, over plain HTTP."""

import html
import re
import socket
import sys
from contextlib import ExitStack
from itertools import islice

import trio

from arena.ladder.requests import Join, ServeSite
from arena.results.state.manifest import Manifest, PoolManifest
from arena.runtime.channel import Bytes, Handlers
from arena.runtime.children import start_child
from arena.site import api, child, pages, streams
from tests.site.duels import Duel
from tests.site.visiting import deaf_visitor, events, get, metric
from tests.support.serving import eventually, serving
from tests.support.state import write_manifest

SEED = "5eed" * 16
RIGGED = """
import itertools, sys
from arena.cli import main
from arena.core.game import common_hand
from arena.core.game import dice
from arena.core.game import single_hand
from arena.runtime.server import new_match
from tests.support.state import write_manifest

salt, numbers = sys.argv.pop(1), itertools.count()
new_match.new_id = lambda: f"{next(numbers):012}"
new_match.new_seed = lambda: "5eed" * 16
single_hand.Draws = common_hand.Draws = lambda seed, *stream: dice.Draws(seed + salt, *stream)
main()
"""
HIDDEN_CONFIG = """
[pools.loaded]
rules = "stacked"
move_ms = 600000
[pools.common]
rules = "common-hand"
move_ms = 600000
"""


def all_that_the_site_shows(served):
    """In mid-round. Each route is tried with every pool, entry and match, so a new one is covered too."""
    duels = {pool: Duel(served, pool) for pool in ("loaded", "common")}
    for duel in duels.values():
        duel.play("RAISE")
        duel.play("RAISE")
    names = [*duels, *(duel.match for duel in duels.values()), "loaded-a", "common-b"]
    shown = {}
    for route in pages.ROUTES + api.ROUTES + streams.ROUTES:
        for name in names:
            path = route.path.format(name=name)
            if path == "/api/live/pools":
                continue  # It is either pool's stream.
            if path == f"/api/live/matches/{name}" or (path == f"/api/live/pools/{name}" and name in duels):
                with events(served.web, path) as stream:
                    shown[path] = repr(list(islice(stream, 4)))
            else:
                text = get(served.web, path).text.replace(str(served.port), "PORT").replace(served.web, "URL")
                shown[path] = re.sub(r'(stalled_ms":|stalled_seconds_total )[\d.]+', "", text)
    # Who gets which seat is the matchmaker's own draw.
    shown = {path: re.sub(r"(loaded|common)-[ab]", "player", text) for path, text in shown.items()}
    return shown, [sorted(seat["dice"] for seat in duel.rounds) for duel in duels.values()]


def test_other_hidden_dice_change_nothing_that_the_site_shows(tmp_path):
    def rigged(salt):
        (tmp_path / salt).mkdir()
        command = [sys.executable, "-c", RIGGED, salt]
        return serving(tmp_path / salt, config=HIDDEN_CONFIG, web=True, command=command)

    with rigged("one") as one, rigged("other") as other:
        (shown, dice), (shown_too, other_dice) = map(all_that_the_site_shows, (one, other))
    assert all(cups != other_cups for cups, other_cups in zip(dice, other_dice, strict=True))
    assert shown == shown_too
    assert shown["/api/live/pools/loaded"].count("'type': 'bid'") == 2
    assert not [path for path, text in shown.items() if SEED in text]


def test_the_lines_on_the_home_page_join_a_pool(ladder):
    lines = [html.unescape(line) for line in re.findall(r"<kbd[^>]*>(.*)</kbd>", get(ladder.web, "/").text)]
    assert lines[0] == f"nc 127.0.0.1 {ladder.port}"
    wire = ladder.connect("\n".join(lines[1:3]))
    assert wire.until("QUEUED", "ERROR", "BYE").keys["pool"] == "duel"
    wire.send("QUIT")


def test_an_entry_that_is_online_gets_its_link_once_it_has_a_page(tmp_path):
    def online():
        return re.search(r'id="online">.*?</ul>', get(served.web, "/").text, re.DOTALL)[0]

    with serving(tmp_path, config="[pools.duel]\nmove_ms = 600000", web=True) as served:
        duel = Duel(served, "duel")
        eventually(lambda: "duel-a" in online())
        assert "href" not in online()
        duel.resign()
        eventually(lambda: 'href="/entries/duel-a"' in online())
        assert get(served.web, "/entries/duel-a").status == 200


def test_spectators_get_the_whole_match_and_then_its_address_has_the_replay(ladder):
    with events(ladder.web, "/api/live/pools/shared") as early:
        duel = Duel(ladder, "shared")
        duel.play("BID 2 3")
        assert 'id="live"' in get(ladder.web, f"/matches/{duel.match}").text
        with events(ladder.web, f"/api/live/matches/{duel.match}") as late:
            cups = duel.call()["cups"]
            seed = duel.resign()["seed"]
            heard = list(early)
            assert list(late) == heard
    scenes = [scene for name, scene in heard if name == "scene"]
    assert [scene["type"] for scene in scenes] == ["deal", "bid", "liar", "reveal", "deal", "leave", "end"]
    assert "/".join(",".join(map(str, cup)) for cup in scenes[3]["shown"]) == cups
    assert heard[-1] == ("over", duel.match)
    assert seed in eventually(
        lambda: (a := get(ladder.web, f"/matches/{duel.match}")).status == 200 and a.text
    )


def test_health_and_metrics_follow_the_referee(ladder):
    assert get(ladder.web, "/healthz").json == {"ok": True, "state": "running"}
    Duel(ladder, "first").resign()
    (status,) = ladder.connect().ask("STATUS")
    eventually(lambda: metric(ladder.web, "arena_matches_total") == int(status["matches"]) > 0)
    eventually(lambda: 'arena_matches_indexed{pool="first"} 1.0' in get(ladder.web, "/metrics").text)


def test_a_spectator_that_leaves_frees_its_place(ladder):
    eventually(lambda: metric(ladder.web, "arena_web_streams") == 0)
    with events(ladder.web, "/api/live/pools/second"):
        assert metric(ladder.web, "arena_web_streams") == 1
    eventually(lambda: metric(ladder.web, "arena_web_streams") == 0)


async def test_with_no_index_and_a_silent_lobby_it_serves_and_ends_with_its_input(tmp_path):
    def hear(piece: Bytes):
        heard.append(piece.data)

    def visit(stack):
        for path in ("/pools/duel", "/matches", "/logs", "/live/duel"):
            assert get(site, path).status == 200
        stack.enter_context(deaf_visitor(site, "/api/live/pools/duel"))
        eventually(lambda: b"WATCH duel matches=1\n" in heard)

    write_manifest(tmp_path, Manifest(pools={"duel": PoolManifest(2, True, {}, 1, 0)}))
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        site, fd, heard = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno(), []
        async with start_child(child, Handlers(hear), keep=[fd], exit_s=20) as (channel, process):
            channel.tell(ServeSite(tmp_path, fd, Join("::", 1, "open"), False, 0, False))
            await trio.to_thread.run_sync(visit, stack)
    assert process.returncode == 0
    assert set(heard) == {b"STATUS\n", b"WATCH duel matches=1\n"}
