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
    const replay = document.getElementById("clock").dataset.replay;
    if (winner && replay) watched.won[replay.split("/")[3]] = winner;
    for (const tie of document.querySelectorAll(".tie:has(.won)"))
      watched.results[tie.dataset.tie] ??= { ...watched.won };
  }).observe(document.body, { childList: true, subtree: true });
}"""
"""For each tie, notes the winners of the matches that had been played out when its result first appeared."""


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
def test_a_knockout_of_thirteen_with_an_absentee_and_a_restart_on_the_projector(tmp_path, failing_page):
    need_program("bwrap")
    page, data = failing_page, tmp_path / "data"
    for entry in SUBMITTED:
        hand_in(data, entry.partition("@")[0], shell_bot())
    season = [
        Result(pool="duel", players=list(pair), places=[1, 2], started=timestamp())
        for pair in list(combinations([*SEEDS, "fourteenth"], 2)) * 5
    ]
    day_file(data, 1).write_bytes(text_of(season))
    assert arena("admin", "close-season", "Autumn", "--data", data).returncode == 0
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
            assert {row["name"]: row["place"] for row in listed} == places

    assert list(places) == SEEDS
    assert sorted(places.values()) == [1, 2, 3, 4, *[5] * 4, *[9] * 5]
    assert places["absentee"] == 9
    assert places[page.locator(".champion").inner_text()] == 1
    wins = Counter((record.knockout.tie, record.players[record.places.index(1)]) for record in records)
    watched = page.evaluate("watched.results")
    for tie in (tie for tie in final["ties"] if not tie["bye"]):
        names, score = [SEEDS[seed - 1] for seed in tie["seeds"]], tie["score"]
        assert score["wins"] == [wins[tie["number"], name] for name in names]
        assert score["forfeit"] == ("absentee" in names)
        assert watched[str(tie["number"])][score["match"]] == names[score["wins"].index(3)]

    log = shutil.copytree(data / "matches", tmp_path / "only-the-log")
    rebuilt = list(
        csv.DictReader(arena("rank", log, "--pool", "cup", "--csv").stdout.lstrip("\ufeff").splitlines())
    )
    assert [(row["entry"], int(row["place"])) for row in rebuilt] == [(r["name"], r["place"]) for r in listed]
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


def test_a_round_robin_has_the_same_start_and_ending(tmp_path, page):
    def config(start):
        return f'[pools.final]\nroster = ["ann", "bob", "cy"]\nstart = {start}\nshow_s = 6\n{RULES}'

    with serving(tmp_path, config=config(soon(90_000)), web=True) as server, ExitStack() as bots:
        for name in ("ann", "bob", "cy"):
            connect(bots, server, name, "final")
        until(server, lambda final: all(entrant["here"] for entrant in final["entrants"]), "final")
        page.goto(f"{server.web}/finals/final/projector")
        page.locator("#countdown", has_text="1 day, 00:5").wait_for()
        (tmp_path / "arena.toml").write_text(config(soon(0)), encoding="utf-8")
        assert admin(server, "reload").returncode == 0
        until(server, lambda final: final["showing"], "final")
        assert_no_page_tells(server, "final", "ann")
        standings = [row["name"] for row in get(server.web, "/api/pools/final").json["standings"]]
        assert [row["name"] for row in server.connect().ask("RANK final")] == standings
        page.get_by_text("The leaders meet").wait_for()
        page.locator(".champion").wait_for()
        assert page.locator("#table .winner").text_content() == standings[0]
        assert page.locator(".entrants bdi").all_inner_texts() == standings
        assert "/entries/ann?pool=final" in get(server.web, "/pools/final").text
        assert admin(server, "hide", standings[0]).returncode == 0
        page.reload()
        assert page.locator(".champion").inner_text() == "hidden~1"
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
