"""`/ws`: the site checks the request, and then hands the connection to the server."""

from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from arena.errors import Denied
from arena.runtime.server.site_port import TakeWebSocket
from arena.site.addresses import is_from_this_site, site_url
from arena.site.public_index import VIEWER
from arena.site.site import address_of, site_of
from arena.site.viewers import for_viewer


async def _open(websocket: WebSocket) -> None:
    answer = await _hand_over(Request({**websocket.scope, "type": "http"}))
    if answer.status_code != HTTPStatus.SWITCHING_PROTOCOLS:
        await websocket.send_denial_response(answer)


@for_viewer
async def _hand_over(request: Request) -> Response:
    """Return the refusal, or else the status that the server has been left to send."""
    handover, key = site_of(request).handover, request.headers.get("sec-websocket-key", "")
    if not handover or request.scope["path"] != "/ws":
        return PlainTextResponse("There is no lobby to join at this address.", 404)
    if not is_from_this_site(request):
        return PlainTextResponse(f"A page may open this WebSocket only from {site_url(request).origin}.", 403)
    if request.scope["http_version"] != "1.1" or not key.isascii():
        return PlainTextResponse("Ask for the WebSocket over HTTP/1.1, as RFC 6455 says.", 400)
    await handover.give(
        request.scope["state"]["socket"], TakeWebSocket(key, address_of(request), VIEWER.get())
    )
    return Response(status_code=HTTPStatus.SWITCHING_PROTOCOLS)


async def _explain(request: Request) -> Response:
    site_of(request).need_live()
    raise Denied(426, "This address is for a WebSocket. A proxy must pass on the header Upgrade.")


ROUTES = [WebSocketRoute("/{any:path}", _open), Route("/ws", _explain)]
