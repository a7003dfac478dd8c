"""`arena admin`. Importing a module adds its commands to the group."""

from arena.cli.admin import accounts, results, server, submissions
from arena.cli.admin.group import command

__all__ = ["accounts", "command", "results", "server", "submissions"]
