"""Every route in the app's own list, as a stranger, a rival, a member who has left, and staff."""

import re
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock
from urllib.parse import urlencode

import pytest
from starlette.routing import Route

from arena.core.lobby.troubles import Troubles
from arena.errors import Denied
from arena.ladder.admin import actions, control, results
from arena.ladder.admin.staff import Staff
from arena.ladder.requests import Act
from arena.ladder.submissions.private_logs import PrivateLogs
from arena.results.state.reading import read
from arena.runtime.channel import pack
from tests.site.test_gate import resign, routes, visit
from tests.site.visiting import get
from tests.support.browsers import signed_in
from tests.support.serving import eventually
from tests.support.submitted import hand_in, shell_bot
from tests.support.uploads import Student, invite, taking_uploads

CLASS = """Name,Email,Group
Ann Private,ann@private.example,otters
Bob Gone,bob@gone.example,otters
Cy Rival,cy@rival.example,owls
Dee Private,dee@private.example,voles
"""
PRIVATE = ("Ann Private", "Dee Private", "private.example", "private-code", "private-log", "private-reason")
FIELDS = {
    **dict.fromkeys(["account", "name", "team"], "otters"),
    **dict.fromkeys(["version", "entry"], "otters@1"),
    "person": "ann@private.example",
    "when": "3d",
    "text": "x",
    "list": "zed",
    "number": "1",
    "loss": "log",
}
ADDRESSES = count()


@pytest.fixture(scope="module", params=["all", "standings"])
def course(request, tmp_path_factory):
    """The otters have code, logs and a match. Bob was one of them, and signed in as one."""
    config = "deadline = 2099-01-01T00:00:00Z\n[pools.duel]\npace = 0\n[pools.uploads]"
    folder, top = tmp_path_factory.mktemp("access"), f'public = "{request.param}"'
    with taking_uploads(folder, submissions=config, top=top) as served:
        (tess,) = invite(served, "tess", "--staff")
        staff = signed_in(tess)
        table = staff.open("/admin/class").send("/invite", list=CLASS, team="Group").confirm().table
        ann, bob, cy, dee = (Student(served.web, row["name"], row["secret"]) for row in table)
        people = {"has left": bob, "a rival": cy, "staff": tess}
        headers = {"a stranger": {}} | {who: credentials(one) for who, one in people.items()}
        version = hand_in(served.data, "otters", shell_bot() + "# private-code", pool="uploads")
        PrivateLogs(served.data, Troubles()).append(version, "stderr", "private-log")
        wires = (served.connect(f"HELLO {one.name}@live secret={one.secret}") for one in (ann, dee))
        match = resign(*wires, "duel")
        for action in (
            actions.Move("bob@gone.example"),
            actions.Void("otters@1", reason="private-reason"),
            actions.Announce("Hello"),
        ):
            control.perform(served.data, action, print)
        eventually(lambda: len(get(served.web, "/api/pools/duel").json["standings"]) == 2)
        yield SimpleNamespace(served=served, headers=headers, match=match, public=request.param)


def credentials(student):
    basic = b64encode(f"{student.name}:{student.secret}".encode()).decode()
    session = signed_in(student).client.cookies["arena_session"]
    return {"cookie": f"arena_session={session}", "authorization": f"Basic {basic}"}


def from_afar(headers):
    """Each request has an address of its own, so that wrong secrets are not slowed."""
    return {"x-forwarded-for": f"2001:db8:{next(ADDRESSES):x}::1", "x-forwarded-proto": "https", **headers}


def paths(method, subjects):
    taking = (route for route in routes() if isinstance(route, Route) and method in route.methods)
    return sorted({re.sub("{.*?}", subject, route.path) for route, subject in product(taking, subjects)})


def stored(served, *, but):
    """All that people can change, but for sessions and what one account does with its own bots."""
    db = read(served.data)
    facts = db.run("SELECT * FROM facts WHERE name IN ('announcements', 'marking')")
    own = [
        db.run(f"SELECT * FROM {each} WHERE account != ?", but) for each in ("uploads", "choices", "queue")
    ]
    return (
        facts,
        own,
        [db.run(f"SELECT * FROM {each}") for each in ("accounts", "people", "extensions", "history")],
    )


def send(served, method, path, headers):
    headers = from_afar({"content-type": "application/x-www-form-urlencoded", **headers})
    return get(served.web, path, method=method, headers=headers, body=urlencode(FIELDS))


@pytest.mark.slow
@pytest.mark.parametrize("who", ["a stranger", "a rival", "has left", "staff"])
def test_what_is_private_is_shown_to_staff_alone(course, who):
    served, match = course.served, course.match
    logs = [path.name for path in served.data.glob("matches/*")]
    wanted = paths("GET", ["otters", "otters@1", "otters@live", "duel", match, *logs])

    def look(path):
        return visit(served.web, path, from_afar(course.headers[who]))

    with ThreadPoolExecutor(4) as threads:
        answers = dict(zip(wanted, threads.map(look, wanted), strict=True))
    assert not [path for path, (status, _) in answers.items() if status >= 500]
    shown = {word for word, (_, text) in product(PRIVATE, answers.values()) if word in text}
    assert shown == (set(PRIVATE) if who == "staff" else set())
    is_match_shown = any(match in text for path, (_, text) in answers.items() if match not in path)
    assert is_match_shown == (course.public == "all" or who == "staff")
    if who != "staff":
        assert {status for path, (status, _) in answers.items() if path.startswith("/admin")} == {401}


@pytest.mark.slow
def test_forms_from_another_origin_are_refused(course):
    before = stored(course.served, but="")
    for path, foreign in product(
        paths("POST", ["otters"]), ({"origin": "https://else.example"}, {"sec-fetch-site": "same-site"})
    ):
        status = send(course.served, "POST", path, course.headers["staff"] | foreign).status
        assert status == (404 if path == "/my/sign-up" else 403), path
    assert stored(course.served, but="") == before


@pytest.mark.slow
@pytest.mark.parametrize("who", ["a stranger", "a rival", "has left"])
def test_nobody_but_staff_changes_what_is_not_their_own(course, who):
    before = stored(course.served, but="owls")
    for method in ("POST", "PUT", "DELETE"):
        for path in paths(method, ["otters@1", "1"]):
            if path != "/my/sign-out":
                answer = send(course.served, method, path, course.headers[who])
                assert answer.status == 401 if path.startswith("/admin") else answer.status < 500, path
                assert not [word for word in PRIVATE if word in answer.text], path
    assert stored(course.served, but="owls") == before


@pytest.mark.parametrize(
    "action",
    [
        actions.Backup(Path("copy")),
        actions.Export(Path("bots")),
        actions.Marks(log=Path("some.jsonl")),
        results._LookUp("ann", ["account"]),
        actions.Perform(pack(actions.Reindex()), "another"),
    ],
)
async def test_the_server_refuses_staff_a_path_and_all_but_the_hosts_actions(action):
    staff = Staff(Mock(), None, perform := AsyncMock(return_value=None))
    with pytest.raises(Denied):
        await staff.answer("tess", pack(Act(pack(action))))
    await staff.answer("tess", pack(Act(allowed := pack(actions.Marks()))))
    perform.assert_awaited_once_with(actions.Perform(allowed, "tess"))
