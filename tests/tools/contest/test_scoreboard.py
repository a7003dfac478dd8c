import csv
import io
import random
import re

from rich.console import Console

from arena.core.record import Record
from arena.core.standing import Standing, listed
from arena.results.ratings.sprt import Hypotheses
from arena.tools.contest.plan import Plan
from arena.tools.contest.render import print_report, report_csv
from arena.tools.contest.report import LeftOut, RunReport
from arena.tools.contest.scoreboard import Scoreboard


def report_of(**fields):
    return RunReport(
        **dict.fromkeys(RunReport.__struct_fields__, ())
        | {"matches": 0, "seconds": 0, "submissions": {}, "students": {}, "passed_over": {}}
        | fields
    )


def board_after(order, tables, wins):
    plan = Plan(tables=tables, matches=2000, duplicate=True, run="r", shuffle="s", secret="x")
    board = Scoreboard(plan, ("new", "old"), Hypotheses())
    for number in order:
        players = list(plan.fixture(number).players)
        rival = "new" if "new" in players else "old"
        won = random.Random(number).random() < wins[rival]
        places = [1 if (name == rival) == won else 2 for name in players]
        board.add(Record(players=players, places=places, fixture=number))
    return board


def test_the_verdict_does_not_depend_on_the_order_in_which_results_arrive():
    first, second = (
        board_after(order, [[("new", "old")]], {"new": 0.6}) for order in (range(2000), reversed(range(2000)))
    )
    assert first.sprt().verdict == "better"
    assert (first.sprt(), first.counted()) == (second.sprt(), second.counted())
    assert len(first.counted()) < 2000


def test_a_missing_match_holds_the_test_back():
    board = board_after([n for n in range(2000) if n != 7], [[("new", "old")]], {"new": 0.9})
    assert (board.sprt().verdict, board.comparison().deals) == ("inconclusive", 3)


def test_against_a_field_the_better_score_wins():
    tables = [[("new", "x"), ("old", "x")]]
    assert board_after(range(2000), tables, {"new": 0.4, "old": 0.2}).sprt().verdict == "better"
    assert board_after(range(2000), tables, {"new": 0.7, "old": 0.9}).sprt().verdict == "not better"


def test_a_runaway_winner_is_listed_first_though_its_interval_is_wide():
    standings = [
        Standing("local", "ace", 2000, 1700, 2300, 99, 99, True),
        Standing("local", "dud", 1, 0, 2, 99, 0),
    ]
    print_report(report_of(standings=listed(standings)), Console(file=(file := io.StringIO())))
    assert re.search(r"1 +ace .*\n2 +dud", file.getvalue())


def test_no_cell_of_the_csv_is_a_formula():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a",=1', "a\n=1"]
    report = report_of(
        left_out=[LeftOut(name, name, "") for name in names], submissions={n: n for n in names}
    )
    for delimiter in ",;\t":
        rows = list(csv.reader(io.StringIO(report_csv(report).decode()), delimiter=delimiter))
        assert len(rows) == len(names) + 1
        assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]
