"""The page "My bots" and its forms. Only these routes set the site's one cookie, or are sent it."""

from collections.abc import Awaitable, Callable

from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.errors import Denied
from arena.ladder.requests import Caller, Choose, HandIn, ReadLogs, ShowPage, SignIn, SignOut, TakeOff
from arena.runtime.programs.samples import SAMPLES
from arena.site.addresses import is_from_this_site, site_url
from arena.site.owners import ask, check_length, need_uploads, receiving, software_of, with_results
from arena.site.pages import page
from arena.site.site import address_of, site_of
from arena.site.templating import link

_HOME = "/my"
_COOKIE = "arena_session"
_FORM_BYTES = 10_000


def _caller(request: Request) -> Caller:
    if not (session := request.cookies.get(_COOKIE)):
        raise Denied(401, "sign in first")
    return Caller(address_of(request), session)


async def _signed_out(request: Request, status: int = 200, problem: str = "", account: str = "") -> Response:
    join = site_of(request).join_for(request)
    response = await page(
        request, "sign_in.html", status, problem=problem, account=account, auth=join and join.auth
    )
    if _COOKIE in request.cookies:
        response.delete_cookie(_COOKIE, link(_HOME))
    return response


async def _show(request: Request, status: int = 200, problem: str = "") -> Response:
    need_uploads(request)
    if _COOKIE not in request.cookies:
        return await _signed_out(request, status, problem)
    try:
        answer = await ask(request, _caller(request), ShowPage())
    except Denied as denied:
        if denied.status != 401:
            raise
        return await _signed_out(request, denied.status, str(denied))
    return await page(
        request,
        "my.html",
        status,
        my=await with_results(request, answer.overview),
        refusal=answer.refusal,
        crashes=answer.crashes,
        problem=problem,
        starters=SAMPLES,
        software=await software_of(request),
        url=str(site_url(request)),
    )


async def _logs(request: Request) -> Response:
    need_uploads(request)
    try:
        logs = await ask(request, _caller(request), ReadLogs(request.path_params["name"]))
    except Denied as denied:
        return await _show(request, denied.status, str(denied))
    return await page(request, "my_logs.html", logs=logs)


def _form(path: str, act: Callable[[Request], Awaitable[Response | None]]) -> Route:
    async def posted(request: Request) -> Response:
        need_uploads(request)
        if not is_from_this_site(request):
            raise Denied(
                403,
                f"That form was sent from another site than {site_url(request).origin}, so nothing was done.",
            )
        try:
            return await act(request) or RedirectResponse(link(_HOME), 303)
        except Denied as denied:
            return await _show(request, denied.status, str(denied))

    return Route(f"{_HOME}/{path}", posted, methods=["POST"])


async def _fields(request: Request, *keys: str) -> list[str]:
    check_length(request, _FORM_BYTES)
    try:
        async with request.form(max_files=0) as form:
            return [str(form.get(key, "")).strip() for key in keys]
    except ClientDisconnect:
        raise Denied(408, "the form was cut short") from None


async def _sign_in(request: Request) -> Response:
    account, secret = await _fields(request, "account", "secret")
    try:
        session = await ask(request, Caller(address_of(request), account=account, secret=secret), SignIn())
    except Denied as denied:
        return await _signed_out(request, denied.status, str(denied), account)
    response = RedirectResponse(link(_HOME), 303)
    is_secure = site_url(request).scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(_COOKIE, session, path=link(_HOME), secure=is_secure, httponly=True, samesite="lax")
    return response


async def _sign_out(request: Request) -> Response:
    await ask(request, caller := _caller(request), SignOut(caller.session))
    response = RedirectResponse(link(_HOME), 303)
    response.delete_cookie(_COOKIE, link(_HOME))
    return response


async def _upload(request: Request) -> None:
    caller = _caller(request)
    async with receiving(request, caller, _FORM_BYTES), request.form(max_files=1) as form:
        file = form.get("bot")
        if not isinstance(file, UploadFile) or not file.filename:
            raise Denied(400, "choose a file first")
        await ask(request, caller, HandIn(file.filename, str(form.get("pool", "")), await file.read()))


async def _use(request: Request) -> None:
    version, pool = await _fields(request, "version", "pool")
    await ask(request, _caller(request), Choose(version, pool))


async def _withdraw(request: Request) -> None:
    await ask(request, _caller(request), TakeOff())


ROUTES = [
    Route(_HOME, _show),
    Route(f"{_HOME}/logs/{{name}}", _logs),
    _form("sign-in", _sign_in),
    _form("sign-out", _sign_out),
    _form("upload", _upload),
    _form("use", _use),
    _form("withdraw", _withdraw),
]
