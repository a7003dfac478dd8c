import json
import os
import re

import pytest
from click.testing import CliRunner

from arena.cli.admin import command
from arena.errors import ArenaError
from arena.ladder.admin import actions
from arena.ladder.admin.admin import changes, reports
from arena.ladder.store.store import Store
from arena.runtime.channel import Packed, Request
from tests.ladder.test_service import QUICK, duel, finish
from tests.support.serving import eventually, serving
from tests.support.tools import arena


def admin(data, *args):
    """Its output; its errors are raised."""
    result = CliRunner().invoke(command, [*map(str, args), "--data", str(data)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def secrets(output):
    return dict(line.split(",") for line in output.splitlines()[1:])


def verdict(server, hello):
    line = server.connect(f"HELLO {hello}").until("WELCOME", "BYE")
    return line.keys.get("code", "welcome")


def test_invitations_work_before_the_first_start_and_while_it_runs(tmp_path):
    (tmp_path / "class.txt").write_text("ann\nbob\n")
    given = secrets(admin(tmp_path / "data", "invite", "--file", tmp_path / "class.txt"))
    with serving(tmp_path, config='auth = "invite"') as server:
        assert verdict(server, "cy secret=x") == "not-invited"
        more = secrets(admin(server.data, "invite", "cy", "ANN"))
        assert list(more) == ["cy"]
        assert {verdict(server, f"{name} secret={secret}") for name, secret in (given | more).items()} == {
            "welcome"
        }
        new = secrets(admin(server.data, "reset", "ann"))["ann"]
        assert server.wires[1].until("BYE").keys["code"] == "kicked"
        assert verdict(server, f"ann secret={given['ann']}") == "bad-secret"
        assert verdict(server, f"ann secret={new}") == "welcome"


def test_an_invitation_evicts_whoever_had_the_name_without_a_secret(tmp_path):
    with serving(tmp_path) as server:
        assert verdict(server, "ann") == "welcome"
        secret = secrets(admin(server.data, "invite", "ann"))["ann"]
        assert verdict(server, f"ann secret={secret}") == "welcome"


@pytest.mark.slow
def test_nothing_changes_while_the_folders_holder_does_not_answer(tmp_path):
    admin(tmp_path, "invite", "ann")
    with Store(tmp_path, print), pytest.raises(ArenaError, match="does not answer"):
        admin(tmp_path, "reset", "ann")
    assert "reset" not in admin(tmp_path, "history")


def test_the_history_has_each_action_that_was_carried_out_and_no_secret(tmp_path):
    secret = secrets(admin(tmp_path, "invite", "ann"))["ann"]
    admin(tmp_path, "void", "Ann", "--reason", "copied\x1b[2J")
    admin(tmp_path, "ban", "ann")
    with pytest.raises(ArenaError):
        admin(tmp_path, "unhide", "ann")
    rows = json.loads(admin(tmp_path, "history", "--json"))
    assert [(row["action"], row.get("account"), row["by"]) for row in rows] == [
        ("invite", None, "host"),
        ("void", "ann", "host"),
        ("ban", "ann", "host"),
    ]
    assert admin(tmp_path, "history").splitlines()[1] == f"{rows[1]['time']}  host  void ann (copied\\x1b[2J)"
    assert secret not in str(rows)


def test_every_listed_action_has_its_code():
    listed = {
        name for name, kind in vars(actions).items() if isinstance(kind, type) and issubclass(kind, Request)
    }
    unknown = [name for name in listed if not any(Packed(name, b"") in each for each in (changes, reports))]
    assert sorted(unknown) == ["Perform", "Request"]


def test_inviting_into_a_mistyped_folder_says_that_it_is_new(tmp_path):
    result = CliRunner().invoke(command, ["invite", "ann", "--data", str(tmp_path / "dtaa")])
    assert "made a new data folder" in result.stderr


def test_kick_ban_retire_void_and_backup_on_a_running_server(tmp_path):
    with serving(tmp_path, config=QUICK) as server:
        data, looker = server.data, server.connect()

        def ladder_is(*names):
            eventually(lambda: {row["name"] for row in looker.ask("RANK")} == set(names))

        duel(server, "alice secret=s", "bob")
        assert set(json.loads(admin(data, "status", "--json"))["online"]) == {"alice", "bob"}
        admin(data, "kick", "alice")
        assert server.wires[2].until("END").keys["reason"] == "forfeit"
        assert server.wires[1].until("BYE").keys["code"] == "kicked"

        admin(data, "ban", "BOB")
        assert server.wires[2].until("BYE").keys["code"] == verdict(server, "bob@v2") == "banned"
        admin(data, "unban", "bob")
        finish(*duel(server, "bob", "cy"))
        ladder_is("alice", "bob", "cy")

        admin(data, "retire", "cy")
        ladder_is("alice", "bob")
        assert (verdict(server, "cy"), verdict(server, "cy@v2")) == ("retired", "welcome")
        admin(data, "unretire", "cy")

        admin(data, "void", "alice", "--reason", "collusion")
        ladder_is("bob", "cy")
        assert {row["name"] for row in json.loads(arena("rank", data, "--json").stdout)} == {"bob", "cy"}
        admin(data, "backup", tmp_path / "copy" / "data")
        admin(data, "unvoid", "alice")
        admin(data, "reindex")
        ladder_is("alice", "bob", "cy")

    assert json.loads(admin(data, "status", "--json"))["state"] == "stopped"
    with serving(tmp_path / "copy", config=QUICK) as restored:
        assert restored.records() == server.records()
        assert verdict(restored, "alice") == "bad-secret"
        assert json.loads(admin(restored.data, "status", "--json"))["voided"] == ["alice"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["reset", "alise"], "did you mean alice?"),
        (["void", "alise"], "did you mean alice?"),
        (["ban", "alice@v2"], "acts on a whole account"),
        (["unvoid", "alice"], "are not void"),
        (["retire", "nobody"], "there is no entry"),
        (["kick", "alice"], "no server is running"),
        (["invite", "x", "X"], "comes twice"),
        (["invite", "house-me"], "cannot be an account"),
        (["backup", "/"], "new or empty folder"),
    ],
)
def test_a_mistake_is_named(tmp_path, args, cause):
    admin(tmp_path, "invite", "alice")
    with pytest.raises(ArenaError, match=re.escape(cause)):
        admin(tmp_path, *args)


def test_only_the_folders_owner_may(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    with pytest.raises(ArenaError, match="only the owner"):
        admin(tmp_path, "invite", "mallory")
    assert not list(tmp_path.iterdir())
