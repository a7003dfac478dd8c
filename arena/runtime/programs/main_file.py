"""Which of a folder's files is the bot, and how it is built with the rest."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from arena.errors import UsageError
from arena.runtime.programs import commands
from arena.runtime.programs.languages import LANGUAGES, recipe_for
from arena.runtime.programs.program import Program, Recipe, name_from
from arena.text import printable, shortened

SCRIPTS = ("run", "build")
_LIBRARIES = {"node_modules", "site-packages", "venv", "__MACOSX"}
_MAIN_NAMES = {"bot", "main", "__main__", "index", "run"}
_TOOL = re.compile(r"(?i:tests?([_-].*)?|.*[_.-]tests?|setup|conftest|build|compile|gradlew|mvnw)|.*Tests?")
_SPEAKS = re.compile(r"\bHELLO\b|\barena\.bots\b|\bfrom arena import\b")
_C_MAIN = r"\bmain\s*\("
_STARTS = {
    ".py": r"(?m)^(?:(?:if|for|while|try|with|raise)\b|[\w.]+\()",
    ".js": r"require\.main|\A(?![\s\S]*\bexports?\b)",
    ".c": _C_MAIN,
    ".cpp": _C_MAIN,
    ".go": r"\bfunc main\(",
    ".rs": r"\bfn main\s*\(",
    ".java": r"\bvoid\s+main\s*\(",
}
"""What a file has if it does something when it is run, and is not only there to be imported."""
_COMPILED_TOGETHER = {".c", ".cpp", ".go", ".java"}
_OTHER_ARCHIVES = {".7z", ".rar", ".tar", ".tgz", ".gz", ".bz2", ".xz"}
_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class _Source:
    path: Path
    starts: bool
    speaks: bool
    """It has the protocol's first word, or uses the library that says it."""
    uses: set[str]
    """The stems of the other sources that it names."""

    @property
    def is_tool(self) -> bool:
        return _TOOL.fullmatch(self.path.stem) is not None


def has_script(folder: Path) -> bool:
    # Unlike Path.is_file, this does not raise for a command that is too long to be a path.
    return any(os.path.isfile(folder / script) for script in SCRIPTS)  # noqa: PTH113


def has_code(folder: Path) -> bool:
    return any(path.name in SCRIPTS or _is_source(path) for path in _files(folder))


def speaks(folder: Path) -> bool:
    """Whether anything in it looks like a bot, and not only like a part of one."""
    return has_script(folder) or any(_read(path, set()).speaks for path in _files(folder) if _is_source(path))


def main_file(program: Program) -> str:
    """The script or source that a folder's program starts from."""
    words = (*program.recipe.build[1:], *program.recipe.run)
    files = (program.folder / word for word in words if word.startswith("./"))
    found = next(
        (path for path in files if path.is_file() and (path.name == "run" or _is_source(path))), None
    )
    return found.relative_to(program.folder).as_posix() if found else ""


def program_in(folder: Path) -> Program:
    """The bot that a folder holds: its `run` script, or else its evident main file. Raises UsageError."""
    name = name_from(folder.name)
    if has_script(folder):
        return _scripted(name, folder)
    files = list(_files(folder))
    if scripted := _shallowest([path for path in files if path.name == "run"]):
        if len(scripted) > 1:
            raise UsageError(f"there are several run scripts ({_listed(scripted, folder)}): keep one")
        return _scripted(name, scripted[0].parent)
    paths = [path for path in files if _is_source(path)]
    if not paths:
        raise UsageError(_no_code(files, folder))
    stems = {path.stem for path in paths}
    sources = [_read(path, stems) for path in paths]
    likely = _likeliest(sources)
    if len(likely) > 1:
        raise UsageError(
            f"any of {_listed(likely, folder)} could be the bot: keep one, or add a script called run"
        )
    home = _home(likely[0], folder)
    return Program(name, (), home, (home,), _recipe(likely[0], sources, home))


