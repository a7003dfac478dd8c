"""SIGKILL at any point of an upload loses nothing that was acknowledged."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from http.client import HTTPException
from pathlib import Path

import pytest

from arena.ladder.accounts.accounts import Accounts
from arena.ladder.submissions.versions import Versions
from tests.ladder.test_admin import admin
from tests.site.visiting import get
from tests.support.serving import eventually
from tests.support.state import database
from tests.support.tools import need_program
from tests.support.uploads import BOT, invite, taking_uploads
from tests.support.zips import zipped

pytestmark = pytest.mark.slow

KILLED_AT_EACH_LINE = """
import itertools, os, pathlib, signal, sys
from arena.ladder.submissions.versions import Versions
from tests.support.state import database
from tests.support.submitted import accept

def trace(frame, event, arg):
    if frame.f_code.co_filename.endswith(("versions.py",)):
        if event == "line" and next(lines) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

for last in itertools.count():
    if os.fork() == 0:
        data = pathlib.Path(sys.argv[1], str(last))
        with database(data) as db:
            accept(Versions(db), "ann", "first")
            lines = itertools.count()
            sys.settrace(trace)
            accept(Versions(db), "ann", "second")
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
        break
"""


def test_a_kill_at_each_line_leaves_an_upload_unheard_of_or_queued_or_a_whole_version(tmp_path):
    need_program("bwrap")
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_EACH_LINE, tmp_path], cwd=Path(__file__).parents[3], check=True
    )
    outcomes = []
    for data in sorted(tmp_path.iterdir(), key=lambda path: int(path.name)):
        with database(data) as db:
            (store := Versions(db)).tidy()
            queued = [upload for upload, _ in store.queue()]
            assert all(map(store.is_whole, [*store.versions(), *queued]))
            assert sorted(Accounts(db).entries()) == [version.entry for version in store.versions()]
            assert store.current("ann").version == store.versions()[-1]
            outcomes.append((len(store.versions()), len(queued)))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {(1, 0), (1, 1), (2, 0)}


def running(marker):
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in command.read_bytes():
                return True
    return False


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_an_upload_that_met_the_deadline_is_built_after_a_restart_and_its_browser_is_still_in(tmp_path, end):
    seconds = f"3.{time.time_ns()}"
    slow = zipped({"build": f"#!/bin/sh\nsleep {seconds}", "bot.py": BOT, "run": "#!/bin/sh\npython3 bot.py"})
    with taking_uploads(tmp_path) as served, ThreadPoolExecutor() as threads:
        (ann,) = invite(served, "ann")
        form = {"content-type": "application/x-www-form-urlencoded"}
        answer = get(
            served.web,
            "/my/sign-in",
            method="POST",
            headers=form,
            body=f"account=ann&secret={ann.secret}".encode(),
        )
        cookie = {"cookie": answer.headers["set-cookie"].partition(";")[0]}
        waiting = threads.submit(ann.upload, slow, "slow.zip")
        eventually(lambda: running(seconds))
        getattr(served.process, end)()
        with suppress(OSError, HTTPException):
            assert waiting.result().status == 503
        eventually(lambda: not running(seconds))
    deadline = datetime.now(UTC)
    with taking_uploads(tmp_path, submissions=f"deadline = {deadline.isoformat()}") as served:
        ann = replace(ann, site=served.web)
        assert "slow.zip" in get(served.web, "/my", headers=cookie).text
        eventually(lambda: ann.ask().json["current"] == "ann@1")
    with database(served.data) as db:
        assert Versions(db).current("ann", at=deadline.timestamp()).version.file == "slow.zip"


def test_an_upload_that_the_server_fails_at_is_announced_and_kept_until_it_can_be_built(tmp_path):
    with taking_uploads(tmp_path) as served:
        ann, bob = invite(served, "ann", "bob")
        (served.data / "submissions").mkdir()
        for name in ("ann", "bob"):
            (served.data / "submissions" / name).touch()  # Their versions' folders cannot be made.
        for owner in (ann, bob):
            assert "keeps trying" in owner.upload().json["error"]
        assert "the server fails to build 2 uploads" in admin(served.data, "status")
        admin(served.data, "withdraw", "bob")
        (served.data / "submissions" / "ann").unlink()
        eventually(lambda: ann.ask().json["current"] == "ann@1")
        assert "the host withdrew it" in bob.ask().json["uploads"][0]["verdict"]
        assert "fails to build" not in admin(served.data, "status")
