"""An owner's routes for programs. Each request bears the account and its secret, and no cookie counts."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.core.gate import Viewer
from arena.core.protocol.submissions import Overview, verdict_of
from arena.errors import Denied
from arena.ladder.requests import AwaitVerdict, Caller, Choose, HandIn, ReadLogs, Show, TakeOff
from arena.runtime import channel
from arena.site import queries
from arena.site.api import json_response
from arena.site.owners import ask, need_uploads, receiving, with_results
from arena.site.public_index import VIEWER
from arena.site.viewers import basic_caller


def _caller(request: Request) -> Caller:
    need_uploads(request)
    if not (caller := basic_caller(request)):
        raise Denied(401, "give your account and its secret, as curl -u NAME:SECRET does")
    return caller


async def _overview(request: Request, wanted: channel.Request[Overview]) -> Response:
    overview = await ask(request, _caller(request), wanted)
    VIEWER.set(Viewer(overview.account))
    return json_response(await with_results(request, overview))


async def _show(request: Request) -> Response:
    return await _overview(request, Show())


async def _use(request: Request) -> Response:
    return await _overview(request, Choose(request.path_params["name"], queries.text(request, "pool") or ""))


async def _withdraw(request: Request) -> Response:
    return await _overview(request, TakeOff())


async def _upload(request: Request) -> Response:
    caller, file, pool = _caller(request), request.path_params["name"], queries.text(request, "pool") or ""
    async with receiving(request, caller):
        # Not `request.body`, which would keep it in memory for as long as the build is queued.
        await ask(request, caller, HandIn(file, pool, b"".join([chunk async for chunk in request.stream()])))
    logs = await ask(request, caller, AwaitVerdict())
    verdict = verdict_of(logs, (await ask(request, caller, Show())).pool)
    return json_response(verdict, 200 if logs.upload.accepted else 422)


async def _logs(request: Request) -> Response:
    return json_response(await ask(request, _caller(request), ReadLogs(request.path_params.get("name", ""))))


ROUTES = [
    Route("/api/my", _show),
    Route("/api/my/uploads/{name}", _upload, methods=["PUT"]),
    Route("/api/my/logs", _logs),
    Route("/api/my/logs/{name}", _logs),
    Route("/api/my/current/{name}", _use, methods=["PUT"]),
    Route("/api/my/current", _withdraw, methods=["DELETE"]),
]
