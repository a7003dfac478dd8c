import json
import random
import re
import shlex
from math import sqrt

import pytest
from msgspec.structs import replace

from arena.core.game.events import Revealed
from arena.core.game.moves import LIAR
from arena.core.game.odds import chance
from arena.core.game.presets import PRESETS
from arena.core.record import Record, Step
from arena.core.referee.recorder import Recorder
from arena.core.referee.rerun import rerun
from arena.errors import ArenaError
from arena.results.replay.analysis.analyze import analyze
from arena.results.replay.search import Filter
from arena.runtime.programs.samples import sample
from arena.tools import analysis
from tests.support.flawed import FLAWS, against_reader, likeliest, matches, plain
from tests.support.games import random_record, random_rules
from tests.support.logs import text_of
from tests.support.tools import arena
from tests.tools.helpers import altered, invoke


def analysed(records, player="ann"):
    return analyze(records, Filter(player).seats, pytest.fail)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("flaw", "kind", "table"),
    [
        ("calls too early", "calls-early", ()),
        ("never bluffs", "never-bluffs", ()),
        slow("calls everything", "calls-early", ()),
        slow("bids only what it holds", "never-bluffs", ()),
        slow("opens too high", "opens-high", ()),
        slow("calls too early", "calls-early", ("perudo", 4)),
        slow("never bluffs", "never-bluffs", ("plain", 3)),
        slow("calls too early", "calls-early", ("stacked", 2)),
    ],
)
def test_a_planted_flaw_is_named_first(flaw, kind, table):
    first = analysed(matches(flaw, 80, *table)).habits[0]
    assert (first.kind, first.one_die) == (kind, False)


@pytest.mark.parametrize("flaw", ["guesses at one die", slow("calls at one die"), slow("raises at one die")])
def test_a_flaw_at_one_die_is_named_first(flaw):
    assert analysed(matches(flaw, 200)).habits[0].title.startswith("It fails with one die left")


@pytest.mark.slow
def test_a_bot_that_plays_alike_with_any_dice_is_not_said_to_fail_at_one():
    assert [habit.one_die for habit in analysed(matches("none", 500)).habits] == [False]


@pytest.mark.slow
def test_letting_lies_pass_is_named():
    liar = FLAWS["opens too high"]
    assert analysed(matches("patient", 150, rival=liar)).habits[0].kind == "calls-late"


@pytest.mark.slow
def test_only_an_opponent_that_reads_bids_is_said_to(tmp_path):
    hasty = altered(tmp_path, ("< -3", "< 3"))
    for rival, reads in (("house-odds", False), ("house-reader", True)):
        arena("match", hasty, rival, "--seed", 1, "--no-clock", "--log", log := tmp_path / f"{rival}.jsonl")
        assert ("give its dice away" in arena("analyze", log, "--player", "altered").stdout) == reads


@pytest.mark.slow
def test_a_rival_that_reads_its_first_bid_is_why_it_loses_whatever_it_does_to_others():
    log = [*matches("names its best face", 100), *against_reader("names its best face", 100)]
    found = {
        rival: analyze(filter(wanted.accepts, log), wanted.seats, pytest.fail).habits
        for rival in ("bob", "reader")
        for wanted in [Filter("ann", opponent=rival)]
    }
    assert found["bob"] == []
    (habit,) = found["reader"]
    assert habit.kind == "readable"
    assert "names its best face 100% of the time" in habit.evidence
    assert habit.advice.startswith("Pick the face of its first bid in each round at random")


def test_a_short_rout_by_a_reader_is_explained_and_not_blamed_on_its_calls():
    assert [habit.kind for habit in analysed(against_reader("none", 38)).habits] == ["readable"]


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["none", "calls too early", "patient"])
def test_the_bluffs_of_an_equilibrium_are_no_flaw_against_a_bot_that_it_beats(rival):
    assert analysed(matches("solved", 300, rival=FLAWS[rival])).habits == []


def test_a_few_matches_prove_nothing():
    few = analysed(matches("calls too early", 80)[:2])
    assert few.habits == []
    assert [row.share for row in (few.losses, *few.by_dice, *few.calls, *few.tells[:2])] == [None] * (
        3 + len(few.by_dice) + len(few.calls)
    )


