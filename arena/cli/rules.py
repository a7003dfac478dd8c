"""`arena rules`: a rule set in plain words."""

import click

from arena.core.game.explain import explain
from arena.core.game.presets import PRESETS, SUMMARIES, format_rules, parse_rules


@click.command()
@click.argument("text", metavar="[RULES]", required=False)
def command(text: str | None) -> None:
    """Explain a rule set in plain words, or list the presets.

    RULES is a preset with overrides, such as classic,raise=reset,exact=true.
    """
    if text is None:
        for name in PRESETS:
            click.echo(f"{name:13}{SUMMARIES[name]}")
        click.echo("\nFor the whole of one: arena rules perudo, or arena rules classic,raise=reset", err=True)
        return
    rules = parse_rules(text)
    click.echo(f"{format_rules(rules)}\n")
    for point in explain(rules):
        click.echo(click.wrap_text(point, initial_indent="- ", subsequent_indent="  "))
