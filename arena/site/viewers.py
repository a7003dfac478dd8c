"""Who a request comes from, where that decides which matches the gate lets pass."""

from base64 import b64decode
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response

from arena.errors import Denied
from arena.ladder.requests import Caller, Identify
from arena.site.forms import signed_in
from arena.site.owners import ask, caller_of
from arena.site.public_index import VIEWER
from arena.site.site import site_of

Endpoint = Callable[[Request], Awaitable[Response]]


def basic_caller(request: Request) -> Caller | None:
    """Read Basic authentication. Nothing prompts a browser for it, so no browser comes to send it unasked."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        account, _, secret = b64decode(credentials, validate=True).decode().partition(":")
        if scheme.lower() == "basic" and account:
            return caller_of(request, account=account, secret=secret)
    return None


def for_viewer(endpoint: Endpoint) -> Endpoint:
    """Have a public route answer for whoever is signed in. A session that has ended makes a stranger."""

    async def answer(request: Request) -> Response:
        site = site_of(request)
        if site.server and site.archive.settings().public == "standings":
            if request.scope["path"].startswith("/api/") and (caller := basic_caller(request)):
                VIEWER.set(await ask(request, caller, Identify()))
            else:
                with suppress(Denied):
                    await signed_in(request)
        return await endpoint(request)

    return answer
