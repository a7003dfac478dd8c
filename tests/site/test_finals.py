"""Finals as a host runs them: a real server, real bots, and the projector in Chromium."""

import csv
import shutil
import subprocess
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import combinations, product
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from arena.core.record import Result
from arena.core.times import timestamp
from tests.site.visiting import browsing, get
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import ARENA, arena, need_program

pytestmark = pytest.mark.slow

SHOW_S = 3
RULES = 'rules = "classic,start_dice=2"\nmove_ms = 20000\n'
SUBMITTED = [f"{name}@1" for name in ("ann", "bob", "cy", "di", "ed", "flo", "gus", "hal", "ivy", "jo")]
SEEDS = [*SUBMITTED[:3], "absentee", *SUBMITTED[3:], "kit", "lee"]
WATCH = """() => {
  const watched = (window.watched = { won: {}, results: {} });
  new MutationObserver(() => {
    const winner = document.querySelector("#show:not([hidden]) .winner")?.textContent;
    const showing = document.getElementById("clock").dataset.showing;
    if (winner && showing) watched.won[showing.split(" ")[0]] = winner;
    for (const tie of document.querySelectorAll(".tie:has(.won)"))
      watched.results[tie.dataset.tie] ??= { ...watched.won };
  }).observe(document.body, { childList: true, subtree: true });
}"""
"""For each tie, notes the winners of the matches that had been played out when its result first appeared."""
READABLE = """all => all.every(name =>
  parseFloat(getComputedStyle(name).fontSize) >= 15 && name.getBoundingClientRect().bottom <= innerHeight)"""


def soon(seconds):
    return (datetime.now(UTC) + timedelta(seconds=seconds)).isoformat()


def admin(server, *words):
    return arena("admin", *words, "--data", server.data)


def connect(stack, server, name, pool):
    bot = Path(__file__).parents[2] / "sample_bots" / "bot.py"
    argv = [*ARENA, "connect", f"127.0.0.1:{server.port}", "--name", name, "--pool", pool, "--", bot]
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    stack.enter_context(process)
    stack.callback(process.terminate)


def state(server, pool="cup"):
    with suppress(OSError):
        return get(server.web, f"/api/finals/{pool}").json
    return None


def until(server, condition, pool="cup"):
    return eventually(lambda: (final := state(server, pool)) and condition(final) and final)


def assert_no_page_tells(server, pool, entry):
    ids = [record.match for record in server.records() if record.pool == pool]
    assert ids
    paths = ["/", f"/pools/{pool}", "/matches", f"/matches?pool={pool}", f"/matches?entry={entry}"]
    for path in [*paths, f"/entries/{entry}?pool={pool}", f"/accounts/{entry.partition('@')[0]}"]:
        text = get(server.web, path).text
        assert not any(match in text for match in ids), path
        assert f"/entries/{entry}?pool={pool}" not in text, path


