"""Targets for the site, with the server's part in uploads behind it, and for its data folder."""

import tempfile
from base64 import b64encode
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from pathlib import Path
from shutil import copytree
from types import SimpleNamespace
from unittest.mock import Mock, patch
from urllib.parse import unquote

import h11
import trio
import trio.testing

from arena.core.lobby.troubles import Troubles
from arena.core.standing import listed
from arena.errors import UsageError
from arena.ladder.accounts import hashing
from arena.ladder.accounts.sign_in import Authenticator
from arena.ladder.callers import Callers
from arena.ladder.config import parse_config
from arena.ladder.ladder import Ladder
from arena.ladder.requests import AsOwner, Caller, Join, SignIn
from arena.ladder.setup import Setup
from arena.ladder.store.backup import ServedConfig
from arena.ladder.store.store import Store
from arena.ladder.submissions.intake import Intake
from arena.ladder.submissions.judging import Verdict
from arena.ladder.submissions.owners import Owners
from arena.results.index.build import reindex
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.index.ranking import rank_logs
from arena.results.log.disk import temporary_folder
from arena.results.log.files import VOIDS
from arena.results.log.write import LogFolder
from arena.results.state.database import Loss
from arena.results.state.reading import read
from arena.runtime.channel import Handlers, open_channel, pack, unpack_reply
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.site.app import make_app
from arena.site.archive import Archive
from arena.site.site import Site
from tests.fuzz.files import ignore, saved
from tests.fuzz.wire import CUT, nothing_logged
from tests.support.logs import day_file, ladder_records, text_of

RECORDS = ladder_records(12)
MANIFEST, FINALS = "ladder.json", "finals.json"
SMALL_FILES = {
    VOIDS: b"""{"action":"void","entry":"bob@v1","time":"1970-01-01T00:00:00.000Z","reason":"late"}
{"action":"hide","account":"alice"}
{"action":"unvoid","match":"m"}
{"action":"close-season","season":{"name":"Spring","until":"1970-01-01T03:00:00.000Z","running":["m"],\
"submitted":["bob@v2"],"standings":[{"pool":"duel","name":"bob@v2","rating":1510.5,"low":1400,"high":1600,\
"matches":2,"wins":1,"group":1,"played":2,"runoff":1,"chance":0.5,"method":"runoff",\
"last_played":"1970-01-01T01:00:00.000Z","surprise":{"opponent":"Alice","matches":2,"score":1,"predicted":0.2}}]}}
""",
    MANIFEST: b"""{"v":1,"title":"Club","window":5,"idle_days":30000,"auth":"open","public_address":"a:1",
"practice":"duel","retired":["bob@v1"],"submitted":["bob@v2"],"hosted":["cy"],
"pools":{"duel":{"seats":2,"rated":true,"rules":{"start_dice":5,"weights":[1,1,1,1,1,1],"wild":"always"},
"move_ms":1000,"bank_ms":0,"final":false,"method":"runoff"},
"cup":{"seats":2,"rated":true,"rules":{},"move_ms":1,"bank_ms":null,"final":true}},
"closed":{"table":{"window":3,"method":"rating","final":false}}}""",
    FINALS: b"""{"cup":{"pool":"cup","knockout":true,"start":1767225600,"matches":1,"stage":"playing",
"round":2,"round_began":1767225602.15,"played":2,"drawn":true,"total":null,"shown":[3],
"entrants":[{"name":"ann","here":true},{"name":"bob","place":3},{"name":"cy"}],
"showing":{"match":"m","players":["ann","cy"],"tie":1,"forfeit":false,"begins":1767225603.2,"ends":1767225604.2},
"ties":[{"number":2,"round":1,"seeds":[1,null],"bye":true,"played":0,"score":null},
{"number":3,"round":1,"seeds":[2,3],"bye":false,"played":1,"score":{"wins":[0,1],"match":"n","forfeit":false}},
{"number":1,"round":2,"seeds":[1,3],"bye":false,"played":1,"score":null}]}}""",
}
PAGES = {
    VOIDS: ("/entries/bob@v2", "/seasons", "/seasons/1"),
    MANIFEST: ("/", "/pools/duel?by=account"),
}
"""Those that show the most of each file of an earlier format that a host may have edited."""


class Accepting:
    """In place of the sandbox: nothing that the fuzzer uploads is run."""

    async def judge(self, source, pool):
        return Verdict("", "built")


@cache
def _original():
    data = temporary_folder()
    day_file(data, 1).write_bytes(text_of(RECORDS))
    for name, text in SMALL_FILES.items():
        (data / name).write_bytes(text)
    reindex(data, ignore)
    return data


@contextmanager
def _data_folder():
    with tempfile.TemporaryDirectory() as folder:
        yield copytree(_original(), Path(folder, "data"))


def _app(data, server=None):
    archive = Archive(Index(data / INDEX), data, current=True)
    return make_app(Site(archive, None, Join("0.0.0.0", 4040, "open"), server, bool(server)))


async def _status(app, text):
    """`text` is a method and a path, headers, a blank line and a body. What is not HTTP reaches no app."""
    head, _, body = text.partition(b"\n\n")
    first, *lines = head.split(b"\n")
    method, _, address = first.partition(b" ")
    headers = [*(line.partition(b": ")[::2] for line in lines), (b"content-length", b"%d" % len(body))]
    try:
        request = h11.Request(method=method, target=address, headers=headers, http_version="1.0")
    except h11.LocalProtocolError:
        return 400
    path, _, query = request.target.partition(b"?")
    scope = {
        "type": "http",
        "asgi": {"spec_version": "2.4"},
        "scheme": "http",
        "client": ("127.0.0.1", 1),
        "method": method.decode().upper(),
        "path": unquote(path.decode()),
        "query_string": query,
        "headers": list(request.headers),
    }
    unread, sent = [{"type": "http.request", "body": body}], []

    async def receive():
        return unread.pop() if unread else await trio.sleep_forever()

    async def send(message):
        sent.append(message)

    await app(scope, receive, send)
    assert sent[0]["status"] < 500, (text, sent)
    return sent[0]["status"]


