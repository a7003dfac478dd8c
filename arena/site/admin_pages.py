"""The staff's pages under `/admin`, and their downloads."""

from typing import TypeVar, get_args

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.core.gate import Viewer
from arena.errors import Denied
from arena.ladder import requests
from arena.ladder.admin import actions
from arena.ladder.finals.state import progress
from arena.runtime import channel
from arena.site import queries
from arena.site.admin_forms import ACTIONS, Doing
from arena.site.forms import form_page, signed_in
from arena.site.owners import ask, bars_of, own_bars, session_caller, with_results
from arena.site.site import site_of
from arena.site.streams import attachment
from arena.text import csv_file

_R = TypeVar("_R")


async def need_staff(request: Request) -> Viewer:
    """Raises Denied, which becomes the form to sign in."""
    if not (viewer := await signed_in(request)).is_staff:
        raise Denied(401, f"you are signed in as {viewer.account}, who is not a member of staff")
    return viewer


async def staff_page(request: Request, template: str, **values: object) -> Response:
    """Return a page for the staff alone. Its template extends `admin.html`."""
    viewer, archive = await need_staff(request), site_of(request).archive
    return await form_page(
        request,
        viewer,
        template,
        actions=ACTIONS,
        page_rows=requests.PAGE_ROWS,
        ladder=archive.settings(),
        decisions=await site_of(request).in_thread(archive.index.decisions),
        **values,
    )


async def _look(request: Request, wanted: channel.Request[_R]) -> _R:
    await need_staff(request)
    return await ask(request, session_caller(request), wanted)


def _skip(request: Request) -> int:
    return (queries.page_number(request) - 1) * requests.PAGE_ROWS


async def _summary(request: Request) -> Response:
    summary, archive = await _look(request, requests.ShowSummary()), site_of(request).archive
    finals = [final for pool, final in archive.finals().items() if pool in archive.open_pools()]
    return await staff_page(request, "admin_summary.html", summary=summary, finals=finals, progress=progress)


async def _accounts(request: Request) -> Response:
    kinds: tuple[requests.Kind, ...] = get_args(requests.Kind)
    kind = next((each for each in kinds if each == queries.text(request, "kind")), kinds[0])
    wanted = requests.ListAccounts(queries.text(request, "q") or "", kind, _skip(request))
    found = await _look(request, wanted)
    bars = bars_of(request, {row.current.name: row.pool for row in found.rows if row.current})
    return await staff_page(request, "admin_accounts.html", found=found, wanted=wanted, bars=bars)


async def _account(request: Request) -> Response:
    try:
        file = await _look(request, requests.ShowAccount(request.path_params["name"]))
    except Denied as denied:
        if denied.status == 404 and "done" in request.query_params:  # That form has deleted it.
            return await _accounts(request)
        raise
    people = {
        one.listed_as: f"{one.name} ({one.listed_as})" if one.name not in one.listed_as else one.listed_as
        for one in file.row.people
    }
    my = file.overview and await with_results(request, file.overview)
    return await staff_page(
        request,
        "admin_account.html",
        file=file,
        account=file.row,
        people=people,
        my=my,
        bars=own_bars(request, my),
    )


async def _logs(request: Request) -> Response:
    await need_staff(request)
    wanted = actions.UploadLogs(account := request.path_params["name"], queries.text(request, "upload"))
    return await staff_page(request, "admin_logs.html", account=account, logs=await Doing(request)(wanted))


async def _code(request: Request) -> Response:
    await need_staff(request)
    version = request.path_params["name"]
    code = await Doing(request)(actions.Code(version, queries.text(request, "file")))
    return await staff_page(request, "admin_code.html", version=version, code=code)


async def _download(request: Request) -> Response:
    await need_staff(request)
    file, content = await Doing(request)(actions.Download(version := request.path_params["name"]))
    return Response(content, media_type="application/octet-stream", headers=attachment(f"{version}-{file}"))


async def _invite(request: Request) -> Response:
    return await staff_page(request, "admin_invite.html")


async def _results(request: Request) -> Response:
    return await staff_page(request, "admin_results.html")


async def _history(request: Request) -> Response:
    found = await _look(request, requests.ShowHistory(skip := _skip(request)))
    return await staff_page(request, "admin_history.html", found=found, skip=skip)


async def _marks(request: Request) -> Response:
    await need_staff(request)
    pool, season, by = (queries.text(request, key) for key in ("pool", "season", "by"))
    rows = await Doing(request)(actions.Marks(pool, season, "best" if by == "best" else "account"))
    return Response(csv_file(rows), media_type="text/csv", headers=attachment("marks.csv"))


async def _people(request: Request) -> Response:
    await need_staff(request)
    table = csv_file(actions.without_secrets(await Doing(request)(actions.People())))
    return Response(table, media_type="text/csv", headers=attachment("people.csv"))


ROUTES = [
    Route("/admin", _summary),
    Route("/admin/accounts", _accounts),
    Route("/admin/accounts/{name}", _account),
    Route("/admin/accounts/{name}/logs", _logs),
    Route("/admin/versions/{name}", _code),
    Route("/admin/versions/{name}/download", _download),
    Route("/admin/class", _invite),
    Route("/admin/results", _results),
    Route("/admin/history", _history),
    Route("/admin/marks.csv", _marks),
    Route("/admin/people.csv", _people),
]