@pytest.mark.slow
def test_an_equilibrium_has_no_habit_against_itself():
    assert analysed(matches("solved", 1000, rival=FLAWS["solved"])).habits == []


@pytest.mark.slow
def test_the_cost_of_a_habit_is_near_what_the_other_move_really_saves():
    records = matches("calls too early", 300)
    habit = analysed(records).habits[0]
    rounds = saved = 0
    for record in records:
        for step, frame in zip(record.steps(), rerun(record), strict=False):
            game, view = frame.game.copy(), frame.game.view()
            if (
                (step.seat, step.action) == (0, "liar")
                and chance(view, view.bid) >= habit.odds
                and likeliest(view)
            ):
                rounds += 1
                saved += lost(game.copy(), LIAR) - lost(game, likeliest(view))
    assert rounds == habit.rounds
    assert habit.cost == pytest.approx(saved, abs=0.15 * saved + 2 * sqrt(rounds))


def lost(game, move):
    while not (ends := [event for event in game.play(move) if isinstance(event, Revealed)]):
        move = (plain if game.turn else FLAWS["calls too early"])(game.view(), None)
    return ends[0].loser == 0


def test_crashing_at_one_die_is_named():
    def crashed(record):
        recorder = Recorder(PRESETS["classic"], 2, record.seed)
        recorder.start()
        game = recorder.game
        while not game.over:
            if game.counts[0] == 1:
                recorder.leave(Step(0, "forfeit", 0, reason="disconnect"))
            else:
                recorder.play(plain(game.view(), None), 0)
        return replace(record, rounds=recorder.rounds, places=game.places, reason=game.reason)

    first = analysed(map(crashed, matches("calls too early", 80)[:40])).habits[0]
    assert (first.kind, first.one_die, first.example.text) == ("faults", True, "It disconnects and forfeits.")


def test_under_any_rules_the_counts_are_those_of_the_log():
    rng = random.Random(0)
    names = ["ann", "bob", "cy", "di"]
    records = [random_record(random_rules(rng), names[: rng.randint(2, 4)], n, 0.02) for n in range(60)]
    found = analysed(records)
    rounds = [played for record in records for played in record.rounds]
    own = [(step, played) for played in rounds for step in played.moves if step.seat == 0]
    calls = [played.loser == 0 for step, played in own if step.action in ("liar", "exact")]
    assert found.losses.wrong_calls == sum(calls)
    assert found.losses.faults == len(
        {id(p) for step, p in own if step.action in ("fault", "resign", "forfeit")}
    )
    assert sum(row.cases for row in found.calls) == len(calls)
    assert sum(row.cases for row in found.bids) == sum(bool(step.bid) for step, _ in own)
    for rows in (found.by_dice, found.by_opening):
        assert sum(row.lost for row in rows) == found.losses.lost
    assert sum(row.caught_bids for row in found.by_opponent) == found.losses.caught_bids > 0
    assert found.wins == sum(record.places[0] == 1 for record in records)


def test_a_tell_is_shown_beside_chance():
    best_face = analysed(matches("bids only what it holds", 80)).tells[1]
    assert best_face.share < 0.1 < 0.2 < best_face.expected


def test_the_command_leads_with_a_habit_and_a_move_that_replays(tmp_path):
    (log := tmp_path / "my log.jsonl").write_bytes(text_of(matches("calls too early", 80)))
    text = invoke("analyze", log, "--player", "ANN").stdout
    assert text.splitlines()[4] == "1. It calls too early."
    example = json.loads(invoke("analyze", log, "--player", "ann", "--json").stdout)["habits"][0]["example"]
    story = invoke(*shlex.split(re.search(r"arena (replay .*)", text)[1])).stdout
    told = story.split(f"Round {example['round']}:")[1].split("\n\n")[0]
    assert re.search(r"\[.*\]", example["text"])[0] in told
    assert "ann calls it a lie" in told


