"""The compilers and Python packages that sandboxed bots have, with their versions."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.program import PYTHON, Recipe
from arena.runtime.programs.toolchains import TOOLCHAINS
from arena.runtime.sandbox.installed import installed

_PATIENCE_S = 30
_LIST_PACKAGES = (
    "import importlib.metadata as m\nfor each in m.distributions(): print(each.name, each.version)"
)


@dataclass(frozen=True)
class Software:
    """The version of each tool and package, by its name."""

    tools: dict[str, str]
    packages: dict[str, str]


@cache
def software(python: Path | None) -> Software:
    """Ask each tool, which takes about a second. `python` is the sandbox's. Raises UsageError."""
    shown = installed(python)

    def ask(argv: Sequence[str]) -> str:
        with suppress(OSError, subprocess.SubprocessError):
            env = {"PATH": shown.search_path, "LANG": "C.UTF-8"}
            return subprocess.check_output(
                argv, input=b"", stderr=subprocess.DEVNULL, cwd="/", env=env, timeout=_PATIENCE_S
            ).decode(errors="replace")
        return ""

    recipes = [*LANGUAGES.values(), *(row.recipe for row in TOOLCHAINS if isinstance(row.recipe, Recipe))]
    tools = {}
    for tool in dict.fromkeys(recipe.tool or (recipe.build or recipe.run)[0] for recipe in recipes):
        name, program = ("python", shown.interpreter) if tool == PYTHON else (tool, tool)
        if version := re.search(r"\d+(\.\d+)+", ask([program, "version" if tool == "go" else "--version"])):
            tools[name] = version[0]
    listing = ask([shown.interpreter, "-I", "-c", _LIST_PACKAGES])
    return Software(tools, dict(sorted(re.findall(r"(?m)^(\S+) (\S+)$", listing.lower()))))
