"""The page "My bots" and its forms."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.errors import Denied
from arena.ladder.requests import Choose, HandIn, ReadLogs, ShowPage, TakeOff
from arena.results.marks import unpacked
from arena.runtime.programs.samples import SAMPLES
from arena.site.addresses import site_url
from arena.site.forms import FORM_BYTES, form_page, form_route, read_form, signed_in
from arena.site.notes import Form, Note
from arena.site.owners import (
    COOKIE,
    ask,
    need_server,
    need_uploads,
    own_bars,
    receiving,
    session_caller,
    software_of,
    with_results,
)
from arena.site.pages import page
from arena.site.sign_in import sign_in_page
from arena.site.site import site_of
from arena.site.templating import link
from arena.site.viewers import for_viewer


async def _show(request: Request) -> Response:
    need_server(request)
    if COOKIE not in request.cookies:
        return await sign_in_page(request, 200)
    if (viewer := await signed_in(request)).is_staff:
        return RedirectResponse(link("/admin"), 303)
    url = str(site_url(request))
    if not site_of(request).takes_uploads:
        return await form_page(request, viewer, "my.html", my=None, url=url)
    answer = await ask(request, session_caller(request), ShowPage())
    return await form_page(
        request,
        viewer,
        "my.html",
        my=await with_results(request, answer.overview),
        bars=own_bars(request, answer.overview),
        refusal=answer.refusal,
        crashes=answer.crashes,
        feedback=answer.feedback and unpacked(answer.feedback),
        starters=SAMPLES,
        software=await software_of(request),
        url=url,
    )


async def _logs(request: Request) -> Response:
    need_uploads(request)
    logs = await ask(request, session_caller(request), ReadLogs(request.path_params["name"]))
    return await page(request, "my_logs.html", logs=logs)


@asynccontextmanager
async def _read_upload(request: Request) -> AsyncIterator[Form]:
    async with (
        receiving(request, session_caller(request), FORM_BYTES) as most,
        read_form(request, most) as form,
    ):
        yield form


async def _upload(request: Request, form: Form) -> Note:
    if not form.file:
        raise Denied(400, "choose a file first")
    await ask(request, session_caller(request), HandIn(form.file, form["pool"], form.content))
    return Note(f"{form.file} is handed in for checking. See below whether it passes.")


async def _use(request: Request, form: Form) -> Note:
    wanted = Choose(form["version"], form["pool"], form.fields.get("current"))
    my = await ask(request, session_caller(request), wanted)
    return Note(f"{my.current} is your current version, in {my.pool}.")


async def _withdraw(request: Request, form: Form) -> Note:
    await ask(request, session_caller(request), TakeOff(form["version"] or None))
    return Note("You have no version on the ladder.")


ROUTES = [
    Route("/my", for_viewer(_show)),
    Route("/my/logs/{name}", _logs),
    form_route("/my/upload", _upload, _read_upload),
    form_route("/my/use", _use),
    form_route("/my/withdraw", _withdraw),
]
