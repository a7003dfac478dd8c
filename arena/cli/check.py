"""`arena check`: does a bot keep to the protocol?"""

import click
import trio

from arena.game.presets import PRESETS, parse_rules
from arena.processes import resolve
from arena.workbench.check.run import check


@click.command("check")
@click.argument("bot", nargs=-1, required=True, metavar="BOT")
@click.option(
    "--rules", multiple=True, metavar="RULES", help="Only these, not every preset. May be repeated."
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86_400),
    default=10,
    metavar="SECONDS",
    help="The wait for any one line.",
)
def command(bot: tuple[str, ...], rules: tuple[str, ...], timeout: int) -> None:
    """Check a bot against the protocol, step by step.

    BOT is a source file, a folder with a run script, or a command; {host} and {port} in a command
    serve a bot that speaks only TCP. The first step that fails is shown with its dialogue and a fix.
    """
    rule_sets = {text: parse_rules(text) for text in rules} or PRESETS
    trio.run(check, resolve(bot[0] if len(bot) == 1 else bot), rule_sets, timeout)
