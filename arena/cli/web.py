"""`arena web`: the site, for any logs."""

from functools import partial

import click

from arena.cli.options import LOG_HELP, PORT, host_option, read_log
from arena.core.protocol.addresses import WEB_PORT


@click.command(epilog=LOG_HELP)
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@host_option
@click.option("--port", type=PORT, default=WEB_PORT, metavar="PORT", help="For the site; 0 picks a free one.")
def command(logs: tuple[str, ...], host: str, port: int) -> None:
    """Browse logs: leaderboards, entries and replays.

    The logs are indexed once, at the start, and are not changed.
    """
    from arena.site.serving import serve_logs  # `arena --help` should not pay for a web server.

    logs = tuple(map(read_log, logs))
    serve_logs(logs, host, port, partial(click.echo, err=True), lambda at: click.echo(f"web on http://{at}"))
