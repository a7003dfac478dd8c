import time

import pytest

from arena.core.lobby.troubles import Troubles
from arena.errors import ArenaError
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.submissions.private_logs import KEPT_BYTES, PrivateLogs
from arena.ladder.submissions.versions import Versions
from tests.support.state import database
from tests.support.submitted import accept


@pytest.fixture
def db(tmp_path):
    with database(tmp_path) as db:
        yield db


@pytest.fixture
def store(db):
    return Versions(db)


def hand_in(store, text="", pool="duel"):
    return accept(store, "ann", text, pool=pool)


def test_each_accepted_upload_is_the_next_version_and_a_refused_one_changes_nothing(store):
    first = hand_in(store, "1")
    store.enqueue(broken := store.receive("ann", time.time(), "bot.py", b"broken"), "table")
    assert store.queue() == [(broken, "table")]
    store.refuse(broken, "it does not build")
    assert (store.current("ann"), store.queue()) == ((first, "duel"), [])
    second = hand_in(store, "2", pool="table")
    assert [upload.entry for upload in store.uploads("ann")] == ["ann@1", "", "ann@2"]
    assert store.everybody() == {"ann": (second, "table")}
    assert store.path(first).read_text() == "1"


def test_a_version_never_takes_the_name_of_an_entry_that_has_connected(store, db):
    (accounts := Accounts(db)).add_entry("Ann@1")
    assert hand_in(store).entry == "ann@2"
    assert accounts.is_version("ANN@2")
    assert not accounts.is_version("ann@1")
    assert accounts.entries_since("ann", 0) == 1


def test_going_back_and_withdrawing_are_remembered_with_their_times(store):
    before = time.time()
    first, second = hand_in(store, "1"), hand_in(store, "2")
    between = time.time()
    store.choose(first, "duel")
    assert store.current("ann").version == first
    store.withdraw("ann")
    assert (store.everybody(), store.current("ann", at=before)) == ({}, None)
    assert store.current("ann", at=between).version == second


async def test_a_file_that_was_changed_on_disk_is_never_run(store):
    version = hand_in(store, "print(1)")
    assert (await store.source_of(version).read()).sandbox
    store.path(version).write_text("print(2)")
    with pytest.raises(ArenaError, match="ann@1 has been removed or changed"):
        await store.source_of(version).build()


def test_a_log_keeps_its_newest_lines_and_is_safe_on_a_terminal(store, tmp_path):
    version, logs = hand_in(store), PrivateLogs(tmp_path, Troubles())
    for number in range(300):
        logs.append(version, "stderr", f"match {number} {'x' * 1000}\n")
    logs.append(version, "stderr", "\x1b[2J")
    text = logs.read(version, "stderr")
    assert text.startswith("match 2")
    assert text.endswith("x\n\\x1b[2J")
    assert sum(file.stat().st_size for file in tmp_path.glob("private-logs/*")) <= 2 * KEPT_BYTES
    assert logs.read(version, "crashes") == ""


def test_a_log_that_cannot_be_written_is_a_trouble(store, tmp_path):
    (tmp_path / "private-logs").touch()
    troubles = Troubles()
    PrivateLogs(tmp_path, troubles).append(hand_in(store), "build", "text")
    assert troubles.texts() == ["the logs of submitted bots cannot be written: File exists"]


def test_the_same_bytes_are_the_same_version_and_still_count_as_an_upload(store):
    first, _ = accept(store, "ann", "one"), accept(store, "ann", "two")
    assert accept(store, "ann", "one", file="renamed.py", pool="table") == first
    assert store.everybody() == {"ann": (first, "table")}
    assert [upload.entry for upload in store.uploads("ann")] == ["ann@2", "ann@1"]
    assert (len(store.versions()), len(store.upload_times("ann"))) == (2, 3)
    assert (accept(store, "ann", "three").entry, accept(store, "bob", "one").entry) == ("ann@3", "bob@1")
