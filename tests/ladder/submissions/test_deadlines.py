import re
from datetime import UTC, datetime, timedelta

import pytest

from arena.core.times import DAY_S, to_ms
from arena.errors import ArenaError, UsageError
from arena.ladder.submissions.deadlines import Deadlines
from arena.ladder.submissions.versions import Versions
from tests.ladder.test_admin import admin
from tests.ladder.test_teams import rows
from tests.site.visiting import get
from tests.support.serving import eventually
from tests.support.state import database
from tests.support.submitted import shell_bot
from tests.support.uploads import invite, taking_uploads

DUE = to_ms("2027-03-01T12:00+01:00") / 1000


@pytest.fixture
def db(tmp_path):
    with database(tmp_path) as db:
        yield db


@pytest.mark.parametrize(
    ("when", "days"),
    [
        *[
            ("3d", 3),
            ("+3 Days", 3),
            ("36h", 1.5),
            ("1d 12h", 1.5),
            ("1.5d", 1.5),
            ("1w", 7),
            ("720min", 0.5),
        ],
        *[("2027-03-04T12:00+01:00", 3), ("2027-03-04 11:00Z", 3), ("2027-03-01T11:00Z", 0)],
    ],
)
def test_an_extension_is_a_span_or_a_time_and_is_for_one_account(db, when, days):
    (deadlines := Deadlines(db, DUE)).extend("ann", when)
    assert (deadlines.of("ann"), deadlines.of("bob"), deadlines.common) == (DUE + days * DAY_S, DUE, DUE)


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        *[(when, "neither a span") for when in ("3", "-1d", "3 months", "tomorrow", "4/3/2027", "")],
        *[(when, "needs a time and a zone") for when in ("2027-03-04", "2027-03-04T12:00")],
        ("2027-02-28T12:00Z", "is before everybody's deadline, which is 2027-03-01T11:00"),
        ("999999w", "must fall in the years"),
    ],
)
def test_a_time_that_is_unclear_or_earlier_is_refused(db, when, cause):
    with pytest.raises(UsageError, match=cause):
        Deadlines(db, DUE).extend("ann", when)
    assert not Deadlines(db, DUE).extended()


def test_a_span_for_everybody_keeps_each_lead_and_a_later_config_overtakes_all(db):
    deadlines = Deadlines(db, DUE)
    for account, span in (("ann", "1d"), ("ann", "1d"), (None, "3d")):
        deadlines.extend(account, span)
    assert (deadlines.of("bob"), deadlines.extended()) == (DUE + 3 * DAY_S, {"ann": DUE + 5 * DAY_S})
    assert Deadlines(db, later := DUE + 30 * DAY_S).of("ann") == later
    assert Deadlines(db, None).of("ann") is None


def test_with_no_deadline_there_is_nothing_to_extend(db):
    with pytest.raises(UsageError, match="no deadline to extend"):
        Deadlines(db, None).extend(None, "3d")


@pytest.mark.slow
def test_an_extension_and_the_hosts_upload_count_and_the_marks_say_that_they_were_late(tmp_path):
    due, bot = datetime.now(UTC) - timedelta(hours=2), tmp_path / "bot.sh"
    config = f'deadline = {due.isoformat()}\n[pools.duel]\nrules = "classic,start_dice=1"'

    def hours_late(*args):
        marks = rows(admin(served.data, "marks", *args).removeprefix("\ufeff"))
        return {row["account"]: round(float(row["hours_late"] or 0)) for row in marks}

    with taking_uploads(tmp_path, submissions=config) as served:
        ann, bob, _ = invite(served, "ann", "bob", "cy")
        admin(served.data, "extend", "ann", "1d")
        assert [one.upload(shell_bot(), "bot.sh").status for one in (ann, bob)] == [200, 403]
        assert [(one.ask().json["extended"], one.ask().json["closed"]) for one in (ann, bob)] == [
            (True, False),
            (False, True),
        ]
        bot.write_text("exit 1")
        with pytest.raises(ArenaError, match=re.escape("bot.sh was refused")):
            admin(served.data, "upload", "bob", bot)
        bot.write_text(shell_bot())
        assert "accepted as bob@1" in admin(served.data, "upload", "bob", bot)
        with database(served.data) as db:
            assert Versions(db).current("bob", at=due.timestamp()).version.sender == "host"
        eventually(served.records)
        assert hours_late() == {"ann": 2, "bob": 2, "cy": 0}
        admin(served.data, "close-season")
        eventually(lambda: get(served.web, "/api/pools/duel").json["entries"] == 2)
        admin(served.data, "extend", "--all", "3h")
        assert not bob.ask().json["closed"]
        assert (hours_late()["bob"], hours_late("--season", "1")["bob"]) == (0, 2)