@pytest.mark.timeout(400)
def test_a_knockout_with_a_ban_an_absentee_a_kill_and_a_void_on_the_projector(tmp_path, failing_page):
    need_program("bwrap")
    page, data = failing_page, tmp_path / "data"
    page.set_viewport_size({"width": 1024, "height": 768})
    for entry in ["banned", *SUBMITTED]:
        hand_in(data, entry.partition("@")[0], shell_bot())
    season = [
        Result(pool="duel", players=list(pair), places=[1, 2], started=timestamp())
        for pair in list(combinations(["banned@1", *SEEDS, "fourteenth"], 2)) * 5
    ]
    day_file(data, 1).write_bytes(text_of(season))
    assert arena("admin", "close-season", "Autumn", "--data", data).returncode == 0
    assert arena("admin", "ban", "banned", "--data", data).returncode == 0
    deadline = soon(0)
    hand_in(data, "ann", shell_bot(on_match="true"))

    def config(start):
        return (
            f"[submissions]\nat_once = 4\ndeadline = {deadline}\n[pools.duel]\npace = 1\n{RULES}"
            f'[pools.cup]\nknockout = true\nseed_from = "duel"\nseed_season = "Autumn"\ntop = 13\n{RULES}'
            f"start = {start}\nmatches = 5\nshow_s = {SHOW_S}\ngrace_s = 10\nhost_starts = true\n"
        )

    with ExitStack() as bots:
        with serving(tmp_path, config=config(soon(3600)), web=True) as server:
            eventually(lambda: admin(server, "accept", "accounts").returncode == 0)  # The log's are locked.
            for name in ("kit", "lee"):
                connect(bots, server, name, "cup")
            until(server, lambda final: sum(entrant["here"] for entrant in final["entrants"]) == 12)
            page.goto(f"{server.web}/finals/cup/projector")
            page.evaluate(WATCH)
            assert page.locator(".entrants bdi").all_inner_texts() == SEEDS
            assert page.locator(".entrants li:has(.bad) bdi").all_inner_texts() == ["absentee"]
            page.locator("#countdown", has_text=":").wait_for()
            assert page.locator("#countdown").inner_text().startswith(("59:", "58:"))
            assert "the final starts at" in admin(server, "start", "cup").stderr
            (tmp_path / "arena.toml").write_text(begun := config(soon(0)), encoding="utf-8")
            assert admin(server, "reload").returncode == 0
            page.get_by_text("Waiting for the host to start the round of 16").wait_for()
            page.locator(".bracket").wait_for()  # The draw comes a moment after the reload.
            assert page.locator(".tie bdi").evaluate_all(READABLE)
            assert page.locator(".tie.bye bdi").all_inner_texts() == ["ann@1", "bob@1", "cy@1"]
            assert admin(server, "start", "cup").stdout == "cup is playing the round of 16\n"
            until(server, lambda final: len(final["shown"]) >= 2)
            server.process.kill()
        ports = ["--port", str(server.port), "--web-port", str(urlsplit(server.web).port)]
        with serving(tmp_path, *ports, config=begun, web=True) as server:
            for number in (1, 2, 3):
                until(server, lambda final, n=number: (final["stage"], final["round"]) == ("waiting", n))
                assert admin(server, "start", "cup").returncode == 0
            final = until(server, lambda final: final["showing"] and final["showing"]["tie"] == 0)
            assert server.connect().ask("RANK cup") == []
            assert_no_page_tells(server, "cup", final["showing"]["players"][0])
            page.locator(".champion").wait_for(timeout=60_000)
            final, records = state(server), [record for record in server.records() if record.pool == "cup"]
            places = {entrant["name"]: entrant["place"] for entrant in final["entrants"]}
            listed = eventually(lambda: get(server.web, "/api/pools/cup").json["standings"])
            assert {row["name"]: row["place"] or None for row in listed} == places
            assert places[page.locator(".champion").inner_text()] == 1
            assert page.locator(".tie bdi").evaluate_all(READABLE)
            watched, (*_, third, fourth) = (
                page.evaluate("watched.results"),
                [row["name"] for row in listed[:4]],
            )
            assert admin(server, "void", third).returncode == 0
            page.locator(".podium li:has(.medal-3)", has_text=fourth).wait_for()
            assert set(page.locator(".tie .void bdi").all_inner_texts()) == {third}
            after = {entrant["name"]: entrant["place"] for entrant in state(server)["entrants"]}
            assert (after.pop(third), after[fourth]) == (None, 3)
            assert {
                row["name"]: int(row["place"]) or None for row in server.connect().ask("RANK cup")
            } == after
            assert admin(server, "close-season", "Winter").returncode == 0
            page.goto(f"{server.web}/finals/cup")
            page.get_by_role("link", name="Standings").click()
            page.get_by_role("link", name=fourth).click()
            eventually(lambda: not get(server.web, "/api/pools/cup").json["standings"])
            page.reload()
            page.get_by_text("3rd in season 2").wait_for()
            page.get_by_text("rated matches in season 2").wait_for()

    assert list(places) == SEEDS
    assert places.pop("absentee") is None
    assert sorted(places.values()) == [1, 2, 3, 4, *[5] * 4, *[9] * 4]
    wins = Counter((record.knockout.tie, record.players[record.places.index(1)]) for record in records)
    for tie in (tie for tie in final["ties"] if not tie["bye"]):
        names, score = [SEEDS[seed - 1] for seed in tie["seeds"]], tie["score"]
        assert score["wins"] == [wins[tie["number"], name] for name in names]
        assert score["forfeit"] == ("absentee" in names)
        assert watched[str(tie["number"])][score["match"]] == names[score["wins"].index(3)]

    log = shutil.copytree(data / "matches", tmp_path / "only-the-log")
    rebuilt = list(
        csv.DictReader(arena("rank", log, "--pool", "cup", "--csv").stdout.lstrip("\ufeff").splitlines())
    )
    assert [(row["entry"], int(row["place"] or 0)) for row in rebuilt] == [
        (r["name"], r["place"]) for r in listed
    ]
    with browsing(data) as (archive, _):
        assert get(archive, "/api/finals/cup").json["ties"] == final["ties"]


