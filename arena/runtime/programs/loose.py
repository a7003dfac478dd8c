"""Loose files, which have no build file to say what they are: which is the bot, and how it is built."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from arena.errors import UsageError
from arena.runtime.programs.languages import LANGUAGES, recipe_for
from arena.runtime.programs.program import Recipe
from arena.text import printable, shortened

MAIN_NAMES = {"bot", "main", "__main__", "index", "run"}
TOOL = re.compile(
    r"(?i:tests?([_-].*)?|.*[_.-]tests?|.*\.config|setup|conftest|build|compile|gradlew|mvnw)|.*Tests?"
)
_SPEAKS = re.compile(r"\bHELLO\b|\barena\.bots\b|\bfrom arena import\b")
_STARTS = {
    ".py": r"(?m)^\ufeff?(?:(?:if|for|while|try|with|raise)\b|[\w.]+\()",
    ".js": r"require\.main|\A(?![\s\S]*\bexports?\b)",
    **dict.fromkeys((".c", ".cpp"), r"\bmain\s*\("),
    **dict.fromkeys((".go", ".rs", ".java"), r"\b(?:func|fn|void)\s+main\s*\("),
    ".jar": r"\A(?!)",  # So that any source is preferred to a library.
}
"""What a file has if it does something when it is run, and is not only there to be imported."""
_READ_BYTES = 1 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    starts: bool
    speaks: bool
    """It has the protocol's first word, or imports the library that says it."""
    uses: set[str]
    """The names of the other sources that it mentions."""
    plays: bool = False
    """It speaks, or is a few imports away from a source that does."""


def read_sources(paths: list[Path]) -> list[Source]:
    names = set(map(_name, paths))
    sources = [_read(path, names) for path in paths]
    playing = {source.path for source in sources if source.speaks}
    for _ in range(4):
        names = set(map(_name, playing))
        playing.update(source.path for source in sources if source.uses & names)
    return [replace(source, plays=source.path in playing) for source in sources]


def main_source(sources: list[Source], folder: Path) -> Source:
    """The source that is evidently the bot. Each sign narrows the choice, unless it would leave nothing."""
    left = sources

    def prefer(sign: Callable[[Source], bool]) -> None:
        nonlocal left
        left = [source for source in left if sign(source)] or left

    prefer(lambda source: source.starts)
    prefer(lambda source: not TOOL.fullmatch(source.path.stem))
    prefer(lambda source: source.plays)
    top = min(len(source.path.parts) for source in left)
    prefer(lambda source: len(source.path.parts) == top)
    prefer(lambda source: source.path.stem.lower() in MAIN_NAMES)
    if left[0].path.stem.lower() in MAIN_NAMES:  # main.py may start bot.py, but train.py only borrows it.
        used = {name for source in left for name in source.uses}
        prefer(lambda source: source.path.stem not in used)
    prefer(lambda source: source.speaks)
    if len(left) > 1:
        names = shown((source.path for source in left), folder)
        raise UsageError(f"any of {names} could be the bot: keep one, or add a script called run")
    return left[0]


def loose_recipe(main: Path, sources: list[Source], folder: Path) -> Recipe:
    """Run `main` from where its author would, built with the sources of its language that do not start."""
    is_java = main.suffix == ".java"  # Its folders are its packages.
    home = main.parent.parent if main.parent.name == "src" and main.parent != folder else main.parent
    home = folder if is_java else home
    parts = [
        source.path
        for source in sources
        if source.path.suffix == main.suffix != ".rs"  # rustc finds the modules itself.
        and (is_java or source.path.parent == main.parent)
        and not (source.starts or TOOL.fullmatch(source.path.stem) or source.path == main)
    ]
    words = [f"./{path.relative_to(home).as_posix()}" for path in (main, *parts)]
    jars = [source.path.relative_to(folder) for source in sources if source.path.suffix == ".jar"]
    recipe = recipe_for(main, words, jars) if main.suffix.lower() in LANGUAGES else Recipe((words[0],))
    if recipe.build[:1] in (("cc",), ("c++",)) and (home / "include").is_dir():
        recipe = replace(recipe, build=(*recipe.build, "-idirafter", "include"))
    return replace(recipe, places=(".",), main=words[0][2:], home=home.relative_to(folder).as_posix())


def shown(paths: Iterable[Path], folder: Path) -> str:
    return printable(shortened(", ".join(path.relative_to(folder).as_posix() for path in paths), 200))


def _name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _read(path: Path, names: set[str]) -> Source:
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        text = "" if suffix == ".jar" else file.read(_READ_BYTES).decode(errors="replace")
    naming = "\n".join(re.findall(r"(?m)^[ \t\ufeff]*(?:import|from) .*", text)) if suffix == ".py" else text
    uses = names.intersection(re.findall(r"\w+", naming)) - {_name(path)}
    return Source(path, bool(re.search(_STARTS.get(suffix, ""), text)), bool(_SPEAKS.search(text)), uses)