@cache
def _lasting_app():
    return _app(_original())


def pages(data):
    """One request of the public site. Returns its status."""
    return trio.run(_status, _lasting_app(), data)


@asynccontextmanager
async def _taking_uploads(data):
    """The app, and a session of ann's, whose secret is `s`."""
    config = parse_config(b"[submissions]\n[pools.duel]")
    setup = Setup(config, "open", None, Sandbox((data,)), [], [], ServedConfig())
    ours, theirs = trio.testing.memory_stream_pair()
    with Store(data, ignore) as store, LogFolder(data) as log, patch.object(hashing, "_COST", (2, 1, 1)):
        await store.save()
        store.run("DELETE FROM accounts")  # Those of the log are locked.
        ladder = Ladder(setup, store, log, Troubles())
        async with trio.open_nursery() as tasks:
            checker = Authenticator(ladder.accounts, "open", ladder.lobby)
            intake, running = (
                Intake(ladder, Accepting(), tasks),
                SimpleNamespace(ladder=ladder, dismiss=Mock()),
            )
            server = Callers(running, checker, Owners(ladder, intake, checker), Mock())
            await checker.prove_owner("ann", "s", "loopback")
            token = await server.answer(
                AsOwner(Caller("127.0.0.1", account="ann", secret="s"), pack(SignIn()))
            )
            async with open_channel(theirs, Handlers(server.answer)), open_channel(ours) as channel:
                yield _app(data, channel), unpack_reply(SignIn(), token)
            tasks.cancel_scope.cancel()


def owners(data):
    """Up to three requests about submitted bots, to which ann's cookie and secret are added."""

    async def visit(folder):
        async with _taking_uploads(folder) as (app, session):
            signed = b"\ncookie: arena_session=%s\nauthorization: Basic %s" % (
                session.encode(),
                b64encode(b"ann:s"),
            )
            parts = (request.partition(b"\n\n") for request in data.split(CUT)[:3])
            return [await _status(app, head + signed + b"\n\n" + body) for head, _, body in parts]

    with _data_folder() as folder, nothing_logged():
        return trio.run(visit, folder)


def folder(data):
    """The first line names one of the data folder's small files. Returns the statuses of its pages."""
    first, _, text = data.partition(b"\n")

    async def visit(app):
        return [await _status(app, b"GET " + page.encode()) for page in PAGES[name]]

    if (name := first.decode(errors="replace")) not in PAGES or not _is_taken(name, text):
        return []
    with _data_folder() as data:
        (data / name).write_bytes(text)
        with suppress(UsageError):
            listed(rank_logs([data], ignore, season="1" if name == VOIDS else None), "account")
        return trio.run(visit, _app(data))


def _is_taken(name, text):
    """Whether its reader finds nothing wrong. Pages are slow, so they are spent on no other."""
    with saved(text, name) as path:
        return not read(path.parent).fact(Loss).notices


_FORM = b"\ncontent-type: application/x-www-form-urlencoded\nhost: a\norigin: http://a\n\n"
_UPLOAD = b"""POST /my/upload\ncontent-type: multipart/form-data; boundary=b; charset=utf-8\n
--b\r\nContent-Disposition: form-data; name="pool"\r\n\r\nduel\r
--b\r\nContent-Disposition: form-data; name="bot"; filename="bot.py"\r\n\r\nprint()\r\n--b--\r\n"""

SEEDS = {
    pages: [
        b"GET /pools/duel?q=bob&page=1&limit=5&by=entry",
        b"GET /entries/bob@v2?pool=duel&page=1&limit=5",
        b"GET /entries/bob@v2/analysis?pool=duel",
        b"GET /api/entries/-?name=bob@v2",
        b"GET /accounts/bob\naccept-encoding: gzip",
        b"GET /seasons/1?pool=duel&by=account&page=1&limit=5",
        b"GET /matches?pool=duel&entry=bob@v2&opponent=house-odds&outcome=won&faults=no&counted=yes&before=9",
        b"GET /api/matches/%s/replay" % RECORDS[1].match.encode(),
        b"GET /finals/cup/projector",
        b"GET /api/log?player=bob@v2&last=2",
        b"GET /logs/2026-01-01-001.jsonl\nrange: bytes=0-9",
        b"GET /start/bot.py\nhost: arena.example:80",
        b"GET /static/base.css\nif-none-match: a\nif-modified-since: 1\nrange: bytes=1-2",
    ],
    owners: [
        b"PUT /api/my/uploads/bot.py?pool=duel\n\nprint()\x01PUT /api/my/current/1\x01GET /api/my/logs/ann@1",
        _UPLOAD + b"\x01GET /my\x01GET /my/logs/1",
        b"PUT /api/my/uploads/a.zip\n\nPK\x01POST /my/use"
        + _FORM
        + b"version=1&pool=duel\x01POST /my/withdraw",
        b"POST /my/sign-up"
        + _FORM
        + b"account=bob&secret=0123456789\x01GET /api/my\nauthorization: Basic Y3k6cw==",
    ],
    folder: [name.encode() + b"\n" + SMALL_FILES[name] for name in PAGES],
}
