"""A ladder's address as a LOG, and an account's name in the API."""

import gzip
import socket
import threading
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from arena.cli import arena as command
from arena.errors import ArenaError
from tests.site.samples import ALL, LADDER
from tests.site.visiting import get
from tests.support.logs import text_of

BOBS = [record for record in LADDER if {"bob@v1", "bob@v2"} & set(record.players)]


def run(*args):
    return CliRunner().invoke(command, [*map(str, args)], catch_exceptions=False).stdout


def ids(answer):
    return [row["match"] for row in answer.json["matches"]][::-1]


@contextmanager
def answering(text):
    """The address of a server that says this once, whatever it is asked."""

    def answer():
        with listener.accept()[0] as peer:
            peer.recv(1 << 16)
            peer.sendall(text)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=answer, daemon=True)).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        thread.join()


@pytest.mark.parametrize(
    ("query", "records"),
    [
        ("", ALL),
        ("player=BOB", BOBS),
        ("player=bob&last=3", BOBS[-3:]),
        ("player=bob@v2", [record for record in LADDER if "bob@v2" in record.players]),
        ("player=alice&opponent=BOB", [record for record in BOBS if "Alice" in record.players]),
        ("player=bob@v2&opponent=bob@v2", []),
        ("match=m0000000001", LADDER[10:20]),
        ("match=m0000000001&player=bob", [record for record in LADDER[10:20] if record in BOBS]),
        ("last=1000", ALL),
        ("match=none", []),
    ],
)
def test_one_request_gets_the_matches_as_they_were_logged(site, query, records):
    assert gzip.decompress(get(site, f"/api/log?{query}").body) == text_of(records)


@pytest.mark.parametrize(
    "args",
    [
        ("replay", "--player", "bob", "--lost", "--list"),
        ("replay", "--player", "bob", "--lost"),
        ("replay", "--player", "alice"),
        ("replay", "perud"),
        ("rank", "--json"),
    ],
)
def test_an_address_reads_as_the_data_folder_does(site, data, args):
    name, *rest = args
    assert run(name, site, *rest) == run(name, data, *rest) != ""


def test_an_address_needs_no_scheme(site):
    assert "Match perudo" in run("replay", site.removeprefix("http://"), "perudo")


def test_an_unknown_player_is_named(site):
    with pytest.raises(ArenaError, match="nobody has not finished a match here"):
        run("replay", site, "--player", "nobody")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"ARENA protocol=1\n", "not that for bots"),
        (b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n<p>", "does not answer as an arena's site"),
        (
            b"HTTP/1.1 200 OK\r\ncontent-type: application/gzip\r\n"
            b"transfer-encoding: chunked\r\n\r\n1\r\na\r\n",
            "its answer broke off",
        ),
    ],
)
def test_what_is_no_whole_log_is_not_read_as_one(answer, words):
    with answering(answer) as address, pytest.raises(ArenaError, match=words):
        run("verify", address)


def test_an_accounts_name_finds_its_entries(site):
    assert ids(get(site, "/api/matches?entry=Bob&limit=200")) == [record.match for record in BOBS]
    shared = [record.match for record in BOBS if "Alice" in record.players]
    assert ids(get(site, "/api/matches?entry=alice&opponent=bob&limit=200")) == shared
    assert ids(get(site, "/api/matches?entry=bob&opponent=alice&limit=200")) == shared
    assert ids(get(site, "/api/matches?entry=bo")) == []
    entry = get(site, "/api/entries/bob").json
    assert entry["name"] in BOBS[-1].players
    assert sorted(entry["versions"]) == ["bob@v1", "bob@v2"]
    assert get(site, "/api/entries/bob@v3").status == 404
