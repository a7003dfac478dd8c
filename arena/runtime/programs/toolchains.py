"""Projects: the table of build files, and for each how the project is built and run, with no network."""

import json
import os
import re
import shlex
import stat
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena.errors import ArenaError
from arena.runtime.programs.languages import JAVA, JAVAC, java_class
from arena.runtime.programs.loose import MAIN_NAMES, TOOL, Source, main_source, shown
from arena.runtime.programs.program import MADE, PYTHON, Recipe
from arena.text import printable, shortened

_READ_BYTES = 1 << 20
_LIBRARY = re.compile(r"\.(so[.\d]*|dylib|dll)$")
_C = (".c", ".cpp", ".cc", ".cxx")

_OPTIMISED_MAKE = r"""
tools=$(mktemp -d) && trap 'rm -r "$tools"' EXIT || exit
for name in cc gcc clang c++ g++ clang++; do
    real=$(command -v $name) || continue
    printf '#!/bin/sh\nexec "%s" -O2 "$@"\n' "$real" >"$tools/$name" && chmod +x "$tools/$name"
done
PATH=$tools:$PATH make --always-make
"""
"""CFLAGS would reach only some rules, or else replace the author's flags. An -O of theirs still wins."""

_RUN_MODULE = """
import functools, importlib, os, runpy, sys
_, folder, module, function = sys.argv
del sys.argv[1:]
sys.path[:0] = [os.path.abspath("src"), os.getcwd()]
sys.path.append(os.path.abspath(folder))
if function:
    sys.exit(functools.reduce(getattr, function.split("."), importlib.import_module(module))())
runpy.run_module(module, run_name="__main__", alter_sys=True)
"""
"""As `python -m`, or an installed script. The module's own folder comes last, for `import neighbour`."""


