"""A bot as something to run, and its name."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

from arena.core.protocol.names import LONGEST_PART
from arena.runtime.sandbox.bubblewrap import Sandbox

PYTHON = "{python}"
"""Stands for the arena's own interpreter, whose path differs from machine to machine."""

MADE = ("{made}",)
"""Stands for the command that runs whatever program a build makes."""

SHUTDOWN_S = 30
LADDER_STARTUP_S = 30


@dataclass(frozen=True)
class Recipe:
    """How to build and run a copy of a program's files, in any folder on any machine."""

    run: tuple[str, ...]
    build: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    """Where each of the program's files goes in the copy."""
    configure: tuple[str, ...] = ()
    """A command that comes before `build`, and shares its limits."""
    env: tuple[tuple[str, str], ...] = ()
    tool: str = ""
    """What builds it, if that is not the first word of `build`."""
    main: str = ""
    """The file that it starts from. Empty for a command, which its user chose."""
    home: str = "."
    """The subfolder that is all it needs, and that it runs in."""
    otherwise: "Recipe | None" = None
    """How to take a project as loose files, if its own build fails."""
    remark: str = ""
    """Why a build file was not followed."""


@dataclass(frozen=True)
class Program:
    name: str
    argv: tuple[str, ...]
    """Empty for a program that runs only from a copy, until `prepare` has made one."""
    folder: Path
    files: tuple[Path, ...]
    """The user's own files and folders, even once a copy is what runs."""
    recipe: Recipe
    env: tuple[tuple[str, str], ...] = ()
    seed: str = ""
    """Fixes its luck, if it seeds itself as house bots do. Unlike `env`, it is no part of a build."""
    sandbox: Sandbox | None = None
    house: bool = False
    """It comes with the arena, and so is trusted."""
    startup_s: float = 10
    """How long it may take to sign in."""
    build_output: str = ""
    """The end of what its build printed, once it is prepared."""
    how: str = ""
    """What was done, once it is prepared: `built with cmake; runs build/dice`. Empty for a command."""
    shutdown_s: float = SHUTDOWN_S
    """How long it may take to exit once its input has ended, as it may be saving what it has learnt."""
    show_stderr: bool = False
    source: Path | None = None
    """The source file that the user named, if it is to run among its neighbours as it would by hand."""

    @property
    def tcp_only(self) -> bool:
        """Whether it connects to `{host}` and `{port}`, and does not play on stdin and stdout."""
        words = (*self.recipe.run, *(value for _, value in self.env))
        return any("{host}" in word or "{port}" in word for word in words)


def name_from(text: str) -> str:
    """The valid entry name that is nearest to a file's name."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    parts = (re.sub(r"[^\w.-]+", "-", part).strip("_.-") for part in plain.split("@", 1))
    name = "@".join(part[:LONGEST_PART] for part in parts if part)
    return re.sub(r"(?i)^(house)-", r"\1_", name) or "bot"


def unique_names(programs: Iterable[Program]) -> list[Program]:
    programs = list(programs)
    names = unique(program.name for program in programs)
    return [replace(program, name=name) for program, name in zip(programs, names, strict=True)]


def unique(names: Iterable[str]) -> list[str]:
    """Number the names that have come before, in any letter case: `bot`, `bot-2`."""
    names = list(names)
    taken = {name.lower() for name in names}
    seen: set[str] = set()
    renamed = []
    for name in names:
        if name.lower() in seen:
            numbered = map(partial(_numbered, name), count(2))
            name = next(option for option in numbered if option.lower() not in taken)
            taken.add(name.lower())
        seen.add(name.lower())
        renamed.append(name)
    return renamed


def _numbered(name: str, number: int) -> str:
    account, at, version = name.partition("@")
    # A bot named `house` must not turn into a house bot.
    suffix = f"_{number}" if account.lower() == "house" else f"-{number}"
    return account[: LONGEST_PART - len(suffix)] + suffix + at + version
