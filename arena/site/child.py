"""The server's child that serves the site. The server imports this module, so the rest is imported late."""

import os
import socket
import sys

import trio

from arena.ladder.requests import ServeSite
from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.runtime.channel import Channel, Handlers, Tunnel
from arena.runtime.children import answer_parent
from arena.runtime.server.site_port import Handover
from arena.runtime.server.tcp import bind


def _handlers(server: Channel) -> Handlers:
    lines = Tunnel(server)

    async def serve_site(request: ServeSite) -> None:
        from arena.site.archive import Archive
        from arena.site.live import Live
        from arena.site.serving import serve
        from arena.site.site import Site

        if sys.platform != "win32":
            os.nice(5)  # However many watch, the referee and the bots come first.
        address, data = request.listener, request.data
        listener = socket.socket(fileno=address) if isinstance(address, int) else bind(*address)
        archive = Archive(Index(data / INDEX), data, current=True)
        live, handover = Live(lines, archive.index.gate), Handover(server, request.passage)
        site = Site(archive, live, request.join, server, request.takes_uploads, handover)
        await serve(site, listener, trio.sleep_forever, relayed=request.relayed)

    return Handlers(serve_site, lines.deliver)


if __name__ == "__main__":
    answer_parent(_handlers)
