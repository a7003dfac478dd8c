"""A class under the defaults: what the public gets of its list, and what `forget` leaves of it."""

import gzip
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.core.lobby.listings import LISTINGS
from arena.errors import UsageError
from arena.results.state.database import FILE
from tests.ladder.test_admin import admin, verdict
from tests.ladder.test_teams import invite, rows
from tests.site.test_gate import routes, visit
from tests.site.visiting import get
from tests.support.serving import eventually
from tests.support.submitted import hand_in, shell_bot
from tests.support.uploads import Student, taking_uploads

TEAMS = ["red", "red", "blue", "", "blue"]
CLASS = "Username,First name,Last name,Email,Student number,Section,Team\n" + "".join(
    f"zqlogin{n},Zqgiven{n},Zqfämily{n},zqmail{n}@example.edu,zq{n}00700,Zqsection,{team}\n"
    for n, team in enumerate(TEAMS)
)
PRIVATE = re.compile(rb"zq(login|given|f..mily|f.u00e4mily|mail|.00700|section|code)\d?", re.IGNORECASE)
"""Any cell but a team's, and the mark of the students' code."""
BOT = shell_bot(on_turn="echo zqcode says $rest >&2; sleep 0.05;")


def traces(data):
    """What is private in any file's name or bytes."""
    found = {}
    for path in data.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        content = gzip.decompress(content) if path.suffix == ".gz" else content
        for match in PRIVATE.finditer(path.name.encode() + content):
            found.setdefault(match[0].decode().lower(), set()).add(str(path.relative_to(data)))
    return found


def public_bytes(server, accounts):
    """Every route of the app's own list for every subject, and every listing of the protocol."""
    logs = [log["name"] for log in get(server.web, "/api/logs").json]
    subjects = ["duel", "1", server.records()[0].match, *logs, *accounts, *(f"{name}@1" for name in accounts)]
    paths = {re.sub("{.*?}", subject, route.path) for route in routes() for subject in subjects}
    with ThreadPoolExecutor(8) as threads:
        texts = [text for _, text in threads.map(lambda path: visit(server.web, path), paths)]
    wire = server.connect()
    for command in (*LISTINGS, "RANK duel", "WATCH duel"):
        wire.send(command)
    wire.until("END")
    return "\n".join([*texts, *map(repr, wire.heard)]).encode()


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_no_cell_is_ever_public_and_none_is_left_after_forget(tmp_path):
    invited = invite(tmp_path, "--team", "Team", text=CLASS)
    accounts = list(dict.fromkeys(row["name"] for row in invited))
    with taking_uploads(tmp_path, submissions='[pools.duel]\nrules = "classic,start_dice=1"') as server:
        students = [Student(server.web, row["name"], row["secret"]) for row in invited]
        for number, student in enumerate(students[1:4], 1):
            assert student.upload(BOT, f"zqlogin{number}.sh").json["by"] == f"zqlogin{number}"
        assert students[0].upload("echo zqcode; exit 1", "zqgiven0.sh").status == 422
        assert students[0].ask().json["uploads"][1]["by"] == "zqlogin1"
        server.connect(f"HELLO red@live secret={students[0].secret}\nPLAY duel matches=1").play_until("DONE")
        eventually(lambda: get(server.web, "/api/pools/duel").json["entries"] == 4)
        admin(server.data, "move", "zqlogin1", "blue")
        admin(server.data, "reset", "zqmail4@example.edu")
        admin(server.data, "void", server.records()[0].match, "--reason", "Zqgiven2 appealed")
        admin(server.data, "close-season")
        assert students[1].ask().status == 401

        public = public_bytes(server, accounts)
        assert not PRIVATE.findall(public)
        assert all(f"{name}@1".encode() in public for name in accounts)
        marks = rows(admin(server.data, "marks", "--season", "1").removeprefix("\ufeff"))
        assert [row["account"] for row in marks] == ["red", "blue", "blue", accounts[2], "blue"]
        assert marks[1]["rating"] == marks[2]["rating"] != ""

        shutil.copy(server.data / FILE, server.data / f"{FILE}.damaged-1")
        assert len({folder.partition("/")[0] for folder in traces(server.data)["zqcode"]}) == 3
        admin(server.data, "forget", "--all")  # While their bots are playing.
        eventually(lambda: not json.loads(admin(server.data, "status", "--json"))["online"])
        assert traces(server.data) == {}
        assert get(server.web, "/healthz").status == 200
        assert [student.ask().status for student in students] == [401] * 5
        assert verdict(server, "red secret=a-newcomer") == "bad-secret"
        season = get(server.web, "/seasons/1").text
        assert len(set(re.findall(r"hidden~\d@1", season))) == 3
        assert accounts[2] not in season
    assert traces(server.data) == {}


def test_forgetting_one_account_leaves_the_others_whole_and_its_member_nowhere(tmp_path):
    data = tmp_path / "data"
    invite(tmp_path, "--team", "Team", text=CLASS.replace("blue", "red-2"))
    hand_in(data, "red", "zqcode1")
    hand_in(data, "red-2", "zqcode2")
    admin(data, "move", "zqlogin2", "red")
    for _ in range(2):
        admin(data, "forget", "red")
    left = traces(data)
    assert {name[-1] for name in left if name.startswith(("zqlogin", "zqgiven"))} == {"3", "4"}
    assert [name for name in left if "code" in name] == ["zqcode2"]
    status = json.loads(admin(data, "status", "--json"))
    assert (status["hidden"], status["troubles"]) == ({"red": "hidden~1"}, [])
    assert [row["entry"] for row in json.loads(admin(data, "submissions", "--json"))] == ["red-2@1"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "or --all"),
        ("red --all", "or --all"),
        ("red bleu", "no account bleu"),
        ("zqlogin0", "is a person"),
    ],
)
def test_nothing_is_forgotten_by_mistake(tmp_path, words, cause):
    invite(tmp_path, "--team", "Team", text=CLASS)
    with pytest.raises(UsageError, match=cause):
        admin(tmp_path / "data", "forget", *words.split())
    assert len(rows(admin(tmp_path / "data", "people"))) == 5
