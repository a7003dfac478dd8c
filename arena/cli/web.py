"""`arena web`: the site, for any logs."""

from functools import partial

import click


@click.command()
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--host", default="127.0.0.1", help="The address to listen on; 0.0.0.0 opens it to others.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=7655, metavar="PORT", help="0 picks a free one."
)
def command(logs: tuple[str, ...], host: str, port: int) -> None:
    """Browse logs: leaderboards, entries and replays.

    A LOG is a file, a .gz file, a data folder, or - for standard input. The logs are indexed once, at the
    start, and are not changed.
    """
    from arena.web.serving import serve_logs  # `arena --help` should not pay for a web server.

    serve_logs(logs, host, port, partial(click.echo, err=True), lambda at: click.echo(f"web on http://{at}"))
