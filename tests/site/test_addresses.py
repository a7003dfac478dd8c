import re
from pathlib import Path

import pytest
from starlette.requests import Request

import arena.site
from arena.results.state.manifest import Manifest
from arena.site.addresses import is_from_this_site, locate

PUBLIC = "https://example.edu/arena"
FAR = "203.0.113.7"


def arrive(peer="127.0.0.1", path="/", ladder=None, version="1.1", **headers):
    pairs = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": "http", "scheme": "http", "path": path, "client": (peer, 1), "headers": pairs}
    scope["http_version"] = version
    locate(scope, Manifest(**ladder or {}), {"/", "/my", "/live", "/live/duel"}.__contains__)
    return scope


@pytest.mark.parametrize(
    ("peer", "forwarded", "trusted", "visitor"),
    [
        ("127.0.0.1", FAR, None, FAR),
        ("::ffff:127.0.0.1", f"127.0.0.1, 192.0.2.1,{FAR}", None, FAR),
        ("::1", "[2001:db8::1]:4711", None, "2001:db8::1"),
        ("127.0.0.1", "unknown", None, "0.0.0.0"),
        (FAR, "127.0.0.1", None, FAR),
        ("10.0.0.5", FAR, None, "10.0.0.5"),
        ("10.0.0.5", f"192.0.2.1, {FAR}, 10.0.0.6", ["10.0.0.0/8"], FAR),
        ("127.0.0.1", FAR, [], "127.0.0.1"),
    ],
)
def test_the_visitor_is_whoever_the_last_trusted_proxy_saw(peer, forwarded, trusted, visitor):
    ladder = {} if trusted is None else {"trusted_proxies": trusted}
    assert arrive(peer, ladder=ladder, x_forwarded_for=forwarded)["client"][0] == visitor


def test_a_visitor_who_tunnels_through_a_proxy_is_not_believed():
    scope = arrive(version="2", x_forwarded_for="127.0.0.1", x_forwarded_proto="https")
    assert (scope["client"][0], scope["scheme"]) == ("0.0.0.0", "http")


@pytest.mark.parametrize(
    ("peer", "headers", "url", "scheme"),
    [
        (FAR, {"host": "dice.example:7655"}, "http://dice.example:7655", "http"),
        (FAR, {"host": "dice.example", "x_forwarded_proto": "https"}, "http://dice.example", "http"),
        (FAR, {"host": "dice.example", "referer": "https://dice.example/my"}, "https://dice.example", "http"),
        (FAR, {"host": "dice.example", "referer": "http://dice.example:81/"}, "http://dice.example", "http"),
        (FAR, {"host": "dice.example", "referer": "https://evil.example/"}, "http://dice.example", "http"),
        (FAR, {"host": "x; rm y"}, "http://localhost", "http"),
        ("::1", {"host": "dice.example", "x_forwarded_proto": "https"}, "https://dice.example", "https"),
        (
            "::1",
            {"host": "dice.example", "origin": "http://dice.example:81"},
            "http://dice.example:81",
            "http",
        ),
        (
            "::1",
            {"host": "dice.example", "x_forwarded_proto": "https", "referer": "http://dice.example/"},
            "https://dice.example",
            "https",
        ),
    ],
)
def test_with_no_public_url_the_address_is_the_one_that_the_visitor_used(peer, headers, url, scheme):
    scope = arrive(peer, **headers)
    assert (str(scope["site_url"]), scope["scheme"]) == (url, scheme)


@pytest.mark.parametrize(
    ("root", "path", "route"),
    [
        ("/arena", "/arena/my", "/my"),
        ("/arena", "/my", "/my"),
        ("/arena", "/arena", "/"),
        ("/arena", "/arena/nothing", "/nothing"),
        ("/arena", "/arenas/my", "/arenas/my"),
        ("/live", "/live/live/duel", "/live/duel"),
        ("/live", "/live/duel", "/live/duel"),
        ("/live", "/live/", "/"),
    ],
)
def test_a_proxy_may_strip_the_path_or_leave_it(root, path, route):
    assert arrive(path=path, ladder={"public_url": f"https://example.edu{root}/"})["path"] == route


@pytest.mark.parametrize(
    ("public", "headers", "accepted"),
    [
        (PUBLIC, {"origin": "https://example.edu"}, True),
        (PUBLIC, {"origin": "http://example.edu"}, False),
        (PUBLIC, {"origin": "https://example.edu:8443"}, False),
        (PUBLIC, {"origin": "http://inner:7655", "sec_fetch_site": "same-origin"}, False),
        (PUBLIC, {"sec_fetch_site": "same-site"}, False),
        (PUBLIC, {}, True),
        (None, {"origin": "http://inner:7655"}, True),
        (None, {"origin": "http://inner:7656"}, False),
        (None, {"origin": "null"}, False),
        (None, {"origin": "https://outer", "sec_fetch_site": "same-origin"}, True),
    ],
)
def test_a_form_must_come_from_the_sites_own_origin(public, headers, accepted):
    scope = arrive(ladder={"public_url": public}, host="inner:7655", **headers)
    assert is_from_this_site(Request(scope)) is accepted


def test_no_template_script_or_redirect_spells_a_path_without_link():
    bare = {
        "templates/*.html": r"""(?:="|url=)/""",
        "static/*.js": r"""(?<!link\()["'`]/[a-z]""",
        "static/*.css": r"""url\(["']?/""",
        "**/*.py": r"""RedirectResponse\(f?["']/""",
    }
    found = [
        f"{file.name}: {line.strip()}"
        for files, pattern in bare.items()
        for file in Path(arena.site.__file__).parent.glob(files)
        for line in file.read_text(encoding="utf-8").splitlines()
        if re.search(pattern, line)
    ]
    assert not found
