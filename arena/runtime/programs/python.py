"""Which Python runs a bot outside the sandbox, what it imports, and where its debugger talks."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from arena.runtime.programs import commands
from arena.runtime.programs.program import Program

_SCRIPTS = Path(__file__).parent / "for_python"
_A_PYTHON = re.compile(r"(python|pypy)[\d.]*t?(\.exe)?")
_A_BOT = re.compile(rb"(?i)\bhello\b|\barena\b|\bstdin\b")
_IMPORTS_ARENA = re.compile(rb"(?m)^\s*(from|import) arena\b")


def command(words: Sequence[str], script: Path, *, among_rivals: bool = False) -> tuple[str, ...]:
    """The command for the words that follow PYTHON in a recipe, which run `script`.

    It gets the Python on its `#!` line, or else the active environment's, or else ours. If it imports
    `arena`, those without the arena are passed over.
    """
    named_as_library = words[0] == "-P"
    words = words[named_as_library:]
    own = commands.own_interpreter(script)
    if own and not any(_A_PYTHON.fullmatch(Path(word).name) for word in own):  # Such as `uv run`.
        return (sys.executable, *words) if words[0] == "-c" else (*own, *words)
    others = [python for python in (own, _active()) if python]
    if any(
        _mentions(each, _IMPORTS_ARENA) for each in ([script] if among_rivals else script.parent.glob("*.py"))
    ):
        others = [python for python in others if shutil.which("arena", path=Path(python[0]).parent)]
    python = others[0] if others else (sys.executable,)
    if named_as_library or (among_rivals and any(map(_hides_a_library, script.parent.glob("*.py")))):
        return (*python, str(_SCRIPTS / "libraries_first.py"), *words)
    return (*python, *words)


def debuggable(program: Program) -> Program:
    """Return the program with `breakpoint()` and `pdb` talking at our terminal."""
    env = dict(program.env)
    path = (str(_SCRIPTS / "debugging"), env.get("PYTHONPATH", os.environ.get("PYTHONPATH")))
    env["PYTHONPATH"] = os.pathsep.join(filter(None, path))
    if sys.platform == "win32":
        env |= {"ARENA_KEYBOARD": "CONIN$", "ARENA_SCREEN": "CONOUT$"}
    elif os.isatty(0):
        env |= dict.fromkeys(("ARENA_KEYBOARD", "ARENA_SCREEN"), os.ttyname(0))
    return replace(program, env=tuple(env.items()))


def _active() -> tuple[str, ...]:
    if prefix := os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX"):
        for place in ("bin/python", "Scripts/python.exe", "python.exe"):
            if os.access(python := Path(prefix, place), os.X_OK):
                return (str(python),)
    return ()


def _hides_a_library(module: Path) -> bool:
    """Whether it is a bot with a library's name. A module that is no bot may be meant to hide one."""
    name = module.stem
    return name.isidentifier() and name != "__main__" and bool(find_spec(name)) and _mentions(module, _A_BOT)


def _mentions(file: Path, pattern: re.Pattern[bytes]) -> bool:
    with suppress(OSError):
        return file.is_file() and bool(pattern.search(file.read_bytes()))
    return False
