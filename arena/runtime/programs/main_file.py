"""What a folder's bot is: its `run` script says, or else its build file, or else its loose files show."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from arena.errors import ArenaError, UsageError
from arena.runtime.programs import commands
from arena.runtime.programs.languages import LANGUAGES
from arena.runtime.programs.loose import (
    MAIN_NAMES,
    TOOL,
    Source,
    loose_recipe,
    main_source,
    read_sources,
    shown,
)
from arena.runtime.programs.program import Program, Recipe, name_from
from arena.runtime.programs.toolchains import PACKAGE, TOOLCHAINS, Project, Toolchain, is_package
from arena.text import printable

SCRIPTS = ("run", "build")
_BUILD_FILES = {name: row for row in TOOLCHAINS for name in row.files}
_LIBRARIES = {"node_modules", "site-packages", "__MACOSX"}
_MOST_PROJECTS = 20
_INSTEAD = {
    **dict.fromkeys((".7z", ".rar", ".gz", ".bz2", ".xz", ".zst"), "hand in a zip or a tar.gz"),
    ".ts": "compile it, and hand in the JavaScript",
    ".ipynb": "export the notebook as a .py file",
}


def has_script(folder: Path) -> bool:
    # Unlike Path.is_file, this does not raise for a command that is too long to be a path.
    return any(os.path.isfile(folder / script) for script in SCRIPTS)  # noqa: PTH113


def is_project(names: Iterable[str]) -> bool:
    """Whether a folder whose files have these names says how it is run, and so holds one bot."""
    return any(name in SCRIPTS or name in _BUILD_FILES for name in names)


def has_code(folder: Path) -> bool:
    return any(is_project([path.name]) or _is_source(path) for path in _files(folder))


def speaks(folder: Path) -> bool:
    """Whether anything in it looks like a bot, and not only like a part of one."""
    sources = read_sources(list(filter(_is_source, _files(folder))))
    return has_script(folder) or any(source.speaks for source in sources)


def program_in(folder: Path) -> Program:
    """The bot that a folder holds. Raises UsageError."""
    recipe = _recipe(folder)
    home = folder / recipe.home
    return Program(name_from(folder.name), (), home, (home,), replace(recipe, places=(".",), home="."))


def no_code(files: list[Path], folder: Path) -> UsageError:
    """The refusal of files among which there is nothing to run."""
    for suffix, remedy in _INSTEAD.items():
        if found := [path for path in files if path.suffix.lower() == suffix]:
            return UsageError(f"cannot run {shown(found, folder)}: {remedy}")
    only = f"only {shown(files, folder)}" if files else "nor any other file"
    kinds = f"{' '.join(LANGUAGES)}, or a script with #!"
    return UsageError(f"there is no source file ({kinds}), build file or run script, {only}")


def _recipe(folder: Path) -> Recipe:
    if has_script(folder):
        return _scripted(folder, folder)
    walked = list(_files(folder))
    files = sorted(walked, key=lambda path: len(path.parts))
    if scripts := [path for path in files if path.name == "run"]:
        if (level := [path for path in scripts if len(path.parts) == len(scripts[0].parts)])[1:]:
            raise UsageError(f"there are several run scripts ({shown(level, folder)}): keep one")
        return _scripted(scripts[0].parent, folder)
    sources, remark = read_sources(list(filter(_is_source, walked))), ""
    for row, project in _projects(files, sources, folder):
        inside = [source for source in sources if project.folder in source.path.parents]
        main = _stand_in(row, project, inside)
        try:
            if recipe := _project_recipe(row, project, main, inside):
                return replace(recipe, home=project.folder.relative_to(folder).as_posix())
        except ArenaError as error:
            if not main:
                raise UsageError(f"{shown([project.file], folder)}: {error}") from None
            remark = remark or f"{shown([project.file], folder)} was not followed: {error}"
    if not sources:
        raise no_code(files, folder)
    return replace(loose_recipe(main_source(sources, folder).path, sources, folder), remark=remark)


def _scripted(home: Path, folder: Path) -> Recipe:
    build = ("./build",) if (home / "build").is_file() else ()
    return Recipe(("./run",), build, main="run", home=home.relative_to(folder).as_posix())


def _projects(files: list[Path], sources: list[Source], folder: Path) -> list[tuple[Toolchain, Project]]:
    """The build files that may be the bot's, from the top down.

    That of a library, a report or an old version is not: it has no bot beneath it, or it has one above.
    """
    guess, found = _guess(sources, folder), []
    bots = [source.path for source in sources if source.speaks] or ([guess.path] if guess else [])
    above = guess.path.parent if guess and (guess.speaks or guess.path.stem in MAIN_NAMES) else None
    for file in [path for path in files if path.name in _BUILD_FILES][:_MOST_PROJECTS]:
        row, home = _BUILD_FILES[file.name], file.parent
        if file.name == PACKAGE:
            if home == folder or not is_package(home):
                continue
            home = home.parent.parent if home.parent.name == "src" and home.parent != folder else home.parent
        if above not in home.parents and (not bots or any(home in bot.parents for bot in bots)):
            own = [each for each in sources if each.path.suffix in row.suffixes and home in each.path.parents]
            found.append((row, Project(file, home, own)))
    homes = {project.folder for _, project in found}
    # Of two side by side, neither decides, and the loose files then show that there are two bots.
    found = [
        each
        for each in found
        if all(each[1].folder.is_relative_to(home) or home.is_relative_to(each[1].folder) for home in homes)
    ]
    return sorted(
        found, key=lambda each: (len(each[1].folder.parts), list(_BUILD_FILES).index(each[1].file.name))
    )


def _stand_in(row: Toolchain, project: Project, inside: list[Source]) -> Source | None:
    """What to run if the project's files have to be taken as loose ones: never a mere packing script."""
    main = _guess(project.sources if project.speaks else inside, project.folder)
    if not main or TOOL.fullmatch(main.path.stem):
        return None
    return main if main.plays or main.path.stem in MAIN_NAMES or main.path.suffix in row.suffixes else None


def _project_recipe(
    row: Toolchain, project: Project, main: Source | None, inside: list[Source]
) -> Recipe | None:
    """Raises ArenaError for a build file that cannot be followed."""
    loose = loose_recipe(main.path, inside, project.folder) if main else None
    is_foreign = main and main.plays and main.path.suffix not in row.suffixes
    if isinstance(row.recipe, Recipe):
        recipe = replace(row.recipe, main=project.file.name, otherwise=loose)
        if not (loose and is_foreign):
            return recipe
        # It builds only a part, such as a library in C for a bot in Python.
        return None if loose.build or loose.home != "." else replace(recipe, run=loose.run, main=loose.main)
    if is_foreign or not (planned := row.recipe(project)):
        return None
    idle = [each.path for each in project.sources if not each.plays]
    if main and main.plays and main.starts and project.folder / planned.main in idle:
        raise ArenaError(f"{printable(planned.main)} does not say HELLO")
    return replace(planned, otherwise=loose if planned.build else None)


def _guess(sources: list[Source], folder: Path) -> Source | None:
    with suppress(UsageError):
        return main_source(sources, folder) if sources else None
    return None


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _LIBRARIES and name[0] != ".")
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in LANGUAGES or commands.names_its_interpreter(path)
