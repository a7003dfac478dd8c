"""From what a user types, a BOT, to a Program."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from arena.core.protocol.names import HOUSE_BOTS, HOUSE_PREFIX, NAME_RULE, is_entry, is_house
from arena.errors import ArenaError, UsageError, suggest
from arena.results.log.disk import temporary_folder
from arena.runtime.programs import commands
from arena.runtime.programs.archives import archive_stem
from arena.runtime.programs.languages import LANGUAGES, recipe_for
from arena.runtime.programs.main_file import has_script, no_code, program_in
from arena.runtime.programs.program import PYTHON, Program, Recipe, name_from
from arena.runtime.programs.submissions import read_submission
from arena.runtime.sandbox.installed import ARENA_PACKAGE
from arena.text import printable

_ASSIGNMENT = re.compile(r"[A-Z_][A-Z0-9_]*=")
_LABEL = re.compile(r"([^\s=/\\'\"]*)=(.*)", re.DOTALL)
# These are programs too, but after DEBUG= they are surely values.
_VALUES = {"true", "false", "yes", "test"}


def resolve(bot: str | Sequence[str], folder: Path | None = None, *, name: str | None = None) -> Program:
    """Read a house bot's name, a source file, a folder, an archive or a command, after an optional `NAME=`.

    A list is a command that is already split. Paths are relative to `folder`, by default the current one.
    """
    folder = (folder or Path()).absolute()
    if any("\0" in part for part in bot):
        raise UsageError("a bot's command cannot hold a NUL character")
    try:
        if isinstance(bot, str):
            label, bot = _split_label(bot.strip(), folder)
            name = label if name is None else name
            program = _from_word(bot, folder) or _from_line(bot, folder)
        else:
            program = _from_words(bot, folder)
    except OSError as error:
        raise _unreadable(error) from None
    if name is None or name == program.name:
        return program
    if not is_entry(name):
        raise UsageError(f"'{printable(name)}' cannot be a bot's name: use {NAME_RULE}")
    if is_house(name):
        raise UsageError(f"{name} cannot be a bot's name: {HOUSE_PREFIX} is reserved for the house bots")
    return replace(program, name=name)


def house_bot(name: str) -> Program:
    if name not in HOUSE_BOTS:
        raise UsageError(f"there is no house bot {printable(name)}: {suggest(name, HOUSE_BOTS)}")
    # -P and the choice of folder keep a user's own arena/ or random.py off the import path.
    arguments = ("-P", "-m", "arena.bots.house", name)
    recipe = Recipe((PYTHON, *arguments))
    return Program(name, (sys.executable, *arguments), ARENA_PACKAGE.parent, (), recipe, house=True)


def _unreadable(error: OSError) -> UsageError:
    return UsageError(f"cannot read {printable(str(error.filename))}: {error.strerror}")


def _existing(word: str, folder: Path) -> Path | None:
    # pathlib raises for an unknown ~user and for an overlong word, and leaves `..` in place.
    path = os.path.normpath(folder / os.path.expanduser(word))  # noqa: PTH111
    return Path(path) if word and os.path.exists(path) else None  # noqa: PTH110


def _split_label(text: str, folder: Path) -> tuple[str | None, str]:
    """Take `NAME=` off the front, unless it is in a file's name or sets a variable, as in `FOO=1 cmd`."""
    labelled = _LABEL.fullmatch(text)
    if not labelled or _existing(text, folder):
        return None, text
    label, rest = labelled.groups()
    if _ASSIGNMENT.match(text) and not _existing(rest, folder):
        first, *others = commands.split(text)
        value = first.partition("=")[2]
        command = next((word for word in others if not _ASSIGNMENT.match(word)), "")
        is_value = value in _VALUES or not (_ASSIGNMENT.match(value) or commands.find(value, folder))
        # Before a bare file, a word may as well be a mistyped interpreter, but a number cannot.
        is_number_before_file = not value[:1].isalpha() and _existing(command, folder)
        if is_value and (commands.is_path(command) or shutil.which(command) or is_number_before_file):
            return None, text
    return label, rest.strip()


def _from_word(word: str, folder: Path) -> Program | None:
    if word.lower() in HOUSE_BOTS:
        return house_bot(word.lower())
    if not (path := _existing(word, folder)):
        return None
    if path.is_file() and path.suffix.lower() in LANGUAGES:
        return _from_source(path)
    if path.is_dir() or archive_stem(path.name) or not commands.is_program(path):
        return _from_submission(path)
    return _from_command([str(path)], folder)


