"""Marking by a rubric from the staff's pages, and the feedback on My bots."""

import re
from base64 import b64decode

import pytest

from arena.ladder.admin.actions import FillGradebook, KeepMarks
from arena.ladder.admin.control import perform
from arena.results.marks import Feedback, GoalResult, Mark, packed
from tests.support.browsers import Browser, signed_in
from tests.support.serving import eventually
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena
from tests.support.uploads import invite, taking_uploads

RUBRIC = '[[goal]]\r\nagainst = "house-odds"\r\nwin = 0.9\r\npoints = 7'


@pytest.mark.slow
def test_the_staff_mark_and_publish_and_each_student_sees_only_their_own(tmp_path):
    with taking_uploads(tmp_path) as served:
        staff = signed_in(invite(served, "tess", "--staff")[0])
        ann, bob, cy = map(signed_in, invite(served, "ann", "bob", "cy"))
        for account in ("ann", "bob"):
            hand_in(served.data, account, shell_bot())

        refused = staff.open("/admin/marking").send(
            "/mark", rubric=RUBRIC.replace("house-odds", "sh evil.sh")
        )
        assert "Nothing was done: sh evil.sh is no house bot" in refused.text
        refused.send("/mark", rubric=RUBRIC)
        marked = eventually(
            lambda: "Students see nothing yet" in (page := staff.open("/admin/marking")).text and page
        )
        assert ("the same files as bob" in marked.text, "tess" in staff.open("/admin/marking.csv").html) == (
            True,
            False,
        )
        (match, *_) = re.findall(r"/admin/marking/ann/(\w+)", staff.open("/admin/marking/ann").html)
        assert staff.open(f"/admin/marking/ann/{match}").status == 200
        assert ("Your mark" in ann.open("/my").text, ann.open(f"/my/feedback/{match}").status) == (False, 404)

        export = {"file": ("book.csv", b"Username;Dice\r\nann;-\r\ndee;-\r\n")}
        filled = marked.send("/gradebook", files=export, column="Dice")
        assert "no mark for dee" in filled.text
        assert b64decode(re.search('base64,(.*?)"', filled.html)[1]) == b"Username;Dice\r\nann;0\r\ndee;-\r\n"

        asked = marked.send("/publish")
        assert "Show every student" in asked.text
        published = asked.confirm()
        mine, replay = bob.open("/my"), bob.open(f"/my/feedback/{match}")
        assert ("bob: 0 of 7 points" in mine.text, replay.status) == (True, 200)
        assert not re.search(r"\bann\b", mine.html + replay.html)
        assert ("nothing was handed in" in cy.open("/my").text, cy.open(f"/my/feedback/{match}").status) == (
            True,
            404,
        )
        for visitor in (ann, Browser(served.web)):
            paths = ("", ".csv", "/bob", f"/bob/{match}")
            assert {visitor.open(f"/admin/marking{path}").status for path in paths} == {401}

        published.send("/unpublish")
        assert "Your mark" not in bob.open("/my").text
        (tmp_path / "rubric.toml").write_text(RUBRIC.replace("7", "5"))
        assert arena("grade", tmp_path / "rubric.toml", served.data, "--publish").returncode == 0
        assert "bob: 0 of 5 points" in bob.open("/my").text


def test_filling_the_gradebook_names_whoever_has_points_despite_a_note(tmp_path):
    goals = [GoalResult("house-odds", 0.6, 7)]
    marks = [
        Mark(account=account, points=points, note=note, goals=goals, submission="")
        for account, points, note in [("ann", 7, "void"), ("bob", 7, ""), ("cy", 0, "nothing was handed in")]
    ]
    data = tmp_path / "data"
    assert arena("admin", "invite", "ann", "bob", "cy", "--data", data).returncode == 0
    perform(data, KeepMarks([(mark, packed(Feedback("", []))) for mark in marks]), print)
    filled = perform(data, FillGradebook(b"Username,Dice\nann,-\nbob,-\ncy,-\n", "Dice"), print)
    assert (filled.entered, filled.remarks) == (3, ["ann has points despite a note: void"])
