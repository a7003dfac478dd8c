"""The session under each of its drivers, against a scripted server."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import trio
import trustme

from arena.bots.client import blocking, session
from arena.bots.client.address import Address, tls_context
from arena.bots.client.remote import Remote
from arena.bots.client.session import Session, Signup
from arena.errors import ArenaError, UsageError

SIGN_IN = ["C: HELLO me tables=1", "S: WELCOME name=me"]
QUEUE = [*SIGN_IN, "C: PLAY", "S: QUEUED pool=duel"]


def blocking_driver(address, signup, heard):
    def answer(lines):
        heard.extend(text for text, _ in lines)
        return ()

    blocking.play_over_tcp(Session(signup, str(address)), address, answer)


def trio_driver(address, signup, heard):
    async def hear(lines):
        heard.extend(text for text, _ in lines)

    trio.run(Remote(address, signup).run, hear)


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    slept = []

    async def sleep(seconds):
        slept.append(seconds)

    monkeypatch.setattr(blocking, "sleep", slept.append)
    monkeypatch.setattr(trio, "sleep", sleep)
    return slept


@pytest.fixture(params=[blocking_driver, trio_driver])
def stay(request):
    return partial(stay_with, request.param)


def refusal(code):
    return ["C: HELLO me tables=1", f"S: BYE code={code} # no"]


def stay_with(driver, *dialogues, context=None, **signup):
    """The lines that a client passes on, from a server that has one dialogue a socket and then closes it."""

    def serve():
        with listener:
            for dialogue in dialogues:
                sock = listener.accept()[0]
                sock.settimeout(30)
                sock = context.wrap_socket(sock, server_side=True) if context else sock
                with sock, sock.makefile("r", encoding="utf-8") as received:
                    for line in dialogue:
                        if line.startswith("C: "):
                            assert received.readline() == f"{line[3:]}\n"
                        else:
                            sock.sendall(f"{line[3:]}\n".encode())

    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(30)
    address, heard = Address(*listener.getsockname(), tls_context() if context else None), []
    with ThreadPoolExecutor() as threads:
        server = threads.submit(serve)
        try:
            driver(address, Signup("me", **signup), heard)
            return heard
        finally:
            server.result()


def test_it_asks_for_what_was_requested_and_stops_at_done(stay):
    dialogue = ["C: HELLO me secret=s3 tables=4", "S: WELCOME", "C: PLAY duel matches=2 vs=a,b", "S: DONE"]
    assert stay(dialogue, secret="s3", tables=4, pool="duel", matches=2, vs=("a", "b")) == ["WELCOME", "DONE"]


def test_a_refused_keepalive_option_costs_no_connection(stay, monkeypatch):
    for name in ("TCP_KEEPINTVL", "TCP_KEEPCNT"):
        monkeypatch.setattr(socket, name, 9999, raising=False)
    assert stay([*QUEUE, "S: DONE"])[-1] == "DONE"


def test_after_a_break_it_asks_only_for_matches_neither_finished_nor_resumed(stay):
    first = [*SIGN_IN, "C: PLAY matches=5", "S: MATCH match=a", "S: OUT match=a place=2", "S: MATCH match=b"]
    second = [*SIGN_IN, "S: MATCH match=b resumed=yes", "C: PING", "S: PONG", "C: PLAY matches=3", "S: DONE"]
    assert stay(first, second, matches=5)[-1] == "DONE"


def test_a_resumed_last_match_is_finished_without_asking_for_more(stay):
    first = [*SIGN_IN, "C: PLAY matches=1", "S: MATCH match=a"]
    second = [*SIGN_IN, "S: MATCH match=a resumed=yes", "C: PING", "S: PONG", "C: STOP", "S: DONE"]
    assert stay(first, second, matches=1)[-1] == "DONE"


def test_a_break_after_the_last_match_needs_no_return(stay):
    assert stay([*SIGN_IN, "C: PLAY matches=1", "S: END match=a"], matches=1)[-1] == "END match=a"


def test_it_backs_off_while_the_server_is_away_and_starts_afresh_once_it_is_back(stay, delays, capsys):
    away = [refusal("shutdown"), refusal("server-full"), refusal("name-taken"), *[SIGN_IN[:1]] * 6]
    heard = stay([*QUEUE, "S: BYE code=shutdown"], *away, QUEUE, [*QUEUE, "S: DONE"])
    assert not [line for line in heard if line.startswith("BYE")]
    longest = [0.25, 0.5, 1, 2, 4, 5, 5, 5, 5, 5, 0.25]
    assert all(most / 2 <= delay <= most for delay, most in zip(delays, longest, strict=True))
    assert capsys.readouterr().err.count("trying again") == 4  # Once for each cause of each break.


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
def test_a_refusal_is_final(stay, dialogues, cause):
    with pytest.raises(ArenaError, match=cause):
        stay(*dialogues)


def test_it_waits_for_its_own_name_only_so_long(stay, monkeypatch):
    monkeypatch.setattr(session, "NAME_PATIENCE", 0)
    with pytest.raises(ArenaError, match="name-taken"):
        stay(QUEUE, refusal("name-taken"))


def test_tls_checks_the_certificate(stay, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with pytest.raises((ssl.SSLError, ConnectionError)) as refused:
        stay([], context=context)
    assert "unable to get local issuer certificate" in str(refused.value.__context__)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert stay([*QUEUE, "S: DONE"], context=context)[-1] == "DONE"


@pytest.mark.parametrize(
    "fields",
    [{"name": "two words"}, {"vs": ("",)}, {"matches": 0}, {"pool": "a\nQUIT"}, {"secret": "my secret"}],
)
def test_a_request_that_would_break_its_line_is_refused_without_showing_the_secret(fields):
    with pytest.raises(UsageError) as error:
        Signup(**{"name": "me"} | fields)
    assert "my secret" not in str(error.value) + repr(Signup("me", secret="x"))


def test_a_stop_holds_after_a_break():
    stay = Session(Signup("me"), "host:1")
    for expected in ("PLAY\n", "STOP\n"):
        stay.connect()
        list(stay.follow(["WELCOME name=me"]))
        assert stay.output() == f"HELLO me tables=1\n{expected}"
        stay.stop()
        stay.split(b"")
        assert stay.retry_after(0)


def test_a_match_with_rules_from_a_later_release_is_passed_on():
    line = "MATCH match=m seat=0 players=me,you game=novel"
    assert list(Session(Signup("me")).follow([line])) == [(line, None)]