def _scripted(name: str, folder: Path) -> Program:
    build = ("./build",) if (folder / "build").is_file() else ()
    return Program(name, (), folder, (folder,), Recipe(("./run",), build, (".",)))


def _likeliest(sources: list[_Source]) -> list[Path]:
    """Each sign narrows the choice, unless it would leave nothing."""
    left = sources

    def prefer(sign: Callable[[_Source], bool]) -> None:
        nonlocal left
        left = [source for source in left if sign(source)] or left

    playing = {source.path for source in sources if source.speaks}
    for _ in range(3):  # The protocol may be a few imports away from the main file.
        stems = {path.stem for path in playing}
        playing.update(source.path for source in sources if source.uses & stems)
    prefer(lambda source: source.starts)
    prefer(lambda source: not source.is_tool)
    prefer(lambda source: source.path in playing)
    top = set(_shallowest([source.path for source in left]))
    prefer(lambda source: source.path in top)
    prefer(lambda source: source.path.stem.lower() in _MAIN_NAMES)
    if left[0].path.stem.lower() in _MAIN_NAMES:  # main.py may start bot.py, but train.py only borrows it.
        used = {stem for source in left for stem in source.uses}
        prefer(lambda source: source.path.stem not in used)
    prefer(lambda source: source.speaks)
    return [source.path for source in left]


def _home(main: Path, folder: Path) -> Path:
    """Where its author would have run it from."""
    if main.parent == folder or main.suffix == ".java":  # Java's folders are its packages.
        return folder
    return main.parent.parent if main.parent.name == "src" else main.parent


def _recipe(main: Path, sources: list[_Source], home: Path) -> Recipe:
    def word(path: Path) -> str:
        return f"./{path.relative_to(home).as_posix()}"

    if main.suffix.lower() not in LANGUAGES:
        return Recipe((word(main),), places=(".",))
    parts = [
        word(source.path)
        for source in sources
        if main.suffix in _COMPILED_TOGETHER
        and source.path.suffix == main.suffix
        and not (source.starts or source.is_tool or source.path == main)
        and (source.path.parent == main.parent or main.suffix == ".java")
    ]
    alone = recipe_for(main)

    def fill(words: tuple[str, ...]) -> tuple[str, ...]:
        file = f"./{alone.places[0]}"
        return tuple(new for old in words for new in ([word(main), *parts] if old == file else [old]))

    return Recipe(fill(alone.run), fill(alone.build), (".",))


def _read(path: Path, stems: set[str]) -> _Source:
    with path.open("rb") as file:
        text = file.read(_READ_BYTES).decode("utf-8-sig", errors="replace")
    suffix = path.suffix.lower()
    naming = "\n".join(re.findall(r"(?m)^[ \t]*(?:import|from) .*", text)) if suffix == ".py" else text
    uses = stems.intersection(re.findall(r"\w+", naming)) - {path.stem}
    return _Source(path, bool(re.search(_STARTS.get(suffix, ""), text)), bool(_SPEAKS.search(text)), uses)


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _LIBRARIES and name[0] != ".")
        paths = (Path(parent, name) for name in sorted(names) if name[0] != ".")
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in LANGUAGES or commands.names_its_interpreter(path)


def _shallowest(paths: list[Path]) -> list[Path]:
    depth = min((len(path.parts) for path in paths), default=0)
    return [path for path in paths if len(path.parts) == depth]


def _no_code(files: list[Path], folder: Path) -> str:
    if packed := [path for path in files if path.suffix.lower() in _OTHER_ARCHIVES]:
        return f"cannot unpack {_listed(packed, folder)}: hand in a zip"
    found = f"only {_listed(files, folder)}" if files else "nor any other file"
    return f"there is no source file ({' '.join(LANGUAGES)}, or a script with #!) or run script, {found}"


def _listed(paths: list[Path], folder: Path) -> str:
    return printable(shortened(", ".join(path.relative_to(folder).as_posix() for path in paths), 200))
