"""The reconnecting client, against a scripted server."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme

from arena.bots import tcp
from arena.bots.request import Request
from arena.errors import ArenaError, UsageError

SIGN_IN = ["C: HELLO me tables=1", "S: WELCOME name=me"]
QUEUE = [*SIGN_IN, "C: PLAY", "S: QUEUED pool=duel"]


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    slept = []
    monkeypatch.setattr(tcp, "sleep", slept.append)
    return slept


def refusal(code):
    return ["C: HELLO me tables=1", f"S: BYE code={code} # no"]


def stay(*dialogues, context=None, **request):
    """The lines that a client passes on, from a server that has one dialogue a socket and then closes it."""

    def serve():
        with listener:
            for dialogue in dialogues:
                sock = listener.accept()[0]
                sock.settimeout(30)
                sock = context.wrap_socket(sock, server_side=True) if context else sock
                with sock, sock.makefile("r", encoding="utf-8") as heard:
                    for line in dialogue:
                        if line.startswith("C: "):
                            assert heard.readline() == f"{line[3:]}\n"
                        else:
                            sock.sendall(f"{line[3:]}\n".encode())

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(30)
    connection = tcp.Connection(*listener.getsockname(), Request("me", **request), tls=bool(context))
    with ThreadPoolExecutor() as threads:
        server = threads.submit(serve)
        try:
            return [line for lines in connection.batches() for line in lines]
        finally:
            server.result()


def test_it_asks_for_what_was_requested_and_stops_at_done():
    dialogue = ["C: HELLO me secret=s3 tables=4", "S: WELCOME", "C: PLAY duel matches=2 vs=a,b", "S: DONE"]
    assert stay(dialogue, secret="s3", tables=4, pool="duel", matches=2, vs=("a", "b")) == ["WELCOME", "DONE"]


def test_after_a_break_it_asks_only_for_matches_neither_finished_nor_resumed():
    first = [*SIGN_IN, "C: PLAY matches=5", "S: MATCH match=a", "S: OUT match=a", "S: MATCH match=b"]
    second = [*SIGN_IN, "S: MATCH match=b resumed=yes", "C: PING", "S: PONG", "C: PLAY matches=3", "S: DONE"]
    assert stay(first, second, matches=5)[-1] == "DONE"


def test_a_resumed_last_match_is_finished_without_asking_for_more():
    first = [*SIGN_IN, "C: PLAY matches=1", "S: MATCH match=a"]
    second = [*SIGN_IN, "S: MATCH match=a resumed=yes", "C: PING", "S: PONG", "C: STOP", "S: DONE"]
    assert stay(first, second, matches=1)[-1] == "DONE"


def test_a_break_after_the_last_match_needs_no_return():
    assert stay([*SIGN_IN, "C: PLAY matches=1", "S: END match=a"], matches=1)[-1] == "END match=a"


def test_it_backs_off_while_the_server_is_away_and_starts_afresh_once_it_is_back(delays):
    away = [refusal("shutdown"), refusal("server-full"), refusal("name-taken"), *[SIGN_IN[:1]] * 6]
    heard = stay([*QUEUE, "S: BYE code=shutdown"], *away, QUEUE, [*QUEUE, "S: DONE"])
    assert not [line for line in heard if line.startswith("BYE")]
    longest = [0.25, 0.5, 1, 2, 4, 5, 5, 5, 5, 5, 0.25]
    assert all(most / 2 <= delay <= most for delay, most in zip(delays, longest, strict=True))


@pytest.mark.parametrize(
    ("dialogues", "cause"),
    [
        ([refusal("name-taken")], "name-taken: no"),
        ([refusal("bad-secret")], "bad-secret"),
        ([SIGN_IN[:1]], "cannot sign in at 127.0.0.1:.*closed"),
        ([QUEUE, refusal("bad-secret")], "bad-secret"),
        ([[*QUEUE, "S: BYE code=replaced"]], "replaced"),
        ([[*QUEUE, "S: BYE code=kicked"]], "kicked"),
        ([[*SIGN_IN, "C: PLAY", "S: ERROR code=unknown-pool # try duel"]], "unknown-pool: try duel"),
    ],
)
def test_a_refusal_is_final(dialogues, cause):
    with pytest.raises(ArenaError, match=cause):
        stay(*dialogues)


def test_it_waits_for_its_own_name_only_so_long(monkeypatch):
    monkeypatch.setattr(tcp, "NAME_PATIENCE", 0)
    with pytest.raises(ArenaError, match="name-taken"):
        stay(QUEUE, refusal("name-taken"))


def test_tls_checks_the_certificate(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with pytest.raises((ssl.SSLError, ConnectionError)) as refused:
        stay([], context=context)
    assert "certificate verify failed" in str(refused.value.__context__)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert stay([*QUEUE, "S: DONE"], context=context)[-1] == "DONE"


@pytest.mark.parametrize(
    "fields",
    [{"name": "two words"}, {"vs": ("",)}, {"matches": 0}, {"pool": "a\nQUIT"}, {"secret": "my secret"}],
)
def test_a_request_that_would_break_its_line_is_refused_without_showing_the_secret(fields):
    with pytest.raises(UsageError) as error:
        Request(**{"name": "me"} | fields)
    assert "my secret" not in str(error.value) + repr(Request("me", secret="x"))
