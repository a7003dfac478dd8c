"""No student is lost from a course system's download."""

import itertools
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.errors import ArenaError
from arena.runtime.programs.downloads import read_download
from tests.support.zips import lay_out

BOT = "print('HELLO')\n"
WHEN = "attempt_2027-03-01-11-59-00"


def download_of(files, folder, name):
    (scratch := folder / "scratch").mkdir()
    return read_download(lay_out(folder / name, files), scratch)


@pytest.fixture(params=["class", "class.zip"])
def read(request, tmp_path):
    return lambda files: download_of(
        dict.fromkeys(files, BOT) | dict(files if isinstance(files, dict) else {}), tmp_path, request.param
    )


def files_of(download):
    return {
        each.name: sorted(path.name for path in each.bot.folder.iterdir()) for each in download.submissions
    }


def doubts(download):
    return {each.name: each.student.doubt for each in download.submissions if each.student.doubt}


def test_blackboards_usernames_may_end_alike(read):
    download = read([f"HW1_ann_lee_{WHEN}_bot.py", f"HW1_bob_lee_{WHEN}_bot.py"])
    assert (files_of(download), doubts(download)) == ({"ann_lee": ["bot.py"], "bob_lee": ["bot.py"]}, {})


def test_a_receipt_says_where_blackboards_title_ends(read):
    receipt = f"HW_1_ann_lee_{WHEN}.txt"
    bots = {f"HW_1_ann_{name}_{WHEN}_bot.py": BOT for name in ("lee", "kim")}
    download = read({receipt: "Name: Ann Lee (ann_lee)\r\nAssignment: HW_1\r\n", **bots})
    assert (list(files_of(download)), doubts(download)) == (["ann_kim", "ann_lee"], {})
    assert download.passed_over == {receipt: "added by Blackboard"}


def test_with_no_receipt_an_unclear_username_is_said_to_be_so(read):
    download = read([f"HW1_ann_lee_{WHEN}_bot.py", f"HW1_ann_kim_{WHEN}_bot.py"])
    assert doubts(download)["lee"] == "with no receipt, the username could be ann_lee or lee"


def test_only_the_last_attempt_plays(read):
    earlier = "HW1_ann_attempt_2027-02-28-23-00-00_bot.py"
    download = read([earlier, f"HW1_ann_{WHEN}_bot_final.py"])
    assert (files_of(download), download.passed_over) == (
        {"ann": ["bot_final.py"]},
        {earlier: "an earlier attempt"},
    )


def test_canvas_keeps_anonymous_students_and_numbered_groups_together(read):
    owners = "anon_aB3xZ", "LATE_anon_12345", "group_101_555", "group_102_LATE_556"
    uploads = itertools.count(9001)
    download = read(
        [f"{owner}_{next(uploads)}_{file}" for owner in owners for file in ("bot.py", "2024_book.txt")]
    )
    names = "anon_12345", "anon_aB3xZ", "group_101", "group_102"
    assert (files_of(download), doubts(download)) == (
        {name: ["2024_book.txt", "bot.py"] for name in names},
        {},
    )
    assert [each.student.people for each in download.submissions] == [
        ((),),
        ((),),
        ((("ID", "555"),),),
        ((("ID", "556"),),),
    ]


def test_a_canvas_name_that_can_be_read_in_two_ways_is_said_to_be_so(read):
    download = read(["group_101_555_9001_bot.py", "leeann_102_9002_2024_bot.py", "leeann_102_9003_odds.txt"])
    assert doubts(download) == {"group_101": "the file's name does not say whether the id is 101 or 555"}
    assert files_of(download)["leeann"] == ["2024_bot.py", "odds.txt"]


def test_moodles_default_group_has_no_number(read):
    download = read([f"Default group_assignsubmission_file_{file}" for file in ("bot.py", "odds.txt")])
    assert files_of(download) == {"Default-group": ["bot.py", "odds.txt"]}


def test_brightspaces_attempts_are_ordered_by_their_dates(read):
    early, late = (f"71-900 - Ann Lee - {when}" for when in ("Mar 1, 2027 1206 PM", "Mar 1, 2027 126 PM"))
    download = read(
        ["index.html", f"{early}/bot.py", f"{late}/new.py", "72-900 - Bo - 1 March 2027 0905 - bot.py"]
    )
    assert files_of(download) == {"Ann-Lee": ["new.py"], "Bo": ["bot.py"]}
    assert download.passed_over == {early: "an earlier attempt", "index.html": "added by Brightspace"}


def test_attempts_are_not_ordered_by_dates_in_an_unknown_language(read):
    dates = {"Ann": ("2 maart 2027 0905", "28 februari 2027 1000"), "Bo": ("2 maart 2027 0905",)}
    ann, bo = read(
        [f"7{len(name)}-9 - {name} - {date}/bot.py" for name in dates for date in dates[name]]
    ).submissions[::-1]
    assert "cannot tell which attempt is the last" in str(ann.bot)
    assert not isinstance(bo.bot, ArenaError)


