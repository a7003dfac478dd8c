"""A filled gradebook differs from its export only in one column."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.errors import UsageError
from arena.ladder.marking.gradebook import Earned, Gradebook

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (11),Dice (12),Final Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,10.00,(read only)
"Lee, Ann",101,102,alee,A,4.50,{},90.00
"Lee, Ann",102,0042,alee2@example.edu,A,"3.00",{},60.00
"Müller, Zoë",103,4713,zoe,B,,{},
"Student, Test",999,,f00,A,,,
"""
MOODLE = """\
"First name","Last name","ID number","Email address","Assignment: Dice (Real)","Assignment: Dice 2 (Real)"
Ann,Lee,17,ann@example.edu,{},-
Bo,"van Dam",18,bo@example.edu,{},-
"""


def earned(points, **facts):
    return Earned(
        next(iter(facts.values())),
        tuple((key.replace("_", " "), value) for key, value in facts.items()),
        points,
    )


def fill(text, *marks, column="Dice", most=10):
    filled = Gradebook(text.encode(), column).fill(marks, most)
    return filled.data.decode(), filled.remarks


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_column_changes(encoding, newline):
    def saved(*cells):
        return CANVAS.format(*cells).replace("\n", newline).encode(encoding)

    marks = earned(7.5, ID="101"), earned(0, Student_number="42"), earned(10, Name="Zoe Muller")
    filled = Gradebook(saved("", '"1.00"', "2"), "Dice").fill(marks, 10)
    assert filled == (saved("7.5", '"0"', "10"), 3, [])


@pytest.mark.parametrize(
    ("export", "written"),
    [
        ("ID;Quiz;Dice\n1;4,50;{}\n", "7,5"),
        ("sep=;\nID;Dice\n1;{}", "7,5"),
        ("ID;Quiz;Dice\n1;4.50;{}\n", "7.5"),
        ('Marks\n\nID,Quiz,Dice\n1,"4,50",{}\n,,\n', '"7,5"'),
        ("ID\tDice\n1\t{}\n", "7.5"),
        ("ID,Quiz,Dice\n1{}\n", ",,7.5"),
    ],
)
def test_points_are_written_as_the_file_writes_numbers(export, written):
    assert fill(export.format(""), earned(7.5, ID="1")) == (export.format(written), [])


def test_moodles_participant_number_is_not_taken_for_a_students_number():
    text, remarks = fill(MOODLE.format("-", "-"), earned(3, Full_name="Bo van Dam", Identifier="17"))
    assert (text, remarks) == (MOODLE.format("-", "3"), ["no mark for Ann Lee 17 ann@example.edu"])


def test_moodles_worksheet_tells_namesakes_apart_and_has_the_members_of_a_group():
    rows = (
        "Participant 1,Ann Lee,,{}",
        "Participant 2,Ann Lee,,{}",
        "Participant 3,Bo,Red,{}",
        "Participant 4,Cy,Red,{}",
    )
    sheet = "\n".join(["Identifier,Full name,Group,Grade", *rows])
    marks = [
        earned(n, Full_name=name, Identifier=id) for n, name, id in [(5, "Ann Lee", "2"), (6, "Red", "1")]
    ]
    assert fill(sheet.format(*[""] * 4), *marks, column="grade")[0] == sheet.format("", 5, 6, 6)


@pytest.mark.parametrize(
    ("marks", "remark"),
    [
        (
            [earned(1, Name="Ann Lee")],
            "not entered: Ann Lee, with 1: it could be Lee, Ann 101 102 alee, Lee, Ann 102",
        ),
        ([earned(1, Username="alee", ID="103")], "not entered: alee, with 1: it could be"),
        ([earned(1, Name="Zoë Müller", Username="zmuller")], "not entered: Zoë Müller, with 1: no row fits"),
        ([earned(1, ID="103"), earned(2, Username="ZOE")], "not entered: 103, ZOE: each fits Müller, Zoë"),
        ([earned(0, ID="101")], "not entered: 101, who is excused"),
        ([], "no mark for Müller, Zoë 103 4713 zoe"),
    ],
)
def test_whoever_is_in_doubt_is_named_and_left_as_they_were(marks, remark):
    text, remarks = fill(export := CANVAS.format("EX", "", ""), *marks)
    assert text == export
    assert any(each.startswith(remark) for each in remarks), remarks


def test_a_column_with_another_maximum_is_pointed_out():
    assert (
        fill(CANVAS.format("", "", ""), most=7)[1][-1]
        == "the column is out of 10.00, but the rubric has 7 points"
    )


@pytest.mark.parametrize(
    ("export", "column", "cause"),
    [
        (CANVAS, "Dise (12)", r"did you mean Dice \(12\)"),
        (CANVAS, "ID", "no column for marks called ID"),
        (CANVAS, "Final Score", "read only"),
        ("ID,Dice (1),Dice (2)\n", "Dice", r"could be Dice \(1\), Dice \(2\)"),
        ("Who,Dice\n", "Dice", "no heading such as"),
        ("PK\3\4\0\0\0\0\1\2\0\0\0", "Dice", "not plain text"),
    ],
)
def test_a_file_that_cannot_be_filled_is_refused(export, column, cause):
    with pytest.raises(UsageError, match=cause):
        Gradebook(export.encode(), column)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.text('a1 ,;"\n.é', max_size=5), min_size=3, max_size=3), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_the_library_reads_every_other_cell_as_before(cells, separator, quoting):
    table = [["Before", "Dice", "After", "ID"], *([*row, str(id)] for id, row in enumerate(cells, 1))]
    csv.writer(export := io.StringIO(), delimiter=separator, quoting=quoting).writerows(table)
    text, _ = fill("\ufeff" + export.getvalue(), *(earned(7, ID=row[3]) for row in table[1:]))
    for row in table[1:]:
        row[1] = "7"
    assert list(csv.reader(io.StringIO(text[1:], newline=""), delimiter=separator)) == table