@dataclass(frozen=True)
class Project:
    file: Path
    """The build file."""
    folder: Path
    sources: list[Source]
    """Those under `folder` that are in the toolchain's languages, and any jars."""

    @property
    def speaks(self) -> bool:
        return any(source.speaks for source in self.sources)

    def place(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


@dataclass(frozen=True)
class Toolchain:
    files: tuple[str, ...]
    """The names of its build file."""
    suffixes: tuple[str, ...]
    """Of the sources that it builds or runs."""
    recipe: Recipe | Callable[[Project], Recipe | None]
    """A function raises ArenaError for a build file that it cannot follow, and gives None for one that adds
    nothing to the loose files."""


def _java(project: Project) -> Recipe:
    """Maven and Gradle fetch their own plugins, so javac builds their usual tree in their place."""
    trees = {each.path: project.place(each.path).partition("src/main/java/") for each in project.sources}
    own = [
        each
        for each in project.sources
        if trees[each.path][1] and each.path.suffix == ".java" and each.path.stem != "module-info"
    ]
    if not own:
        raise ArenaError("there is no Java source under src/main/java")
    named = set(re.findall(r"""[mM]ainClass\w*(?:\.set)?[\s>=("']{1,20}([\w.]+)""", _text(project.file)))
    chosen = [each for each in own if each.starts and java_class(each.path) in named]
    main = main_source(chosen or own, project.folder).path
    jars = [project.place(each.path) for each in project.sources if each.path.suffix == ".jar"]
    resources = sorted({f"{trees[each.path][0]}src/main/resources" for each in own})
    classes = "target/arena"  # Not Maven's own, where the author's build may have left others.
    search = ("-cp", os.pathsep.join([classes, *resources, *jars]))
    build = (*JAVAC, *search, "-d", classes, *(f"./{project.place(each.path)}" for each in own))
    return Recipe((*JAVA, *search, java_class(main)), build, main=project.place(main))


def _node(project: Project) -> Recipe:
    """npm is not run: it writes on stdout, and what `start` does before its last command is a build."""
    package = _parsed(project, json.loads)
    scripts, commands = package.get("scripts"), []
    with suppress(ValueError):
        if isinstance(scripts, dict) and isinstance(start := scripts.get("start"), str) and "\0" not in start:
            commands.append(shlex.split(start.rpartition("&&")[2]))
    commands.append(["node", str(package.get("main") or "index.js")])
    for words in commands:
        env = []
        while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
            env.append((setting[1], setting[2]))
            del words[0]
        if words[:1] != ["node"] or words[1:] == ["."]:
            continue
        files = (
            Path(os.path.normpath(project.folder / f"{word}{end}"))
            for word in words[1:]
            for end in ("", ".js", "/index.js")
            if not word.startswith("-")
        )
        inside = (path for path in files if project.folder in path.parents and os.path.isfile(path))  # noqa: PTH113
        if main := next(inside, None):
            return Recipe(tuple(words), main=project.place(main), env=tuple(env))
    wanted = printable(shortened(" ".join(commands[0]), 80))
    raise ArenaError(
        f"node finds nothing to run for `{wanted}`: the arena runs no npm script, so build it yourself, "
        "name the JavaScript as `main`, and hand that in too"
    )


def _python(project: Project) -> Recipe | None:
    """Run a script that pyproject.toml declares, or a `__main__.py`, or else the evident main file."""
    folder, functions = project.folder, dict[Path, str]()
    if project.file.suffix == ".toml":
        for module, function in _scripts(_parsed(project, tomllib.loads)):
            for root in (folder, folder / "src"):
                path = root / module.replace(".", "/")
                functions |= dict.fromkeys((path / "__init__.py", path.parent / f"{path.name}.py"), function)
    declared = [each for each in project.sources if each.path in functions or each.path.stem == "__main__"]
    # `uv init` declares a script that only greets, and its author may never have looked at that.
    playing = [each for each in declared if each.plays] or [each for each in project.sources if each.plays]
    if not (candidates := playing or declared):
        return None
    main, source_root = main_source(candidates, folder).path, folder / "src"
    packages = [path.name for root in (folder, source_root) for path in root.glob("*/")]
    is_plain = main.parent == folder and not source_root.is_dir()
    if main not in functions and (is_plain or not _imports(main.parent, packages)):
        return None
    root = source_root if source_root in main.parents else folder
    module = ".".join(main.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
    words = (project.place(main.parent), module, functions.get(main, ""))
    return Recipe((PYTHON, "-c", _RUN_MODULE, *words), main=project.place(main))


def _scripts(settings: dict[str, object]) -> list[tuple[str, str]]:
    """The module and function of each script, as the standard or Poetry declares them."""
    found = []
    for keys in (("project", "scripts"), ("tool", "poetry", "scripts")):
        table: object = settings
        for key in keys:
            table = table.get(key) if isinstance(table, dict) else None
        for target in table.values() if isinstance(table, dict) else ():
            if script := re.match(r"(\w[\w.]*)\s*:\s*([\w.]+)", str(target)):
                found.append((script[1], script[2]))
    return found


def _parsed(project: Project, parse: Callable[[str], object]) -> dict[str, object]:
    try:
        settings = parse(_text(project.file))
    except (ValueError, RecursionError) as error:
        raise ArenaError(f"it cannot be read: {printable(shortened(str(error), 200))}") from None
    return settings if isinstance(settings, dict) else {}


PACKAGE = "__main__.py"
"""Unlike a build file, it lies one folder below the one that the project runs from."""

TOOLCHAINS = (
    Toolchain(
        ("Cargo.toml",),
        (".rs",),
        Recipe(
            MADE,
            ("cargo", "build", "--release", "--offline", "--jobs=2", "--target-dir=target"),
            env=(("RUSTUP_AUTO_INSTALL", "0"),),
        ),
    ),
    Toolchain(
        ("go.mod",),
        (".go",),
        Recipe(
            MADE,
            ("go", "build", "-o", "build/", "./..."),
            env=(("GOPROXY", "off"), ("GOTOOLCHAIN", "local"), ("GOFLAGS", "-buildvcs=false")),
        ),
    ),
    Toolchain(
        ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
        (".java", ".jar"),
        _java,
    ),
    Toolchain(
        ("CMakeLists.txt",),
        _C,
        Recipe(
            MADE,
            ("cmake", "--build", "build", "--config", "Release"),
            configure=(
                *("cmake", "-S", ".", "-B", "build", "--no-warn-unused-cli", "-DCMAKE_BUILD_TYPE=Release"),
                *("-DBUILD_TESTING=OFF", "-DFETCHCONTENT_FULLY_DISCONNECTED=ON"),
            ),
        ),
    ),
    Toolchain(("package.json",), (".js", ".mjs", ".cjs"), _node),
    Toolchain(("pyproject.toml", PACKAGE), (".py",), _python),
    Toolchain(  # Last, as projects of every kind keep their chores in one.
        ("GNUmakefile", "makefile", "Makefile"),
        (*_C, ".go", ".rs", ".java"),
        Recipe(MADE, ("sh", "-c", _OPTIMISED_MAKE), tool="make"),
    ),
)
"""Where a folder has several build files, the first row whose sources are the bot's decides."""


def is_package(folder: Path) -> bool:
    """Whether it has a `__main__.py`, and imports that work only if that is run as a module."""
    is_shadowed = (folder / folder.name).is_dir() or (folder / f"{folder.name}.py").is_file()
    return (folder / PACKAGE).is_file() and _imports(folder, [] if is_shadowed else [folder.name])


def _imports(folder: Path, packages: list[str]) -> bool:
    """Whether a module in the folder imports relatively, or from one of these packages."""
    texts = (_text(path) for path in folder.glob("*.py") if path.is_file())
    names = (name for text in texts for name in re.findall(r"(?m)^[ \t]*(?:from|import) +(\.|\w+)", text))
    return not {".", *packages}.isdisjoint(names)


def _text(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_READ_BYTES)


def files_in(folder: Path) -> dict[Path, os.stat_result]:
    """List the files that could be a build's program. No link is followed, as a build may leave one."""
    found: dict[Path, os.stat_result] = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in ("CMakeFiles", "deps") and name[0] != "."]
        found |= {
            Path(parent, name): Path(parent, name).lstat() for name in names if not _LIBRARY.search(name)
        }
    return {path: facts for path, facts in found.items() if stat.S_ISREG(facts.st_mode)}


def made_program(folder: Path, before: dict[Path, os.stat_result]) -> str:
    """The bot, among the programs that a build has written since `before`. Raises ArenaError."""
    left = sorted(
        path
        for path, facts in files_in(folder).items()
        if facts.st_mode & stat.S_IXUSR
        and (path not in before or before[path].st_mtime_ns != facts.st_mtime_ns)
        and not TOOL.fullmatch(path.stem)
    )

    def prefer(sign: Callable[[Path], bool]) -> None:
        nonlocal left
        left = ([path for path in left if sign(path)] or left) if len(left) > 1 else left

    if not left:
        raise ArenaError("made no program")
    prefer(lambda path: not any(map(TOOL.fullmatch, path.relative_to(folder).parts[1:-1])))
    prefer(lambda path: b"HELLO" in path.read_bytes())
    prefer(lambda path: path.stem.lower() in MAIN_NAMES)
    top = min(len(path.parts) for path in left)
    prefer(lambda path: len(path.parts) == top)
    if len(left) > 1:
        raise ArenaError(f"made several programs ({shown(left, folder)}): call one of them bot")
    return left[0].relative_to(folder).as_posix()
