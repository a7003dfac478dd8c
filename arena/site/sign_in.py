"""Signing up, in and out, and changing one's secret. Only these routes set the site's one cookie."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arena.errors import Denied
from arena.ladder.requests import SHORTEST_SECRET, STAFF_NEED_HTTPS, ChangeSecret, SignIn, SignOut, SignUp
from arena.site.addresses import is_secure, site_url
from arena.site.archive import NotFound
from arena.site.forms import check_origin, form_route, page_wanted, read_form
from arena.site.notes import Form, Note
from arena.site.owners import COOKIE, ask, caller_of, need_server, session_caller
from arena.site.pages import page
from arena.site.site import site_of
from arena.site.templating import link


async def sign_in_page(
    request: Request, status: int, problem: str = "", account: str = "", *, is_new: bool = False
) -> Response:
    """Return the form to sign in, or if `is_new` to sign up. It leads back to the page that was wanted."""
    back, join = page_wanted(request), site_of(request).join_for(request)
    for_staff = back.startswith("/admin")
    if for_staff and not is_secure(request):
        return await page(request, "error.html", 403, heading="Staff only", words=STAFF_NEED_HTTPS)
    return await page(
        request,
        "sign_in.html",
        status,
        problem=problem,
        account=account,
        back="/my" if back.startswith("/my/sign-") else back,
        for_staff=for_staff,
        is_new=is_new,
        invited=not join or join.auth == "invite",
        shortest_secret=SHORTEST_SECRET,
    )


def _need_sign_up(request: Request) -> None:
    need_server(request)
    if (join := site_of(request).join_for(request)) and join.auth == "invite":
        raise NotFound("This ladder is by invitation: the host gives you a name and its secret.")


async def _sign_up(request: Request) -> Response:
    _need_sign_up(request)
    if request.method == "POST":
        return await _begin(request, SignUp())
    return await sign_in_page(request, 200, is_new=True)


async def _sign_in(request: Request) -> Response:
    need_server(request)
    return await (_begin(request, SignIn()) if request.method == "POST" else sign_in_page(request, 200))


async def _begin(request: Request, wanted: SignIn | SignUp) -> Response:
    check_origin(request)
    is_new, account = isinstance(wanted, SignUp), ""
    try:
        async with read_form(request) as form:
            account = form["account"]
            secret = _repeated(form) if is_new else form["secret"]
            session = await ask(request, caller_of(request, account=account, secret=secret), wanted)
    except Denied as denied:
        return await sign_in_page(request, denied.status, str(denied), account, is_new=is_new)
    response = RedirectResponse(link(page_wanted(request)), 303)
    by_https = site_url(request).scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, session, path=link("/"), secure=by_https, httponly=True, samesite="lax")
    return response


async def _sign_out(request: Request) -> Response:
    check_origin(request)
    if request.cookies.get(COOKIE):
        await ask(request, session_caller(request), SignOut())
    response = RedirectResponse(link("/my/sign-in", left="yes", back=page_wanted(request)), 303)
    response.delete_cookie(COOKIE, link("/"))
    return response


async def _change_secret(request: Request, form: Form) -> Note:
    await ask(request, session_caller(request), ChangeSecret(form["old"], _repeated(form)))
    return Note(
        "Your secret is changed. Whatever was signed in with the old one is signed out, but for this page."
    )


def _repeated(form: Form) -> str:
    if form.fields.get("again", form["secret"]) != form["secret"]:
        raise Denied(400, "the secret was not the same both times")
    return form["secret"]


ROUTES = [
    Route("/my/sign-in", _sign_in, methods=["GET", "POST"]),
    Route("/my/sign-up", _sign_up, methods=["GET", "POST"]),
    Route("/my/sign-out", _sign_out, methods=["POST"]),
    form_route("/my/secret", _change_secret),
]