def _from_line(line: str, folder: Path) -> Program:
    """A line that runs nothing may be one path, with spaces or an apostrophe, and is then named whole."""
    try:
        return _from_words(commands.split(line), folder)
    except UsageError as error:
        first, *others = line.split() or [""]
        runs = commands.find(first, folder) or _ASSIGNMENT.match(first) or first.startswith(("'", '"'))
        if runs or not (others or "'" in line):
            raise
        raise UsageError(f"there is no file or folder {printable(line)}; as a command, {error}") from None


def _from_source(path: Path) -> Program:
    recipe = recipe_for(path)
    argv = () if recipe.build else commands.launchable((*recipe.run[:-1], str(path)), path.parent)
    return Program(name_from(path.stem), argv, path.parent, (path,), recipe, source=path)


def _from_submission(path: Path) -> Program:
    if has_script(path):
        return program_in(path)
    try:
        program = read_submission(path, temporary_folder() / "bot")
    except ArenaError as error:
        raise UsageError(f"{printable(path.name)}: {error}") from None
    return replace(
        program, name=name_from(path.name if path.is_dir() else archive_stem(path.name) or path.stem)
    )


def _from_words(words: Sequence[str], folder: Path) -> Program:
    words, env = list(words), []
    while words and _ASSIGNMENT.match(words[0]):
        key, _, value = words.pop(0).partition("=")
        env.append((key, value))
    if not words or not words[0]:
        raise UsageError(
            "a bot is a house bot's name, a source file, a folder or a command, and this is empty"
        )
    program = _from_word(words[0], folder) if len(words) == 1 else None
    return replace(program or _from_command(words, folder), env=tuple(env))


def _from_command(words: list[str], folder: Path) -> Program:
    words = [str(_existing(word, folder) or word) if word.startswith("~/") else word for word in words]
    first = words[0]
    found = commands.find(first, folder)
    if not found:
        raise _not_found(first)
    source = None
    if (language := LANGUAGES.get(found.suffix.lower())) and (source := _existing(first, folder)):
        if language.build:
            raise UsageError(f"{printable(first)} takes no arguments: build it, and give the command to run")
        words = [*language.run[:-1], *words]
    elif not commands.is_program(found):
        raise no_code([found], found.parent)

    run, places = list(words), dict[Path, str]()
    for index, word in enumerate(words):
        path = _existing(word, folder)
        if index and words[index - 1] == "-m":
            module = word.partition(".")[0]
            if path := _existing(module, folder) or _existing(f"{module}.py", folder):
                places[path] = path.name
        elif path and _is_own(path, folder) and (index or _is_own_program(path, found)):
            inside = path.is_relative_to(folder)
            place = path.relative_to(folder).as_posix() if inside else f"outside-{index}/{path.name}"
            places.setdefault(path, place)
            if not inside or index == 0 or Path(word).is_absolute() or ".." in word:
                run[index] = f"./{places[path]}"
    if words[0] == sys.executable:
        run[0] = PYTHON
    recipe = Recipe(tuple(run), places=tuple(places.values()))
    name = name_from(next(iter(places), Path(first)).stem)
    return Program(name, commands.launchable(words, folder), folder, tuple(places), recipe, source=source)


def _is_own(path: Path, folder: Path) -> bool:
    """Whether a path that a command names is part of the bot. `.`, `/tmp` and `/dev/null` are not."""
    return path.is_file() or (path.is_dir() and folder in path.parents)


def _is_own_program(path: Path, found: Path) -> bool:
    """Whether a command's first word is the bot itself, and not an installed interpreter."""
    installed = shutil.which(path.name)
    if path == Path(sys.executable) or (path.parent.parent / "pyvenv.cfg").exists():
        return False
    return path.samefile(found) and not (installed and path.samefile(installed))


def _not_found(word: str) -> UsageError:
    shown = printable(word)
    if commands.is_path(word) or Path(word).suffix.lower() in LANGUAGES or archive_stem(word):
        return UsageError(f"there is no file {shown}")
    message = f"{shown} is not a house bot, a file or an installed program"
    if word.lower().startswith("house") or get_close_matches(word.lower(), HOUSE_BOTS, cutoff=0.55):
        message += f": {suggest(HOUSE_PREFIX + word.lower().rpartition('-')[2], HOUSE_BOTS)}"
    return UsageError(message)
