"""The site as an ASGI application: its routes, the headers on every answer, and its error pages."""

import logging
import mimetypes
import sqlite3
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from arena.core.gate import Viewer
from arena.core.referee.rerun import BadRecord
from arena.errors import Denied
from arena.results.state.manifest import Manifest
from arena.site import (
    admin_forms,
    admin_pages,
    api,
    finals,
    marking,
    my_api,
    my_pages,
    pages,
    play,
    sign_in,
    start,
    streams,
    websocket,
)
from arena.site.addresses import locate
from arena.site.analysis import Busy
from arena.site.archive import NotFound
from arena.site.live import Crowded
from arena.site.public_index import VIEWER
from arena.site.site import Site
from arena.site.templating import ROOT, STATIC
from arena.site.viewers import for_viewer
from arena.site.watcher import NoAnswer

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-cache",
}
_TROUBLES: dict[type[Exception], tuple[int, str | None]] = {
    NotFound: (404, None),
    BadRecord: (422, None),
    Crowded: (503, "The site has all the spectators that it can take. Try again in a moment."),
    Busy: (503, "Many visitors are waiting for an analysis. Try again in a minute."),
    NoAnswer: (503, "The referee is not answering. Try again in a moment."),
    sqlite3.DatabaseError: (503, "The index of matches cannot be read just now. Try again in a moment."),
}
_PLAIN_WORDS = {404: "There is no page at this address.", 405: "This address does not take that method."}


def make_app(site: Site) -> ASGIApp:
    # Windows takes these from its registry, where they are often wrong, and browsers then refuse the files.
    for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, suffix)
    # It warns of every garbled form, so any visitor could fill the host's terminal.
    logging.getLogger("python_multipart").setLevel(logging.ERROR)
    gzip = [Middleware(GZipMiddleware, compresslevel=3)]
    compressed = pages.ROUTES + play.ROUTES + start.ROUTES + finals.ROUTES + api.ROUTES
    app = Starlette(
        routes=[
            *(Route(route.path, for_viewer(route.endpoint), middleware=gzip) for route in compressed),
            *(Route(route.path, for_viewer(route.endpoint)) for route in streams.ROUTES),
            *finals.STREAMS,
            *sign_in.ROUTES,
            *admin_pages.ROUTES,
            *admin_forms.ROUTES,
            *marking.ROUTES,
            *my_pages.ROUTES,
            *my_api.ROUTES,
            *websocket.ROUTES,
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        exception_handlers=dict.fromkeys([HTTPException, Denied, *_TROUBLES], _explain),
    )
    app.state.site = site
    app.router.redirect_slashes = False  # The redirect would trust the Host header.

    async def with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if scope["path"].startswith(("/my", "/api/my", "/admin")) or VIEWER.get().account:
                    headers["cache-control"] = "no-store"
                    del headers["access-control-allow-origin"]
            await send(message)

        def has_route(path: str) -> bool:
            return any(route.matches({**scope, "path": path})[0] != Match.NONE for route in app.routes)

        VIEWER.set(Viewer())
        ladder = site.archive.settings() if site.join else Manifest()
        ROOT.set(locate(scope, ladder, has_route).path)
        if scope["path"].endswith("/") and has_route(bare := scope["path"][:-1]):
            scope["path"] = bare
        await app(scope, receive, send_with_headers)

    return with_headers


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, words = error.status_code, _PLAIN_WORDS.get(error.status_code, error.detail)
    elif isinstance(error, Denied):
        status, words = error.status, str(error)
    else:
        status, fixed = next(verdict for kind, verdict in _TROUBLES.items() if isinstance(error, kind))
        words = fixed or str(error)
    if request.scope["path"].startswith("/api/"):
        return api.json_response({"error": words}, status)
    if status == 401:
        return await sign_in.sign_in_page(request, status, words)
    return await pages.page(request, "error.html", status, heading=HTTPStatus(status).phrase, words=words)
