"""SIGKILL at any point of an upload leaves every accepted version whole, and no other."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path

import pytest

from arena.ladder.store.database import Accounts
from arena.ladder.submissions.versions import Store
from tests.support.serving import eventually
from tests.support.tools import need_program
from tests.support.uploads import BOT, invite, taking_uploads
from tests.support.zips import zipped

pytestmark = pytest.mark.slow

KILLED_AT_EACH_LINE = """
import itertools, os, pathlib, signal, sys, threading, trio
from arena.ladder.store.database import Accounts
from arena.ladder.submissions.versions import Store

async def hand_in(store, text):
    store.tidy_after(store.accept(await store.receive("ann", "bot.py", text), "duel"))

def trace(frame, event, arg):
    if frame.f_code.co_filename.endswith(("store.py", "database.py")):
        if event == "line" and next(lines) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace

for last in itertools.count():
    if os.fork() == 0:
        data = pathlib.Path(sys.argv[1], str(last))
        data.mkdir()
        store, lines = Store(data, Accounts(data)), itertools.count()
        threading.settrace(lambda *args: armed and trace(*args) or None)
        armed = False
        trio.run(hand_in, store, b"first")
        armed = True
        sys.settrace(trace)
        trio.run(hand_in, store, b"second")
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
        break
"""


def test_a_kill_at_each_line_of_the_store_leaves_the_old_version_or_the_whole_new_one(tmp_path):
    need_program("bwrap")
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_LINE, tmp_path], check=True)
    outcomes = []
    for data in sorted(tmp_path.iterdir(), key=lambda path: int(path.name)):
        with Accounts(data) as accounts:
            store = Store(data, accounts)
            store.tidy()
            assert all(map(store.is_whole, store.versions()))
            assert sorted(accounts.entries()) == [version.entry for version in store.versions()]
            assert store.current("ann").version == store.versions()[-1]
            outcomes.append(store.path(store.current("ann").version).read_text())
    assert outcomes == sorted(outcomes)
    assert outcomes.count("first") > 20 < outcomes.count("second")


def running(marker):
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if marker.encode() in command.read_bytes():
                return True
    return False


def test_a_server_that_is_killed_in_mid_build_takes_the_build_with_it_and_keeps_what_it_had(tmp_path):
    seconds = f"99.{time.time_ns()}"
    endless = zipped({"build": f"#!/bin/sh\ntouch half; sleep {seconds}"})
    with taking_uploads(tmp_path) as served, ThreadPoolExecutor() as threads:
        (ann,) = invite(served, "ann")
        assert ann.upload().status == 200
        waiting = threads.submit(ann.upload, endless, "endless.zip")
        eventually(lambda: running(seconds))
        served.process.kill()
        with suppress(OSError, HTTPException):
            assert waiting.result().status == 503
        eventually(lambda: not running(seconds))
    with taking_uploads(tmp_path) as served:
        ann = replace(ann, site=served.web)
        overview = ann.ask().json
        assert (overview["current"], overview["building"], len(overview["uploads"])) == ("ann@1", None, 1)
        assert overview["failure"] == "the server stopped before it had built endless.zip; send it again"
        assert not [path for name in ("half", "endless.zip") for path in served.data.rglob(name)]
        assert ann.upload(f"{BOT}\n").json["entry"] == "ann@2"
