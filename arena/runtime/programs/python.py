"""Which Python runs a bot outside the sandbox, what it imports, and where its debugger talks."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena.runtime.programs import commands
from arena.runtime.programs.program import Program

_SCRIPTS = Path(__file__).parent / "for_python"
_A_PYTHON = re.compile(r"(python|pypy)[\d.]*t?(\.exe)?")
_A_BOT = re.compile(rb"(?i)\bhello\b|\barena\b|\bstdin\b")
_SURVEY_S = 20


def command(words: Sequence[str], folder: Path, *, among_rivals: bool = False) -> tuple[str, ...]:
    """The command for a script and its arguments, which are the words that follow PYTHON in a recipe.

    Of its `#!` line, the active environment and our own Python, it gets the first that has its imports.
    """
    named_as_library = words[0] == "-P"
    words = words[named_as_library:]
    script = folder / words[0]
    own = commands.own_interpreter(script)
    if own and not any(_A_PYTHON.fullmatch(Path(word).name) for word in own):  # Such as `uv run`.
        return (*own, *words)
    choices = list(dict.fromkeys(filter(None, (own, _active(), (sys.executable,)))))
    rivals = _bots_beside(script) if among_rivals else []
    surveys = {}
    for python in choices if rivals or len(choices) > 1 else ():
        surveys[python] = _survey(python, script, rivals)
        if not surveys[python][0]:
            break
    python = min(surveys, key=lambda python: surveys[python][0], default=choices[0])
    if named_as_library or (surveys and surveys[python][1]):
        return (*python, str(_SCRIPTS / "libraries_first.py"), *words)
    return (*python, *words)


def debuggable(program: Program) -> Program:
    """With `breakpoint()` and `pdb` talking at our terminal."""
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


def _bots_beside(script: Path) -> list[str]:
    """A module that is no bot may be the script's own, and then it is meant to hide a library."""
    names = []
    for path in script.parent.glob("*.py"):
        with suppress(OSError):
            if path.stem.isidentifier() and path.is_file() and _A_BOT.search(path.read_bytes()):
                names.append(path.stem)
    return names


def _survey(python: Sequence[str], script: Path, rivals: Sequence[str]) -> tuple[int, bool]:
    """How many of the script's imports this Python lacks, and whether a rival has a library's name."""
    argv = [*python, str(_SCRIPTS / "survey.py"), str(script), *rivals]
    try:
        done = subprocess.run(argv, input=b"", capture_output=True, timeout=_SURVEY_S, check=True)
        missing, *hiding = done.stdout.splitlines()[-1].split()
        return int(missing), bool(hiding)
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        return sys.maxsize, False