def test_each_command_keeps_to_one_opponent(tmp_path):
    tables = [
        ["ann", "bob@v1"],
        ["cy", "ann"],
        ["bob@v2", "cy"],
        ["cy", "ann", "BOB@v2"],
        ["cy", "ann", "bob@v2"],
    ]
    records = [random_record(PRESETS["classic"], players, n) for n, players in enumerate(tables)]
    (log := tmp_path / "log.jsonl").write_bytes(text_of(records))
    met, asked = [records[0], *records[3:]], (log, "--player", "ann", "--opponent", "Bob")

    def listed(*args):
        return sorted(set(re.findall(r"^m\d+", invoke(*args).stdout, re.MULTILINE)))

    assert listed("replay", *asked, "--list") == listed("export", *asked) == [each.match for each in met]
    assert json.loads(invoke("analyze", *asked, "--json").stdout)["matches"] == 3
    behind = [each.match for each in met if each.places[-2] > each.places[-1]]
    assert listed("replay", *asked, "--lost", "--list") == behind
    assert "give --player with --opponent" in str(invoke("export", log, "--opponent", "bob").exception)


def test_children_that_share_a_log_find_what_one_process_does(monkeypatch):
    rng, names = random.Random(0), ["ann", "bob", "cy"]
    varied = [random_record(random_rules(rng), names[: rng.randint(2, 3)], n, 0.02) for n in range(30)]
    records = [*matches("calls too early", 80), *varied]
    records[::15] = [replace(record, reason="forged", fixture=10**30) for record in records[::15]]
    monkeypatch.setattr(analysis, "_BATCH", 20)
    monkeypatch.setattr(analysis, "cores", lambda: 2)
    shared, alone = [], []
    found = analysis.analyze_log(iter(records), Filter("ann"), shared.append)
    assert found == analyze(records, Filter("ann").seats, alone.append)
    assert found.habits
    assert shared == alone
    assert "left out 8 matches in all" in shared[-1]


def test_what_cannot_be_replayed_is_left_out_and_named():
    good = matches("calls too early", 80)[0]
    bad = [
        replace(good, match="forged", places=good.places[::-1]),
        Record(players=["ann", "x"], places=[1, 2]),
    ]
    warnings = []
    assert analyze([*bad, good], Filter("ann").seats, warnings.append).matches == 1
    assert [warning.split(":")[0] for warning in warnings] == ["left out forged", "left out a match"]
    with pytest.raises(ArenaError, match="none of the matches can be replayed"):
        analyze(bad, Filter("ann").seats, warnings.append)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("--player", "anne"), "did you mean ann"),
        (("--player", "ann", "--pool", "x"), "in the pool x"),
        (("--player", "ann", "--opponent", "bobb"), "did you mean bob"),
        (("--player", "ann", "--opponent", "ann"), "in which ann played against ann"),
    ],
)
def test_a_player_with_no_match_is_an_error(tmp_path, args, words):
    (log := tmp_path / "log.jsonl").write_bytes(text_of(matches("calls too early", 80)[:1]))
    assert words in str(invoke("analyze", log, *args).exception)


@pytest.mark.slow
def test_following_the_advice_makes_the_python_sample_better(tmp_path):
    old, log = sample("python"), tmp_path / "games.jsonl"
    arena("match", f"bot={old}", "house-odds", "--seed", "1", "--no-clock", "--log", log)
    first = json.loads(arena("analyze", log, "--player", "bot", "--json").stdout)["habits"][0]
    assert first["advice"].startswith(f"Call only a bid whose odds are under {first['odds']:.0%}")
    odds = """    def odds(quantity, face):
        matching = {face, 1} if turn["wild"] == "yes" else {face}
        p, needed = len(matching) / 6, max(quantity - sum(die in matching for die in dice), 0)
        return sum(comb(unseen, n) * p**n * (1 - p) ** (unseen - n) for n in range(needed, unseen + 1))

"""
    new = altered(
        tmp_path,
        ("import sys\n", "import sys\nfrom math import comb\n"),
        ('    if "liar" in can and margin(', f'{odds}    if "liar" in can and odds('),
        ("< -3", f"< {first['odds']}"),
    )
    for field in ([], ["--against", "house-odds"]):
        report = json.loads(
            arena("match", new, old, "--sprt", "--seed", "2", "--no-clock", "--json", *field).stdout
        )
        assert report["sprt"]["verdict"] == "better"
