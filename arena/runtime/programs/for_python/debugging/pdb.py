"""Python's own `pdb`, at the arena's terminal, as a bot's stdin and stdout carry the protocol.

This folder is on a bot's PYTHONPATH when there is no clock. It runs under whichever Python the bot has.
"""

import os

_real = os.path.join(os.path.dirname(os.__file__), "pdb.py")
with open(_real, "rb") as _file:
    exec(compile(_file.read(), _real, "exec"))


def _at_terminal(init):
    def terminal(variable, flag, mode):
        if not os.environ.get(variable):
            raise RuntimeError("the debugger needs the arena to be run in a terminal")
        descriptor = os.open(os.environ[variable], flag | getattr(os, "O_NOCTTY", 0))
        return open(descriptor, mode, 1, encoding="utf-8", errors="replace")

    def __init__(self, completekey="tab", stdin=None, stdout=None, *args, **options):
        stdin = stdin or terminal("ARENA_KEYBOARD", os.O_RDONLY, "r")
        stdout = stdout or terminal("ARENA_SCREEN", os.O_WRONLY, "w")
        init(self, completekey, stdin, stdout, *args, **options)

    return __init__


globals()["Pdb"].__init__ = _at_terminal(globals()["Pdb"].__init__)
