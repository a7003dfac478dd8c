"""The server's child process that serves the site. Its stdin and stdout are a watcher's connection."""

import os
import socket
import sys
from pathlib import Path

import click
import trio

from arena.results.index.database import INDEX
from arena.results.index.query import Index
from arena.results.log.files import CONTROL
from arena.runtime.children import claim_stdin, claim_stdout
from arena.runtime.server.tcp import bind
from arena.site.archive import Archive
from arena.site.live import Live
from arena.site.serving import renewing_context, serve
from arena.site.site import Join, Site


class _Stdio(trio.abc.Stream):
    """In threads, as Windows cannot poll these pipes. They never queue behind the threads of visitors."""

    def __init__(self) -> None:
        self._input, self._output = claim_stdin(), claim_stdout()
        self._threads = trio.CapacityLimiter(2)

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        size = max_bytes or 1 << 16
        return await trio.to_thread.run_sync(
            os.read, self._input, size, abandon_on_cancel=True, limiter=self._threads
        )

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        try:
            # A command is far shorter than what a pipe writes whole.
            await trio.to_thread.run_sync(
                os.write, self._output, data, abandon_on_cancel=True, limiter=self._threads
            )
        except OSError as error:
            raise trio.BrokenResourceError from error

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def aclose(self) -> None:
        os.close(self._output)


def _split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


@click.command()
@click.argument("data", type=Path)
@click.option("--listen", required=True, help="fd://N for an inherited socket, or HOST:PORT.")
@click.option("--join", required=True, help="The HOST:PORT that bots connect to.")
@click.option("--auth", required=True)
@click.option("--tls-port", type=int)
@click.option("--https", is_flag=True, help="With the certificate that the manifest names.")
@click.option("--owners", help="The server's socket for requests about submitted bots.")
def main(
    data: Path,
    listen: str,
    join: str,
    auth: str,
    tls_port: int | None,
    https: bool,
    owners: str | None,
) -> None:
    if sys.platform != "win32":
        os.nice(5)  # However many watch, the referee and the bots come first.
    inherited = listen.startswith("fd://")
    listener = socket.socket(fileno=int(listen.removeprefix("fd://"))) if inherited else bind(*_split(listen))
    archive = Archive(Index(data / INDEX), data, current=True)
    serve(
        Site(archive, Live(_Stdio(), archive.index.aliases), Join(*_split(join), auth, tls_port), owners),
        listener,
        address=data / CONTROL,
        tls=renewing_context(lambda: archive.settings().site_certificate) if https else None,
    )


if __name__ == "__main__":
    main()
