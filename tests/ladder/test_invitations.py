import csv
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from arena.errors import UsageError
from arena.ladder.accounts.hashing import secret_matches
from arena.results.state.database import FILE, VERSION
from tests.ladder.test_admin import admin, secrets, verdict
from tests.support.serving import serving
from tests.support.state import accounts_of

RELEASED = Path(__file__).parents[1] / "releases/v1/data"
CLASS = 'Name,Email,Note\n"Müller, Zoë",zoe@a.example,=1+1\n李明,lm@a.example,\n'


def invite(folder, text, *args):
    (folder / "class.csv").write_text(text, encoding="utf-8")
    output = admin(folder / "data", "invite", "--file", folder / "class.csv", *args)
    return list(csv.reader(output.splitlines()))


def test_secrets_are_printed_beside_the_lists_columns_which_are_kept(tmp_path):
    heading, zoe, _ = invite(tmp_path, CLASS, "--column", "Email")
    assert heading == ["name", "secret", "Name", "Email", "Note"]
    assert [zoe[0], *zoe[2:]] == ["zoe", "Müller, Zoë", "zoe@a.example", "'=1+1"]
    with accounts_of(tmp_path / "data") as accounts:
        assert secret_matches(zoe[1], accounts.secrets("zoe")["zoe@a.example"])
        assert accounts.people("lm")[0].columns == {"Name": "李明", "Email": "lm@a.example", "Note": ""}


@pytest.mark.parametrize(
    ("text", "more"),
    [("ann", []), ("name\nann", []), ("name,secret\nAnn Lee,x", ["name (column 1)", "secret (column 2)"])],
)
def test_no_column_repeats_or_hides_the_first_two(tmp_path, text, more):
    assert invite(tmp_path, text)[0] == ["name", "secret", *more]


def test_names_are_printed_as_plain_utf_8_whatever_the_console_can_encode(tmp_path):
    (tmp_path / "class.csv").write_text(CLASS, encoding="utf-8")
    argv = [sys.executable, "-m", "arena", "admin", "invite", "--file", "class.csv"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    output = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True).stdout.decode()
    assert output.startswith("name,secret,")
    assert "李明" in output
    assert admin(tmp_path / "data", "invite", "ann").startswith("name,secret\n")


def test_a_dry_run_makes_nothing(tmp_path):
    dry_run = "--dry-run", "--column", "Email"
    assert [row[:2] for row in invite(tmp_path, CLASS, *dry_run)[1:]] == [["zoe", ""], ["lm", ""]]
    assert not (tmp_path / "data").exists()
    admin(tmp_path / "data", "invite", "zoe")
    assert [row[0] for row in invite(tmp_path, CLASS, *dry_run)[1:]] == ["zoe2", "lm"]
    with accounts_of(tmp_path / "data") as accounts:
        assert (list(accounts.accounts()), accounts.people()) == (["zoe"], [])


def test_namesakes_keep_their_own_accounts_when_the_list_is_given_again(tmp_path):
    first = invite(tmp_path, "ann@a.example\nann@b.example", "--column", "1")
    assert [row[0] for row in first[1:]] == ["ann", "ann2"]
    again = invite(
        tmp_path, "Email,Group\nann@c.example,C\nann@b.example,B\nann@a.example,A", "--column", "1"
    )
    assert [row[0] for row in again[1:]] == ["ann3"]
    with accounts_of(tmp_path / "data") as accounts:
        groups = {person.account: person.columns["Group"] for person in accounts.people()}
    assert groups == {"ann": "A", "ann2": "B", "ann3": "C"}


def test_the_released_database_is_migrated_whole(tmp_path):
    data = shutil.copytree(RELEASED, tmp_path / "data")

    def contents():
        with closing(sqlite3.connect(data / FILE)) as db:
            queries = (
                "PRAGMA user_version",
                "SELECT name, secret, banned FROM accounts",
                "SELECT * FROM entries",
            )
            return [db.execute(query).fetchall() for query in queries]

    old, *before = contents()
    with accounts_of(data) as accounts:
        assert accounts.people() == []
    new, *after = contents()
    assert (old, new, after) == ([(1,)], [(VERSION,)], before)
    assert len(invite(tmp_path, CLASS)) == 3


def test_an_account_that_has_played_is_not_deleted_nor_any_beside_it(tmp_path):
    data = shutil.copytree(RELEASED, tmp_path / "data")
    invite(tmp_path, CLASS, "--column", "Email")
    with pytest.raises(UsageError, match="ann has played"):
        admin(data, "delete", "zoe", "Ann")
    admin(data, "delete", "ZOE")
    with accounts_of(data) as accounts:
        assert [person.account for person in accounts.people()] == ["lm"]
        assert {"ann", "zoe"} & set(accounts.accounts()) == {"ann"}


def test_a_running_server_takes_a_deletion_for_no_loss(tmp_path):
    with serving(tmp_path, config='auth = "invite"') as server:
        given = secrets(admin(server.data, "invite", "ann", "bob"))
        server.connect(f"HELLO bob secret={given['bob']}").until("WELCOME")
        with pytest.raises(UsageError, match="bob is connected"):
            admin(server.data, "delete", "bob")
        admin(server.data, "kick", "bob")
        admin(server.data, "delete", "ann", "bob")
        assert verdict(server, f"bob secret={given['bob']}") == "not-invited"
        assert not list(server.data.glob("*.damaged-*"))
