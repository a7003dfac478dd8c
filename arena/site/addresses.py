"""Where the site is and where its visitor is, which behind a proxy are not what the socket says."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import Scope

from arena.core.protocol.addresses import LOOPBACK_NETWORKS, SiteUrl, parse_url, split_address
from arena.results.state.manifest import Manifest

_UNKNOWN = "0.0.0.0"
"""For a visitor whom a proxy gives no address. It must not pass for loopback, which has no limits."""


def locate(scope: Scope, ladder: Manifest, has_route: Callable[[str], bool]) -> SiteUrl:
    """Return the address of the home page, and put the request in its terms.

    `client` and `scheme` become the visitor's own, and `path` loses the site's, if the proxy has left it on.
    """
    headers, peer = Headers(scope=scope), (scope.get("client") or [_UNKNOWN])[0]
    public = parse_url(ladder.public_url or "")
    secure, host = scope["scheme"] in ("https", "wss"), headers.get("host", "")
    proxied = _is_among(peer, ladder.trusted_proxies)
    if proxied and scope.get("http_version") == "2":
        peer, proxied = _UNKNOWN, False  # A proxy that passes an `Upgrade` to this reads no more headers.
    if proxied:
        hops = [hop.strip() for line in headers.getlist("x-forwarded-for") for hop in line.split(",")]
        # Each proxy adds the address that it saw, after whatever the visitor chose to send.
        while hops and _is_among(peer, ladder.trusted_proxies):
            peer = str(_parse(hops.pop()) or _UNKNOWN)
        usual = public.scheme if public and "x-forwarded-for" in headers else ""
        secure |= _first(headers.get("x-forwarded-proto", usual)).lower() == "https"
        host = _first(headers.get("x-forwarded-host", host))
    url = public or _as_seen(headers, host, secure, proxied)
    if url.path and scope["path"].startswith(f"{url.path}/"):
        if has_route(rest := scope["path"].removeprefix(url.path)) or not has_route(scope["path"]):
            scope["path"] = rest
    elif scope["path"] == url.path and not has_route(url.path):
        scope["path"] = "/"
    scope.update(client=(peer, 0), scheme="https" if secure else "http", site_url=url, is_public=bool(public))
    return url


def site_url(request: HTTPConnection) -> SiteUrl:
    """The address of the home page, for a command that is printed."""
    url: SiteUrl = request.scope["site_url"]
    return url


def is_secure(request: HTTPConnection) -> bool:
    """Whether the request came by HTTPS, or never left this machine.

    A proxy that sends no `X-Forwarded-For` makes every visitor seem local, so the address must be local too.
    """
    url, is_local = site_url(request), _is_among(request.scope["client"][0], LOOPBACK_NETWORKS)
    stays_local = url.scheme == "https" or url.host == "localhost" or _is_among(url.host, LOOPBACK_NETWORKS)
    return request.scope["scheme"] == "https" or (is_local and stays_local)


def is_from_this_site(request: HTTPConnection) -> bool:
    """Whether no other site's page made the request. SameSite would not tell a sibling domain or port."""
    origin, relation = request.headers.get("origin"), request.headers.get("sec-fetch-site")
    if relation and (relation != "same-origin" or not request.scope["is_public"]):
        return relation == "same-origin"  # Browsers send this only over HTTPS, or to loopback.
    return origin in (None, site_url(request).origin)


def _as_seen(headers: Headers, host: str, secure: bool, proxied: bool) -> SiteUrl:
    """A proxy may drop the port, or say nothing of TLS. The page that the visitor came from has both."""
    scheme = "https" if secure else "http"
    url = parse_url(f"{scheme}://{host}") if split_address(host) else None
    url = url or SiteUrl(scheme, "localhost", 443 if secure else 80)
    seen = parse_url("/".join((headers.get("origin") or headers.get("referer", "")).split("/", 3)[:3]))
    if not seen or (secure and seen.scheme == "http"):
        return url
    lost_its_port = proxied and split_address(host.lower()) == (seen.host, None)
    return seen if lost_its_port or seen == parse_url(f"{seen.scheme}://{host}") else url


def _first(values: str) -> str:
    return values.partition(",")[0].strip()


def _parse(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the visitor's port."""
    with suppress(ValueError):
        address = ip_address((split_address(text) or (text,))[0])
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _is_among(text: str, networks: Sequence[str]) -> bool:
    address = _parse(text)
    return address is not None and any(address in ip_network(each, strict=False) for each in networks)
