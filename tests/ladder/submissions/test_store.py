import time
from datetime import UTC, datetime

import pytest

from arena.core.lobby.troubles import Troubles
from arena.errors import ArenaError
from arena.ladder.store.database import Accounts
from arena.ladder.submissions.config import SubmissionsConfig
from arena.ladder.submissions.private_logs import KEPT_BYTES, PrivateLogs
from arena.ladder.submissions.versions import Store


@pytest.fixture
def accounts(tmp_path):
    with Accounts(tmp_path) as accounts:
        yield accounts


@pytest.fixture
def store(tmp_path, accounts):
    return Store(tmp_path, accounts)


async def hand_in(store, text="", account="ann", pool="duel"):
    return store.accept(await store.receive(account, "bot.py", text.encode()), pool)


async def test_each_accepted_upload_is_the_next_version_and_a_refused_one_changes_nothing(store):
    first = await hand_in(store, "1")
    store.refuse(await store.receive("ann", "bot.py", b"broken"), "it does not build")
    assert store.current("ann") == (first, "duel")
    second = await hand_in(store, "2", pool="table")
    assert [upload.entry for upload in store.uploads("ann")] == ["ann@1", "", "ann@2"]
    assert store.everybody() == {"ann": (second, "table")}
    assert store.path(first).read_text() == "1"


async def test_a_version_never_takes_the_name_of_an_entry_that_has_connected(store, accounts):
    accounts.add_entry("Ann@1")
    assert (await hand_in(store)).entry == "ann@2"
    assert accounts.is_version("ANN@2")
    assert not accounts.is_version("ann@1")
    assert accounts.entries_since("ann", 0) == 1


async def test_going_back_and_withdrawing_are_told_and_remembered_with_their_times(store, accounts, tmp_path):
    told = []
    store.listeners.append(told.append)
    before = time.time()
    first, second = await hand_in(store, "1"), await hand_in(store, "2")
    between = time.time()
    store.choose(first, "duel")
    assert store.current("ann").version == first
    store.withdraw("ann")
    assert told == ["ann"] * 4
    reopened = Store(tmp_path, accounts)
    assert reopened.everybody() == reopened.everybody(at=before) == {}
    assert reopened.current("ann", at=between).version == second


async def test_an_upload_that_came_in_time_stands_at_the_deadline_though_it_is_built_after_it(store):
    upload = await store.receive("ann", "bot.py", b"")
    store.config = SubmissionsConfig(deadline=datetime.now(UTC))
    version = store.accept(upload, "duel")
    assert store.current("ann", at=store.config.deadline.timestamp()).version == version


async def test_a_file_that_was_changed_on_disk_is_never_run(store):
    version = await hand_in(store, "print(1)")
    assert (await store.source_of(version).read()).sandbox
    store.path(version).write_text("print(2)")
    with pytest.raises(ArenaError, match="ann@1 has been removed or changed"):
        await store.program(version)


async def test_a_log_keeps_its_newest_lines_and_is_safe_on_a_terminal(store, tmp_path):
    version, logs = await hand_in(store), PrivateLogs(tmp_path, Troubles())
    for number in range(300):
        logs.append(version, "stderr", f"match {number} {'x' * 1000}\n")
    logs.append(version, "stderr", "\x1b[2J")
    text = logs.read(version, "stderr")
    assert text.startswith("match 2")
    assert text.endswith("x\n\\x1b[2J")
    assert sum(file.stat().st_size for file in tmp_path.glob("private-logs/*")) <= 2 * KEPT_BYTES
    assert logs.read(version, "crashes") == ""


async def test_a_log_that_cannot_be_written_is_a_trouble(store, tmp_path):
    (tmp_path / "private-logs").touch()
    troubles = Troubles()
    PrivateLogs(tmp_path, troubles).append(await hand_in(store), "build", "text")
    assert troubles.texts() == ["the logs of submitted bots cannot be written: File exists"]
