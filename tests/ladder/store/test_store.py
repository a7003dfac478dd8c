"""One rule for every loss of the database: its copy is put back, and the host is told what may be missing."""

import json
import shutil

import pytest

from arena.core.record import Result
from arena.errors import ArenaError
from arena.ladder.accounts.accounts import Accounts
from arena.ladder.accounts.lost_names import loss_troubles
from arena.ladder.store.folder import Taken
from arena.ladder.store.store import Store
from arena.results.state.database import COPY, FILE
from arena.results.state.decisions import decisions_in
from arena.results.state.reading import Follower, decisions_of
from tests.ladder.test_admin import admin
from tests.support.logs import day_file, ladder_records, text_of
from tests.support.mishaps import MISHAPS
from tests.support.state import accounts_of


def status(data):
    return json.loads(admin(data, "status", "--json"))


@pytest.fixture
def data(tmp_path):
    """The folder of a server that is not running, with rated matches of Alice's, which are void."""
    admin(data := tmp_path / "data", "invite", "alice")
    day_file(data, 1).write_bytes(text_of(ladder_records(10)))
    with accounts_of(data) as accounts:
        for name in {name for record in ladder_records(10) for name in record.players}:
            accounts.add_entry(name)
    admin(data, "void", "alice")
    return data


def test_there_is_one_writer(data):
    with Store(data, print), pytest.raises(Taken):
        Store(data, print)


@pytest.mark.parametrize("name", [FILE, f"{FILE}-wal", COPY])
@pytest.mark.parametrize("mishap", MISHAPS)
async def test_what_was_confirmed_outlives_any_mishap_and_writing_goes_on(data, name, mishap):
    with Store(data, (told := []).append) as store:
        await store.save()
        Accounts(store).set_banned("eve", True)
        await store.confirm()
        if name == FILE:  # Damage to pages that the journal has too would do no harm.
            store.run("PRAGMA wal_checkpoint(TRUNCATE)")
        MISHAPS[mishap](data / name)
        await store.save()
        Accounts(store).set_banned("mallory", True)
        await store.confirm()
        assert loss_troubles(store) == []
    assert all("nothing is missing" in text for text in told)
    assert told or name != FILE
    for lost in (None, FILE):
        if lost:
            (data / lost).unlink()
        with Store(data, print) as store:
            assert Accounts(store).banned() == ["eve", "mallory"]


async def test_a_change_that_is_lost_before_it_is_confirmed_is_not_acknowledged(data):
    with Store(data, pytest.fail) as store:
        await store.save()
        Accounts(store).set_banned("eve", True)
        store.run("PRAGMA wal_checkpoint(TRUNCATE)")
        store.run("PRAGMA shrink_memory")
        MISHAPS["garble"](data / FILE)
        with pytest.raises(ArenaError, match="the change is lost"):
            await store.confirm()
        assert "any later accounts, uploads and actions are missing" in loss_troubles(store)[0]
    assert (data / f"{FILE}.damaged-1").exists()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_database_lost_while_stopped_is_put_back_and_announced_until_accepted(data, mishap):
    MISHAPS[mishap](data / FILE)
    assert decisions_of([data], print).is_void("alice")
    assert status(data)["voided"] == ["alice"]
    (trouble,) = status(data)["troubles"]
    assert "put back from its copy of 20" in trouble
    admin(data, "accept", "accounts")
    assert status(data)["troubles"] == []


def test_an_older_database_does_not_undo_what_came_later(data, tmp_path):
    shutil.copy(data / FILE, tmp_path / "older")
    admin(data, "ban", "eve")
    shutil.copy(tmp_path / "older", data / FILE)
    assert status(data)["banned"] == ["eve"]
    assert (data / f"{FILE}.damaged-1").read_bytes() == (tmp_path / "older").read_bytes()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_no_admin_command_hides_that_the_copy_was_lost_too(data, mishap):
    for name in (FILE, COPY):
        MISHAPS[mishap](data / name)
    if mishap in ("remove", "gzip", "empty"):
        admin(data, "ban", "eve")
        assert "now locked" in status(data)["troubles"][0]
    else:
        with pytest.raises(ArenaError, match=r"is damaged.*no whole copy.*backup"):
            admin(data, "ban", "eve")


async def test_a_server_locks_the_names_that_an_old_backup_lacks(data):
    newer = Result(match="new", players=["Alice", "zed@v2"], places=[1, 2])
    day_file(data, 2).write_bytes(text_of([newer]))
    with Store(data, print, hosted=[]) as store:
        await store.save()
        assert Accounts(store).locked() == ["zed"]


def test_a_follower_sees_each_change_and_keeps_its_last_state_through_a_loss(data):
    follower = Follower(data)
    assert not follower.get(decisions_in).hidden
    admin(data, "hide", "alice")
    assert follower.get(decisions_in).hidden
    for name in (FILE, COPY):
        (data / name).unlink()
    assert follower.get(decisions_in).hidden