def test_gradescopes_list_names_each_member_of_a_team(read):
    metadata = """---
submission_2001:
  :submitters:
  - :name: Ann Lee
    :sid: 0041
    :email: ann@example.edu
  - :name: Bo
    :sid:
    :email: bo@example.edu
  :created_at: !ruby/object:ActiveSupport::TimeWithZone
    utc: &1 2027-03-01 11:59:00.000000000 Z
"""
    files = {
        "submission_metadata.yml": metadata,
        "submission_2001/bot.py": BOT,
        "submission_2002/bot.py": BOT,
    }
    download = read({f"assignment_7_export/{name}": text for name, text in files.items()})
    ann, bo = map(dict, download.submissions[0].student.people)
    assert ann == {"Full name": "Ann Lee", "Email": "ann@example.edu", "Student ID": "0041"}
    assert bo == {"Full name": "Bo", "Email": "bo@example.edu"}
    assert list(files_of(download)) == ["Ann-Lee-Bo", "submission_2002"]
    assert doubts(download) == {"submission_2002": "no readable submission_metadata.yml says whose it is"}


def test_what_is_in_no_bot_is_named_with_the_reason(read):
    files = "ann_1_101_bot.py", "ann_1_102_bot-1.py", "ann_1_103_.DS_Store", ".old.py"
    assert read(["marks.pdf", *(f"all/{file}" for file in files)]).passed_over == {
        ".old.py": "hidden",
        "ann_1_101_bot.py": "uploaded again later",
        "ann_1_103_.DS_Store": "left behind by an editor or a tool",
        "marks.pdf": "outside the submissions",
    }


def test_an_account_may_have_the_name_of_a_tools_folder(read):
    names = ["build", "env", "node_modules", "target", "venv"]
    assert list(files_of(read([f"{name}/bot.py" for name in names]))) == names


# Each takes a student's name and id, the time of an attempt, an upload's number and a file's name.
SHAPES = {
    "Moodle": lambda name, id, when, upload, file: f"{name}_{id}_assignsubmission_file/{file}",
    "flat Moodle": lambda name, id, when, upload, file: f"{name}_{id}_assignsubmission_file_{file}",
    "Canvas": lambda name, id, when, upload, file: f"{name}_{'LATE_' * (id % 2)}{id}_{upload}_{file}",
    "anonymous": lambda name, id, when, upload, file: f"{'LATE_' * (id % 2)}anon_aB{id}_{upload}_{file}",
    "Gradescope": lambda name, id, when, upload, file: f"submission_{id}/{file}",
    "Blackboard": lambda name, id, when, upload, file: f"HW_1_{name}_attempt_{when:%Y-%m-%d-%H-%M-%S}_{file}",
    "Brightspace": lambda name, id, when, upload, file: (
        f"{id}-77 - {name} - {when:%b} {when.day}, {when.year} {when.hour % 12 or 12}{when:%M %p}/{file}"
    ),
    "plain": lambda name, id, when, upload, file: f"{name}/{file}",
}
NAMES = [
    "ann_lee",
    "bob_lee",
    "ann_kim",
    "lee",
    "venv",
    "group_101",
    "group_102",
    "anon",
    "late",
    "Zoë O'Neil",
]
ATTEMPTS = st.dictionaries(
    st.integers(0, 100_000).map(lambda minutes: datetime(2027, 12, 1) + timedelta(minutes=minutes)),
    st.tuples(
        st.sampled_from(["bot.py", "bot_final.py", "2024_bot.py", "my_1_200_bot.py", "essay.pdf"]),
        st.booleans(),
    ),
    min_size=1,
    max_size=3,
)


@settings(max_examples=80, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(list(SHAPES)),
    st.dictionaries(st.sampled_from(NAMES), ATTEMPTS, min_size=2, max_size=5),
    st.booleans(),
)
def test_every_students_last_work_is_played_or_reported(system, roll, zipped):
    files, last, uploads = {}, {}, itertools.count(9001)
    for id, (name, attempts) in enumerate(roll.items(), 101):
        for when in sorted(attempts)[0 if system in ("Blackboard", "Brightspace") else -1 :]:
            main, has_data = attempts[when]
            work = {main: f"{BOT}# {name} {when}", **({"7_book.txt": f"{name} {when}"} if has_data else {})}
            last[name] = {
                SHAPES[system](name, id, when, next(uploads), file): text for file, text in work.items()
            }
            files |= last[name]
    with tempfile.TemporaryDirectory() as folder:
        download = download_of(files, Path(folder), "class.zip" if zipped else "class")
        by_files = {frozenset(each.files): each.bot for each in download.submissions}
        assert len(download.submissions) == len(roll)
        for work in last.values():
            bot = by_files[frozenset(name.split("/")[0] for name in work)]
            if any(name.endswith(".pdf") for name in work):
                assert "essay.pdf" in str(bot)
            else:
                assert {path.read_text("utf-8") for path in bot.folder.iterdir()} == set(work.values())
        assert {name.split("/")[0] for name in files} == set(download.passed_over).union(*by_files)
