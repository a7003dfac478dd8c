"""How each kind of source file is built and run."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path, PurePath

from arena.runtime.programs.program import PYTHON, Recipe
from arena.text import decoded

_BINARY = "./bot.exe" if sys.platform == "win32" else "./bot"
JAVA = ("java", "-XX:+UseSerialGC")
JAVAC = ("javac", "-encoding", "UTF-8")

LANGUAGES = {
    ".py": Recipe((PYTHON, "{file}")),
    ".sh": Recipe(("bash", "{file}")),
    ".js": Recipe(("node", "{file}")),
    ".c": Recipe((_BINARY,), ("cc", "-O2", "-pthread", "-o", _BINARY, "{file}", "-lm")),
    ".cpp": Recipe((_BINARY,), ("c++", "-O2", "-pthread", "-std=c++20", "-o", _BINARY, "{file}")),
    ".go": Recipe((_BINARY,), ("go", "build", "-o", _BINARY, "{file}")),
    ".rs": Recipe((_BINARY,), ("rustc", "-O", "--edition=2021", "--crate-name=bot", "-o", _BINARY, "{file}")),
    ".java": Recipe((*JAVA, "-cp", ".", "{class}"), (*JAVAC, "-d", ".", "{file}")),
    ".jar": Recipe((*JAVA, "-jar", "{file}")),
}
LANGUAGES |= {
    ".cc": LANGUAGES[".cpp"],
    ".cxx": LANGUAGES[".cpp"],
    ".mjs": LANGUAGES[".js"],
    ".cjs": LANGUAGES[".js"],
}

TEXT_SUFFIXES = {*LANGUAGES, ".h", ".hpp"} - {".jar"}

SEARCH_OPTIONS = {"cc": "-iquote", "c++": "-iquote", "javac": "-sourcepath"}
"""How each compiler is told of a folder that holds the rest of the source."""


def is_vendored(place: PurePath) -> bool:
    """Whether it is a dependency's file, which must stay as it is: cargo checks each one's hash."""
    return "vendor" in place.parts


def recipe_for(source: Path, files: Sequence[str] = (), jars: Sequence[PurePath] = ()) -> Recipe:
    """The recipe for a file whose suffix is in LANGUAGES: alone, or as the first of `files` in a folder."""
    suffix = source.suffix.lower()
    template = LANGUAGES[suffix]
    place, main_class = source.stem + suffix, ""
    if suffix == ".java":
        # javac insists that a file is named after its public class.
        main_class = java_class(source)
        place = main_class.rpartition(".")[2] + suffix
    elif suffix == ".go" and re.search(r"^[\W_]|_test$|[^\w.-]", source.stem, re.ASCII):
        place = "bot.go"  # Go would refuse the name, or leave the file out of the build.
    elif suffix == ".py" and source.stem in {*sys.stdlib_module_names, "arena"}:
        # Or else a bot called random.py would import itself.
        template = Recipe((PYTHON, "-P", "{file}"))

    values = {"{file}": (files if template.build else files[:1]) or [f"./{place}"], "{class}": [main_class]}
    if suffix == ".java" and jars:
        search = os.pathsep.join([".", *(jar.as_posix() for jar in jars)])
        template = Recipe((*JAVA, "-cp", search, "{class}"), (*template.build, "-cp", search))

    def fill(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new for word in words for new in values.get(word, [word]))

    return Recipe(fill(template.run), fill(template.build), (place,), main=source.name)


def java_class(source: Path) -> str:
    """The full name of the public class, or else of the last top-level class to open before `main`."""
    # What is never closed still matches, or a file full of openings would take quadratic time.
    quoted = r"""\"(?:\\.|[^"\\\n])*+"?|'\\?.'|//[^\r\n]*|/\*.*?(?:\*/|\Z)"""
    try:
        code = re.sub(quoted, " ", decoded(source.read_bytes())[0], flags=re.DOTALL)
    except UnicodeError:
        return source.stem  # javac will say what is wrong with it.
    depth, public, others, before_main = 0, list[str](), list[str](), True
    for found in re.finditer(
        r"[{}]|void\s+main|(public\s+(?:\w+\s+){0,3}?)?\b(?:class|enum|record|interface)\s+(\w+)", code
    ):
        depth += (found[0] == "{") - (found[0] == "}")
        before_main &= not found[0].startswith("void")
        if found[2] and not depth:
            public += [found[2]] if found[1] else []
            others += [found[2]] if before_main else []
    package = re.findall(r"(?:^|\s)package\s+([\w.]+)\s*;", code)
    return ".".join(package[:1] + (public[:1] or others[-1:] or [source.stem]))
