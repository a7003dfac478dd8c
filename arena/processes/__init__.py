"""Starting, sandboxing and ending bot processes.

A bot goes through three steps: `resolve` reads what the user typed, `prepare` builds it and checks
that it can run, and `start` runs it, as often as needed.
"""

from arena.processes.building import prepare
from arena.processes.files import fingerprint, pack, unpack
from arena.processes.program import Program, unique_names
from arena.processes.resolving import house_bot, list_submissions, resolve
from arena.processes.running import Running, start
from arena.processes.sandbox import Sandbox
from arena.processes.supervising import supervise

__all__ = [
    "Program",
    "Running",
    "Sandbox",
    "fingerprint",
    "house_bot",
    "list_submissions",
    "pack",
    "prepare",
    "resolve",
    "start",
    "supervise",
    "unique_names",
    "unpack",
]
