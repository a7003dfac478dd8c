"""My bots gives each account's deadline in the visitor's own time."""

import pytest

from tests.support.tools import arena
from tests.support.uploads import invite, taking_uploads


@pytest.mark.slow
def test_in_new_york_the_deadline_is_on_its_own_day_with_the_time_left(tmp_path, browser):
    with (
        taking_uploads(tmp_path, submissions="deadline = 2099-03-01T23:59:00-05:00") as served,
        browser.new_page(timezone_id="America/New_York", locale="en-US") as page,
    ):
        (ann,) = invite(served, "ann")
        page.goto(f"{served.web}/my")
        page.fill("[name=account]", "ann")
        page.fill("[name=secret]", ann.secret)
        page.press("[name=secret]", "Enter")
        page.get_by_text("The deadline is Sun, Mar 1, 2099, 11:59 PM EST, with").wait_for()
        assert " days " in page.inner_text("[data-fresh=deadline]")
        arena("admin", "extend", "ann", "2d", "--data", served.data)
        page.get_by_text("Your extended deadline is Tue, Mar 3, 2099, 11:59 PM EST").wait_for()
