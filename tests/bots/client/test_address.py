import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import trio
import trustme

from arena.bots.client.address import parse_address
from arena.bots.client.remote import look_up
from arena.core.protocol.requests import Command
from arena.errors import ArenaError, UsageError
from tests.support.tools import need_program


@pytest.mark.parametrize(
    ("text", "tls", "address"),
    [("host", False, "host:7654"), ("host", True, "host:7656"), ("[::1]:80", False, "[::1]:80")],
)
def test_an_address_may_leave_out_its_port(text, tls, address):
    assert str(parse_address(text, tls=tls)) == address


@pytest.mark.parametrize(
    ("text", "site", "port"),
    [
        ("http://host:7655", "http://host:7655", 7655),
        ("HTTPS://Example.edu:443/Arena/", "https://example.edu/Arena", 443),
        ("wss://example.edu/arena/ws", "https://example.edu/arena", 443),
        ("ws://[::1]:7655/ws", "http://[::1]:7655", 7655),
    ],
)
def test_a_sites_address_leads_to_its_websocket(text, site, port):
    address = parse_address(text)
    assert (address.site, address.port, bool(address.tls)) == (site, port, site.startswith("https"))


@pytest.mark.parametrize("text", ["ftp://host", "https://", "https://ann:secret@host", "https://host/a?b"])
def test_any_other_url_is_no_address(text):
    with pytest.raises(UsageError, match="write HOST:PORT"):
        parse_address(text)


def test_a_request_for_tls_is_never_ignored():
    with pytest.raises(UsageError, match="write https://"):
        parse_address("http://host", tls=True)


def refusal_of(certificate, **trust):
    """What a client with the strict checks of Python 3.13 says of a server that has this certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        listener.settimeout(30)
        threads.submit(lambda: context.wrap_socket(listener.accept()[0], server_side=True).close())
        address = parse_address(f"127.0.0.1:{listener.getsockname()[1]}", **trust)
        address.tls.verify_flags |= ssl.VERIFY_X509_STRICT
        with pytest.raises(ArenaError) as refusal:
            trio.run(look_up, address, Command("POOLS"))
    return str(refusal.value)


def test_only_somebody_who_gave_no_authority_is_told_to_give_one(tmp_path):
    certificate, ca = tmp_path / "both.pem", tmp_path / "ca.pem"
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    trustme.CA().cert_pem.write_to_path(ca)
    assert refusal_of(certificate, tls=True).endswith("if it is private, give --ca FILE")
    assert refusal_of(certificate, ca=ca).endswith("ca.pem did not issue it")


def test_an_authority_too_lax_for_a_newer_python_is_named_as_the_cause(tmp_path):
    request = [need_program("openssl"), "req", "-x509", "-nodes", "-newkey", "ed25519"]
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for rest in ("-subj /CN=ca -out ca.pem -keyout ca.key", f"-subj /CN=a -out a.pem -keyout a.pem {signed}"):
        subprocess.run([*request, *rest.split()], cwd=tmp_path, check=True, capture_output=True)
    refusal = refusal_of(tmp_path / "a.pem", ca=tmp_path / "ca.pem")
    assert "key usage" in refusal
    assert refusal.endswith("ask the host to issue it anew")
