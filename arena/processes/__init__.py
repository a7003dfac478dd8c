"""Starting, sandboxing and ending bot processes.

A bot goes through three steps: `resolve` reads what the user typed, `prepare` builds it and checks
that it can run, and `attach` starts it and joins it to the arena, as often as needed.
"""

from arena.processes.attaching import Attached, attach
from arena.processes.building import prepare, prepared
from arena.processes.files import fingerprint, pack, unpack
from arena.processes.program import Program, unique_names
from arena.processes.resolving import house_bot, list_submissions, resolve
from arena.processes.running import Running, start
from arena.processes.sandbox import Sandbox
from arena.processes.supervising import supervise

__all__ = [
    "Attached",
    "Program",
    "Running",
    "Sandbox",
    "attach",
    "fingerprint",
    "house_bot",
    "list_submissions",
    "pack",
    "prepare",
    "prepared",
    "resolve",
    "start",
    "supervise",
    "unique_names",
    "unpack",
]
