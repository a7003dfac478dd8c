"""`arena serve`."""

import logging
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import trio

from arena.cli.options import PORT, host_option
from arena.core.protocol.addresses import BOT_PORT, WEB_PORT, parse_url, split_address
from arena.ladder.config import Config, load_config
from arena.ladder.service import Listeners, Modules, serve
from arena.ladder.setup import Options, Setup
from arena.ladder.store.backup import CONFIG
from arena.runtime.server.tcp import address_text
from arena.site import child
from arena.tools.grading import child as marker


@click.command("serve")
@host_option
@click.option("--port", type=PORT, default=BOT_PORT, metavar="PORT", help="For bots; 0 picks a free one.")
@click.option(
    "--web-port", type=PORT, default=WEB_PORT, metavar="PORT", help="For the site; 0 picks a free one."
)
@click.option("--web-host", metavar="HOST", help="The address for the site.  [default: that of --host]")
@click.option("--data", type=Path, default="arena-data", metavar="FOLDER", help="For the log and accounts.")
@click.option("--config", "config_file", type=Path, metavar="FILE", help="Pools, limits and more, in TOML.")
@click.option("--no-house", is_flag=True, help="Run no house bots.")
@click.option("--no-web", is_flag=True, help="Serve no site.")
def command(
    host: str,
    port: int,
    web_port: int,
    web_host: str | None,
    data: Path,
    config_file: Path | None,
    no_house: bool,
    no_web: bool,
) -> None:
    """Host a ladder, with house bots and a live site.

    Ctrl-C or SIGTERM lets running matches finish; a second one stops at once.
    """
    if not config_file and (data / CONFIG).is_file():  # It is a backup.
        click.echo(f"reading the config {(config_file := data / CONFIG)}", err=True)
    config = load_config(config_file) if config_file else Config()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
    options = Options(host, port, None if no_web else web_port, data, config_file, not no_house, web_host)

    def ready(listeners: Listeners, setup: Setup) -> None:
        with suppress(OSError):  # Its output may go to a file on the full disk.
            _announce(setup, data, listeners)

    trio.run(serve, config, options, Modules(child, marker), ready)


def _announce(setup: Setup, data: Path, listeners: Listeners) -> None:
    config, auth, site = setup.config, setup.auth, ""
    click.echo(f"listening on {address_text(listeners.bots)}")
    if listeners.web:
        site = f"{'https' if config.tls and config.tls.web else 'http'}://{address_text(listeners.web)}"
        click.echo(f"web on {site}")
    if listeners.tls:
        click.echo(f"tls on {address_text(listeners.tls)}")
    host, port, *_ = listeners.bots.getsockname()
    if public := split_address(config.public_address or ""):
        host, port = public[0], public[1] or port
    host = "localhost" if host in ("0.0.0.0", "::") else host
    shown = f"[{host}]" if ":" in host else host
    hello = "HELLO yourname" + ("" if auth == "open" else " secret=S")
    folder = subprocess.list2cmdline([data]) if sys.platform == "win32" else shlex.quote(str(data))
    invite = f"  Make an account:  arena admin invite NAME --data {folder}\n" if auth == "invite" else ""
    by_hand = f"Play by hand:     nc {host} {port}    then type: {hello}    and: PLAY {setup.practice}"
    if not setup.practice:  # The other pools' clocks are for programs.
        by_hand = f"Look around:      nc {host} {port}    then type: HELP"
    hand_in = ""
    site = site and str(
        parse_url(config.public_url or "") or re.sub(r"//(0\.0\.0\.0|\[::\])", f"//{shown}", site)
    )
    if site and setup.house and config.limits.challenges:
        by_hand = f"In a browser:     {site}/play\n  {by_hand}"
    if site and config.submissions:
        hand_in = f"  Hand it in:       arena submit {site} bot.py --name yourname    or at {site}/my\n"
    address = site if site and config.public_url else f"{shown}:{port}"
    click.echo(
        f"\n{invite}"
        f"  {by_hand}\n"
        f"  Write a bot:      arena new --lang python\n"
        f"  Enter it:         arena connect {address} -- bot.py\n"
        f"{hand_in}"
        f"  See the ratings:  arena rank {folder}\n",
        err=True,
    )
