"""How each kind of source file is built and run."""

import re
import sys
from pathlib import Path

from arena.processes.program import PYTHON, Recipe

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


def recipe_for(source: Path) -> Recipe:
    """The recipe for a file whose suffix is in LANGUAGES."""
    suffix = source.suffix.lower()
    template = LANGUAGES[suffix]
    place, main_class = source.stem + suffix, ""
    if suffix == ".java":
        # javac insists that a file is named after its public class.
        main_class = _java_class(source)
        place = main_class.rpartition(".")[2] + suffix
    elif suffix == ".go" and re.search(r"^[._]|_test$", source.stem):
        place = "bot.go"  # Go would leave the file out of the build.
    elif suffix == ".py" and source.stem in {*sys.stdlib_module_names, "arena"}:
        # Or else a bot called random.py would import itself.
        template = Recipe((PYTHON, "-P", "{file}"))

    def fill(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple({"{file}": f"./{place}", "{class}": main_class}.get(word, word) for word in words)

    return Recipe(fill(template.run), fill(template.build), (place,))


def _java_class(source: Path) -> str:
    """The full name of the public class, or else of the last top-level class to open before `main`."""
    text = source.read_text(encoding="utf-8", errors="replace")
    # What is never closed still matches, or a file full of openings would take quadratic time.
    code = re.sub(r'"(?:\\.|[^"\\\n])*+"?|//[^\n]*|/\*.*?(?:\*/|\Z)', "", text, flags=re.DOTALL)
    public = re.findall(r"^public\s+(?:final\s+)?class\s+(\w+)", code, re.MULTILINE)
    others = re.findall(r"^(?:final\s+)?class\s+(\w+)", code.partition("void main")[0], re.MULTILINE)
    package = re.findall(r"^[ \t]*package\s+([\w.]+)\s*;", code, re.MULTILINE)
    return ".".join(package[:1] + (public[:1] or others[-1:] or [source.stem]))