@pytest.mark.parametrize(("start_s", "shown"), [(3600, ".entrants"), (-1, ".bracket")])
def test_long_names_can_be_told_apart(tmp_path, failing_page, start_s, shown):
    page = failing_page
    roster = [f"cs101-student-team-{number:02}@1" for number in range(16)]
    config = f"[pools.cup]\nknockout = true\nhost_starts = true\nroster = {roster}\nstart = {soon(start_s)}"
    with serving(tmp_path, config=config, web=True) as server:
        eventually(lambda: state(server))
        for path, width in product(("cup", "cup/projector"), (360, 1024, 1280)):
            page.set_viewport_size({"width": width, "height": 720})
            page.goto(f"{server.web}/finals/{path}")
            names = page.locator(f"{shown} bdi")
            names.first.wait_for()
            assert len(set(names.all_inner_texts())) == len(roster)
            assert names.evaluate_all("all => all.every(name => name.scrollWidth <= name.clientWidth)")
            if path.endswith("projector") and width > 720:
                assert names.last.evaluate("name => name.getBoundingClientRect().bottom <= innerHeight")


def test_a_level_round_robin_goes_by_own_matches_and_a_play_off_on_the_projector(tmp_path, failing_page):
    """Zed and ann win 8 each, and zed won theirs 3 to 1. Bob and cy win 4 each, and 2 each of theirs."""
    page, scores = (
        failing_page,
        {"zed ann": 3, "zed bob": 2, "zed cy": 3, "ann bob": 4, "ann cy": 3, "bob cy": 2},
    )
    names = ["zed", "ann", "bob", "cy"]
    page.set_viewport_size({"width": 1024, "height": 768})

    def config(start):
        return f"[pools.final]\nroster = {sorted(names)}\nstart = {start}\nmatches = 4\nshow_s = 7\n{RULES}"

    def play(winner, loser):
        for name in (winner, loser):
            wires[name].send("PLAY final matches=1")
        wires[loser].send(f"RESIGN match={wires[loser].until('MATCH').keys['match']}").until("END")
        wires[winner].until("END")

    with serving(tmp_path, config=config(soon(90_000)), web=True) as server:
        wires = {name: server.connect(f"HELLO {name}") for name in names}
        eventually(lambda: state(server, "final"))
        page.goto(f"{server.web}/finals/final/projector")
        page.locator("#countdown", has_text="1 day, 00:5").wait_for()
        (tmp_path / "arena.toml").write_text(config(soon(0)), encoding="utf-8")
        assert admin(server, "reload").returncode == 0
        for (pair, wins), game in product(scores.items(), range(4)):
            play(*pair.split()[:: 1 if game < wins else -1])
        page.get_by_text("Playing a play-off").wait_for()
        for game in range(5):
            play(*["bob", "cy"][:: 1 if game < 2 else -1])
        until(server, lambda final: final["showing"], "final")
        assert_no_page_tells(server, "final", "ann")
        assert (
            get(server.web, "/api/pools/final").json["standings"] == server.connect().ask("RANK final") == []
        )
        page.get_by_text("The leaders meet").wait_for()
        assert admin(server, "hide", "zed").returncode == 0
        page.locator("#table .winner", has_text="hidden~1").wait_for()
        page.locator(".champion").wait_for()
        standings = ["hidden~1", "ann", "cy", "bob"]
        assert page.locator(".entrants bdi").all_inner_texts() == standings
        assert [row["name"] for row in server.connect().ask("RANK final")] == standings
        assert "3 won, 1 lost" in page.locator(".reasons li").first.inner_text()
        assert "cy is placed by the play-off: 3 won, 2 lost" in page.locator(".reasons").inner_text()
        assert "zed" not in page.content()
        page.goto(f"{server.web}/pools/final")
        assert "/entries/ann?pool=final" in page.content()
        (tmp_path / "arena.toml").write_text("", encoding="utf-8")
        assert admin(server, "reload").returncode == 0
        assert state(server, "final")["stage"] == "over"


def test_a_knockout_that_has_played_keeps_its_terms_and_comes_back_from_the_log_alone(tmp_path):
    keys = f'[pools.cup]\nknockout = true\nroster = ["ann", "bob"]\nshow_s = 0\ngrace_s = 0\n{RULES}'
    config = f"{keys}start = {soon(-1)}\n"
    with serving(tmp_path, config=f"{config}matches = 3", web=True) as server:
        server.connect("HELLO bob\nPLAY cup").until("DONE")
        ties = until(server, lambda final: final["stage"] == "over")["ties"]
        for changed, cause in (
            (f"{config}matches = 5", "it must stay 3"),
            (f"{keys}start = {soon(60)}", "give a new one another"),
        ):
            (tmp_path / "arena.toml").write_text(changed, encoding="utf-8")
            assert cause in admin(server, "reload").stderr
        assert "did you mean cup" in admin(server, "start", "cap").stderr
        assert get(server.web, "/finals/cap").status == 404
    for file in (*server.data.glob("*.json"), *server.data.glob("index.*")):
        file.unlink()
    with serving(tmp_path, config=f"{config}matches = 3", web=True) as server:
        assert until(server, lambda final: final.get("stage") == "over")["ties"] == ties
        assert len(server.records()) == 2
