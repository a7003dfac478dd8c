"""`/ws`: the site checks the request, and then hands the connection to the server."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from arena.errors import Denied
from arena.site.addresses import is_from_this_site, site_url
from arena.site.site import address_of, site_of


async def _hand_over(request: WebSocket) -> None:
    handover, key = site_of(request).handover, request.headers.get("sec-websocket-key", "")
    if not handover or request.scope["path"] != "/ws":
        status, words = 404, "There is no lobby to join at this address."
    elif not is_from_this_site(request):
        status, words = 403, f"A page may open this WebSocket only from {site_url(request).origin}."
    elif request.scope["http_version"] != "1.1" or not key.isascii():
        status, words = 400, "Ask for the WebSocket over HTTP/1.1, as RFC 6455 says."
    else:
        await handover.give(request.scope["state"]["socket"], key, address_of(request))
        return
    await request.send_denial_response(PlainTextResponse(words, status))


async def _explain(request: Request) -> Response:
    site_of(request).need_live()
    raise Denied(426, "This address is for a WebSocket. A proxy must pass on the header Upgrade.")


ROUTES = [WebSocketRoute("/{any:path}", _hand_over), Route("/ws", _explain)]
