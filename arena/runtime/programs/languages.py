"""How each kind of source file is built and run."""

import re
import sys
from pathlib import Path

from arena.runtime.programs.program import PYTHON, Recipe
from arena.text import decoded

_BINARY = "./bot.exe" if sys.platform == "win32" else "./bot"

LANGUAGES = {
    ".py": Recipe((PYTHON, "{file}")),
    ".sh": Recipe(("bash", "{file}")),
    ".js": Recipe(("node", "{file}")),
    ".c": Recipe((_BINARY,), ("cc", "-O2", "-pthread", "-o", _BINARY, "{file}", "-lm")),
    ".cpp": Recipe((_BINARY,), ("c++", "-O2", "-pthread", "-std=c++20", "-o", _BINARY, "{file}")),
    ".go": Recipe((_BINARY,), ("go", "build", "-o", _BINARY, "{file}")),
    ".rs": Recipe((_BINARY,), ("rustc", "-O", "--edition=2021", "--crate-name=bot", "-o", _BINARY, "{file}")),
    ".java": Recipe(
        ("java", "-XX:+UseSerialGC", "-cp", ".", "{class}"),
        ("javac", "-encoding", "UTF-8", "-d", ".", "{file}"),
    ),
}
LANGUAGES |= {
    ".cc": LANGUAGES[".cpp"],
    ".cxx": LANGUAGES[".cpp"],
    ".mjs": LANGUAGES[".js"],
    ".cjs": LANGUAGES[".js"],
}

SEARCH_OPTIONS = {"cc": "-iquote", "c++": "-iquote", "javac": "-sourcepath"}
"""How each compiler is told of a folder that holds the rest of the source."""


def recipe_for(source: Path) -> Recipe:
    """The recipe for a file whose suffix is in LANGUAGES."""
    suffix = source.suffix.lower()
    template = LANGUAGES[suffix]
    place, main_class = source.stem + suffix, ""
    if suffix == ".java":
        # javac insists that a file is named after its public class.
        main_class = _java_class(source)
        place = main_class.rpartition(".")[2] + suffix
    elif suffix == ".go" and re.search(r"^[\W_]|_test$|[^\w.-]", source.stem, re.ASCII):
        place = "bot.go"  # Go would refuse the name, or leave the file out of the build.
    elif suffix == ".py" and source.stem in {*sys.stdlib_module_names, "arena"}:
        # Or else a bot called random.py would import itself.
        template = Recipe((PYTHON, "-P", "{file}"))

    def fill(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple({"{file}": f"./{place}", "{class}": main_class}.get(word, word) for word in words)

    return Recipe(fill(template.run), fill(template.build), (place,))


def _java_class(source: Path) -> str:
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
