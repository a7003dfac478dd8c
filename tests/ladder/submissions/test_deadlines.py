import pytest

from arena.core.times import DAY_S, to_ms
from arena.errors import UsageError
from arena.ladder.submissions.deadlines import Deadlines
from tests.support.state import database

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
