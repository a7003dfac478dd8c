"""`arena check`: does a bot keep to the protocol?"""

from typing import Any

import click
import trio

from arena.cli.like import like_options
from arena.cli.options import BOT_HELP, Between, bot_options, read_bot
from arena.core.game.presets import PRESETS, parse_rules
from arena.runtime.check.steps import check
from arena.tools.terms import Terms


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
@like_options
def command(
    bot: tuple[str, ...],
    rules: tuple[str, ...] | str,
    timeout: int,
    startup_s: float | None,
    like: Terms | None,
    **starting: Any,
) -> None:
    """Check a bot against the protocol, step by step.

    The first step that fails is shown with its dialogue and a fix. For a bot that speaks only TCP, put
    {host} and {port} in its command. With --like, the last step is that ladder's check of an upload.
    """
    named = [rules] if isinstance(rules, str) else rules
    rule_sets = {text: parse_rules(text) for text in named} or PRESETS
    pool, limits = (like.pool, like.sandbox) if like else (None, None)
    program = read_bot(bot, startup_s=startup_s or timeout, limits=limits, **starting)
    trio.run(check, program, rule_sets, timeout + (pool.move_ms or 0) // 1000 if pool else timeout, pool)
