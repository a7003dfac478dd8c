"""`arena check`: does a bot keep to the protocol?"""

from typing import Any

import click
import trio

from arena.cli.options import BOT_HELP, Between, bot_options, read_bot
from arena.core.game.presets import PRESETS, parse_rules
from arena.runtime.check.steps import check


@click.command("check", epilog=BOT_HELP)
@click.argument("bot", nargs=-1, required=True, metavar="BOT")
@click.option(
    "--rules", multiple=True, metavar="RULES", help="Check these rules, not every preset. May be repeated."
)
@click.option(
    "--timeout",
    type=Between(1, 86_400),
    default=10,
    metavar="SECONDS",
    help="The wait for any one line, and by default for --startup.",
)
@bot_options(startup_s=None)
def command(
    bot: tuple[str, ...], rules: tuple[str, ...], timeout: int, startup_s: float | None, **starting: Any
) -> None:
    """Check a bot against the protocol, step by step.

    The first step that fails is shown with its dialogue and a fix. For a bot that speaks only TCP, put
    {host} and {port} in its command.
    """
    rule_sets = {text: parse_rules(text) for text in rules} or PRESETS
    trio.run(check, read_bot(bot, startup_s=startup_s or timeout, **starting), rule_sets, timeout)
