"""How every form of a signed-in visitor's is taken: checked, done once, and answered by a redirect."""

import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

import trio
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.core.gate import Viewer
from arena.core.protocol.errors import quoted
from arena.errors import Denied
from arena.ladder.requests import SHORTEST_SECRET, Identify
from arena.site.addresses import is_from_this_site, site_url
from arena.site.notes import Form, Note
from arena.site.owners import ask, check_length, drain, session_caller
from arena.site.pages import page
from arena.site.public_index import VIEWER
from arena.site.site import site_of
from arena.site.templating import link
from arena.text import shortened

FORM_BYTES = 10_000
_FORM_S = 600
_PAGE = re.compile(r"/(?![/\\])[!-\[\]-~]{0,2000}")
"""A path on this site, which no browser can take for another site's address."""

Act = Callable[[Request, Form], Awaitable[Note]]
Reading = Callable[[Request], AbstractAsyncContextManager[Form]]


async def signed_in(request: Request) -> Viewer:
    """Return who it is, and tell the gate. Raises Denied, which on a page becomes the form to sign in."""
    VIEWER.set(viewer := await ask(request, session_caller(request), Identify()))
    return viewer


async def form_page(request: Request, viewer: Viewer, template: str, **values: object) -> Response:
    """Return a page that has forms, with the outcome of the one that led to it."""
    token = request.query_params.get("done", "")
    return await page(
        request,
        template,
        200,
        viewer=viewer,
        note=site_of(request).notes.get(viewer.account, token),
        token=token,
        nonce=secrets.token_urlsafe(9),
        shortest_secret=SHORTEST_SECRET,
        here=page_wanted(request),
        **values,
    )


def page_wanted(request: Request) -> str:
    """Return the page that was asked for, or that a form leads back to, without the site's own path."""
    if request.method == "POST" or "back" in request.query_params:
        back = request.query_params.get("back", "")
    else:
        path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
        query = "&".join(part for part in query.split("&") if part and not part.startswith("done="))
        back = f"{path}?{query}" if query else path
    home = "/admin" if request.scope["path"].startswith("/admin") else "/my"
    return back.partition("#")[0] if _PAGE.fullmatch(back) else home


def check_origin(request: Request) -> None:
    if not is_from_this_site(request):
        origin = site_url(request).origin
        raise Denied(403, f"That form was sent from another site than {origin}, so nothing was done.")


@asynccontextmanager
async def read_form(request: Request, most: int = 0, fields: int = FORM_BYTES) -> AsyncIterator[Form]:
    """Read a form with up to `fields` bytes of text, and a file of up to `most`. Raises Denied."""
    check_length(request, most, fields)
    try:
        with trio.fail_after(_FORM_S):
            async with request.form(max_files=int(most > 0), max_fields=50, max_part_size=fields) as sent:
                texts = {key: value.strip() for key, value in sent.items() if isinstance(value, str)}
                file = next((value for value in sent.values() if isinstance(value, UploadFile)), None)
                form = Form(texts, file.filename or "", await file.read()) if file else Form(texts)
    except (ClientDisconnect, trio.TooSlowError):
        raise Denied(408, "the form was cut short") from None
    except HTTPException as error:
        raise Denied(400, f"the form cannot be read: {error.detail}") from None
    yield form


def form_route(path: str, act: Act, reading: Reading = read_form, *, for_staff: bool = False) -> Route:
    """Make the route of a form that was drawn by the macro `form`."""

    async def posted(request: Request) -> Response:
        check_origin(request)
        try:
            viewer = await signed_in(request)
            if for_staff and not viewer.is_staff:
                raise Denied(401, f"{viewer.account} is not a member of staff")
        except Denied as denied:
            await drain(request)
            raise Denied(
                denied.status,
                f"Nothing was done: {denied}" if str(denied) else "Nothing was done; sign in first.",
            ) from None
        async with site_of(request).notes.turn(viewer.account, path):
            token = await _outcome(request, viewer.account, act, reading)
        back = page_wanted(request)
        return RedirectResponse(f"{link(back)}{'&' if '?' in back else '?'}done={token}", 303)

    return Route(path, posted, methods=["POST"])


async def _outcome(request: Request, account: str, act: Act, reading: Reading) -> str:
    """Return the token of its note."""
    notes, typed = site_of(request).notes, {}
    try:
        async with reading(request) as form:
            if form["as"] not in ("", account):
                raise Denied(
                    409, f"that page was for {quoted(form['as'])}, and you have since signed in as {account}"
                )
            digest = form["nonce"] and request.scope["path"] + form.digest()
            if digest and (token := notes.token_of(account, digest)):
                return token
            if request.scope["path"].startswith("/admin"):
                typed = {**form.fields, "path": request.scope["path"]}
            return notes.keep(account, await act(request, form), digest)
    except Denied as denied:
        await drain(request)
        # Where the server itself has failed, a part may have been done.
        words = "Nothing was done: " * (denied.status != 503) + shortened(str(denied), 2000)
        return notes.keep(account, Note(words, is_problem=True, typed=typed))
