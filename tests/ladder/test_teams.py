"""People and their accounts: pseudonyms, teams, moves and lost secrets."""

import csv
import re
import shutil
from itertools import islice
from pathlib import Path

import pytest

from arena.errors import UsageError
from arena.ladder.accounts.hashing import secret_matches
from arena.ladder.accounts.people import pseudonyms
from tests.ladder.test_admin import admin, verdict
from tests.support.serving import serving
from tests.support.state import accounts_of

CLASS = """\
Username,Full name,Email,Student number,Team
alee,"Lee, Ann",a.lee@example.edu,4711,Red Dice
bray,"Ray, Bob",b.ray@example.edu,4712,Red Dice
cito,"Ito, Cy",c.ito@example.edu,4713,blue
"""


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def invite(folder, *args, text=CLASS):
    (folder / "class.csv").write_text(text, encoding="utf-8")
    return rows(admin(folder / "data", "invite", "--file", folder / "class.csv", *args))


def whose(folder, account, secret):
    """The members for whom this secret opens the account."""
    with accounts_of(folder / "data") as accounts:
        return [
            member for member, hashed in accounts.secrets(account).items() if secret_matches(secret, hashed)
        ]


def placed(folder):
    with accounts_of(folder / "data") as accounts:
        return {person.listed_as: person.account for person in accounts.people()}


def test_a_class_gets_pseudonyms_which_it_keeps_in_another_systems_list(tmp_path):
    names = [row["name"] for row in invite(tmp_path)]
    assert len({name for name in names if re.fullmatch("[a-z]+-[a-z]+", name)}) == 3
    [newcomer] = invite(
        tmp_path, text="Email,Mark\nC.Ito@example.edu,1\nd.fox@example.edu,2\na.lee@example.edu,3"
    )
    assert list(placed(tmp_path).values()) == [*names, newcomer["name"]]
    assert [row["Mark"] for row in rows(admin(tmp_path / "data", "people"))] == ["3", "", "1", "2"]


def test_pseudonyms_never_run_out_or_repeat():
    drawn = list(islice(pseudonyms({"amber-otter"}), 10_000))
    assert len({*drawn, "amber-otter"}) == 10_001


def test_an_id_that_many_share_joins_nobody(tmp_path):
    invite(tmp_path, text="Login,Student number\nalee,none\nbray,none\n")
    assert len(invite(tmp_path, text="Login,Student number\ncito,none\n")) == 1


def test_an_earlier_releases_accounts_stay_as_they_are_when_its_list_is_given_again(tmp_path):
    release = Path(__file__).parents[1] / "releases"
    shutil.copytree(release / "v1/data", tmp_path / "data")
    [newcomer] = invite(tmp_path, text="Username\nann\nnewcomer\n")
    assert placed(tmp_path) == {"ann": "ann", "newcomer": newcomer["name"]}
    assert whose(tmp_path, "ann", "open-sesame") == ["ann"]
    shutil.rmtree(tmp_path / "data")
    shutil.copytree(release / "v2/contest", tmp_path / "data")
    assert len(invite(tmp_path, text="Username,Group\nann,A\nnewcomer,B\n")) == 1
    assert placed(tmp_path)["ann"] == "ann"


def test_each_member_has_a_secret_of_their_own_for_the_teams_account(tmp_path):
    invited = invite(tmp_path, "--team", "Team")
    assert [row["name"] for row in invited] == ["red.dice", "red.dice", "blue"]
    for row in invited:
        assert whose(tmp_path, row["name"], row["secret"]) == [row["Username"]]
    assert not whose(tmp_path, "blue", invited[0]["secret"])


def test_two_teams_are_never_merged_by_their_spelling(tmp_path):
    with pytest.raises(UsageError, match=r"the teams C\+\+ and C# would both be c,"):
        invite(tmp_path, "--team", "Team", text="Login,Team\nalee,C++\nbray,C#\n")
    assert not placed(tmp_path)


@pytest.mark.parametrize("who", ["bray", "B.Ray@example.edu", "4712", "Bob Ray", "Ray, Bob"])
def test_a_lost_secret_is_reset_for_that_person_alone(tmp_path, who):
    ann, bob, _ = invite(tmp_path, "--team", "Team")
    [new] = rows(admin(tmp_path / "data", "reset", who))
    secrets = ann["secret"], bob["secret"], new["secret"]
    assert [whose(tmp_path, new["name"], secret) for secret in secrets] == [["alee"], [], ["bray"]]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("reset red.dice", "each member of red.dice has their own secret; name one: alee, bray"),
        ("move red.dice blue", "say who is meant by red.dice: alee, bray"),
        ("move alle blue", "no class list has alle; did you mean alee"),
        ("move cito Blue", "cito is in Blue already"),
        ("move cito house-odds", "cannot be an account"),
        ("ban alee", "alee is a person, and this acts on a whole account: red.dice"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, words, cause):
    invite(tmp_path, "--team", "Team")
    with pytest.raises(UsageError, match=cause):
        admin(tmp_path / "data", *words.split())


def test_a_list_moves_only_those_whose_team_it_has_changed(tmp_path):
    secret = invite(tmp_path)[0]["secret"]
    assert [row["secret"] for row in invite(tmp_path, "--team", "Team")] == ["", "", ""]
    assert whose(tmp_path, "red.dice", secret) == ["alee"]
    admin(tmp_path / "data", "move", "alee", "blue")
    [moved] = invite(tmp_path, "--team", "Team", text=CLASS.replace("4712,Red Dice", "4712,green"))
    assert (moved["Username"], placed(tmp_path)) == (
        "bray",
        {"alee": "blue", "bray": "green", "cito": "blue"},
    )
    admin(tmp_path / "data", "move", "alee")
    assert whose(tmp_path, alone := placed(tmp_path)["alee"], secret) == ["alee"]
    assert alone not in ("blue", "alee")


def test_a_move_disconnects_that_member_and_no_other(tmp_path):
    ann, bob, _ = (row["secret"] for row in invite(tmp_path, "--team", "Team"))
    with serving(tmp_path) as server:
        assert (
            verdict(server, f"red.dice@a secret={ann}")
            == verdict(server, f"red.dice@b secret={bob}")
            == "welcome"
        )
        admin(server.data, "move", "alee", "blue")
        assert server.wires[0].until("BYE").keys["code"] == "kicked"
        assert [row["name"] for row in server.wires[1].ask("WHO") if "name" in row] == ["red.dice@b"]
        assert verdict(server, f"red.dice secret={ann}") == "bad-secret"
        assert verdict(server, f"blue secret={ann}") == "welcome"
        admin(server.data, "move", "bray", "blue")
        assert verdict(server, "red.dice secret=a-stranger") == verdict(server, "red.dice") == "bad-secret"
