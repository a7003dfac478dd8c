"""Any number of candidates against a field."""

import pytest

from arena.tools.contest.entrants import gather
from arena.tools.contest.sweep import compare
from tests.support.tools import arena
from tests.tools.contest.helpers import SHORT, records, report, rogue


@pytest.mark.parametrize(
    ("bots", "names"),
    [
        (["bot.py --depth 3 --fast", "bot.py --depth=4 --fast"], ["bot-depth-3", "bot-depth-4"]),
        (["bot.py", "bot.py --fast", "python bot.py 0.5"], ["bot", "bot-fast", "bot-0.5"]),
        (["RATE=0.1 bot.py", "RATE=0.2 bot.py"], ["bot-RATE-0.1", "bot-RATE-0.2"]),
        (["bot.py -m -3", "bot.py -m 3"], ["bot-m--3", "bot-m-3"]),
        (["bot.py 1 2", "bot.py 2 1", "bot.py 1 1"], ["bot-1-2", "bot-2-1", "bot-1-1"]),
        (["bot.py 1 2", "bot.py 2 1"], ["bot-1-2", "bot-2-1"]),
        (["bot.py --a-very-long-name-for-a-parameter " + n for n in "12"], ["bot-1", "bot-2"]),
        (["bot.py", "./bot.py"], ["bot", "bot-2"]),
        (["bot.py 1", "old=bot.py 2"], ["bot", "old"]),
        (["bot.py 1", "bot.py 1"], ["bot", "bot-2"]),
    ],
)
def test_candidates_are_named_by_what_sets_them_apart(tmp_path, monkeypatch, bots, names):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bot.py").touch()
    assert gather(bots, ["house-odds"], candidates=True).candidates == dict(zip(names, bots, strict=True))


def test_a_gap_is_measured_deal_by_deal():
    scores = {"worse": [0, 0.5, 0, 0.5] * 25, "best": [0.5, 1, 0, 0.5] * 25, "twin": [0.5, 1, 0, 0.5] * 25}
    best, twin, worse = compare(scores, dict.fromkeys(scores, ""))
    assert (best.name, best.score, twin.elo, worse.score, worse.elo) == ("best", 0.5, 0, 0.25, -190.8)
    assert worse.low < worse.elo < worse.high < twin.low < 0 < twin.high


def test_every_candidate_gets_the_same_deals_and_they_never_meet(tmp_path):
    bots = "house-random", "house-odds", rogue("plain")
    log = tmp_path / "log.jsonl"
    result = report("match", *bots, "--against", "house-bluffer", "-n", 60, "--seed", 1, "--log", log, *SHORT)
    played = records(log)
    wins = {row["name"]: row["wins"] for row in result["standings"]}
    for row in result["candidates"]:
        own = [record for record in played if row["name"] in record["players"]]
        assert {record["seed"] for record in own} == {record["seed"] for record in played}
        assert row["score"] == wins[row["name"]] / len(own) == wins[row["name"]] / 20
    assert all("house-bluffer" in record["players"] for record in played)
    assert sorted(row["bot"] for row in result["candidates"]) == sorted(bots)
    assert result["comparison"] is None


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 13])
def test_the_report_lists_any_number(count):
    bots = [f"c{number}=house-random" for number in range(count)]
    done = arena("match", *bots, "--against", "house-odds", "-n", 4 * count, *SHORT)
    assert done.stdout.count("=house-random") == count, done.stderr
    assert ("did best" in done.stdout) == (count > 1)
