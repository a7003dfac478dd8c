"""Times the staff's pages with 2,000 accounts: python -m tests.benchmarks.staff_pages"""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.ladder.submissions.versions import Versions
from tests.support.browsers import signed_in
from tests.support.state import database
from tests.support.submitted import accept, shell_bot
from tests.support.uploads import invite, taking_uploads

ACCOUNTS = 2000
PAGES = (
    *("/", "/admin", "/admin/accounts", "/admin/accounts?q=person+1999", "/admin/accounts/team7"),
    *("/admin/results", "/admin/history", "/admin/versions/team7@1", "/admin/people.csv"),
)


def timed(work, *arguments, **keywords):
    start = time.perf_counter()
    page = work(*arguments, **keywords)
    assert page.status == 200
    assert "Nothing was done" not in page.html
    return page, 1000 * (time.perf_counter() - start)


def main():
    rows = "".join(f"Person {n},p{n}@uni.example,team{n}\n" for n in range(ACCOUNTS))
    config = "deadline = 2099-01-01T00:00:00Z\n[pools.duel]"
    with TemporaryDirectory() as folder, taking_uploads(Path(folder), submissions=config) as served:
        staff = signed_in(invite(served, "tess", "--staff")[0])
        form = staff.open("/admin/class")
        preview, ms = timed(form.send, "/invite", list=f"Name,Email,Team\n{rows}", team="Team")
        print(f"{ms:6.0f} ms  the preview\n{timed(preview.confirm)[1]:6.0f} ms  the invitation")
        with database(served.data) as db, db.transaction():
            for n in range(ACCOUNTS):  # In a pool that is closed, so that none is started.
                accept(Versions(db), f"team{n}", shell_bot(), "bot.sh", "closed")
        page = staff.open("/admin/accounts/team7")
        print(f"{timed(page.send, '/extend', when='1d')[1]:6.0f} ms  an extension, and its page")
        for path in PAGES:
            print(f"{statistics.median(timed(staff.open, path)[1] for _ in range(5)):6.0f} ms  {path}")


if __name__ == "__main__":
    main()
