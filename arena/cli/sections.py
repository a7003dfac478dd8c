"""A group of commands whose help lists them under headings."""

from collections.abc import Mapping
from typing import Any

import click


class SectionedGroup(click.Group):
    def __init__(self, *args: Any, sections: Mapping[str, str], **options: Any) -> None:
        """`sections` has, for each heading, the names of its commands with spaces between."""
        super().__init__(*args, **options)
        self._sections = {heading: names.split() for heading, names in sections.items()}

    def add_to_section(self, heading: str, command: click.Command) -> None:
        self.add_command(command)
        self._sections[heading].append(command.name or "")

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in self._sections.values() for name in names]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading, names in self._sections.items():
            commands = {name.ljust(width): self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(name, c.get_short_help_str(80)) for name, c in commands.items() if c])
