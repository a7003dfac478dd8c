"""What lies among a bot's files and is no part of it."""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

_NAMES = re.compile(
    r"__MACOSX|\.DS_Store|Thumbs\.db|desktop\.ini|Icon\r|\._.*"  # What file managers leave,
    r"|\.(idea|vscode|vs|ipynb_checkpoints)|.*(~|\.sw[op])|#.*#|\.#.*|~\$.*"  # editors,
    r"|\.(git|hg|svn|bin|venv|gradle|\w+_cache)|__pycache__",  # and tools.
    re.IGNORECASE,
)
_DEEPEST = 25

Marks = dict[str, str]
"""A file that shows what its folder is, and a pattern for what a tool wrote there. The first found counts."""

_VIRTUALENV = r"bin|lib|lib64|include|share|etc|Scripts|Lib|Include|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore"
ENVIRONMENTS: Marks = {
    # Not the whole folder, as some authors keep their bot in it.
    "pyvenv.cfg": _VIRTUALENV,
    "bin/activate": _VIRTUALENV,
    "Scripts/activate": _VIRTUALENV,
    "conda-meta/history": ".*",
}
BUILDS: Marks = {
    "Cargo.toml": "target",
    "CMakeLists.txt": r"CMakeCache\.txt|CMakeFiles",
    "CMakeCache.txt": ".*",
    "CACHEDIR.TAG": ".*",
}


def is_litter(name: str) -> bool:
    """Whether a file or folder is litter by its name alone."""
    return _NAMES.fullmatch(name) is not None


def written_by_tools(paths: Iterable[PurePosixPath], marks: Marks) -> Callable[[PurePosixPath], bool]:
    """Given all the paths of a submission, return a test for those that the marks show to be a tool's."""
    listed = [path.parts for path in paths]
    patterns: dict[tuple[str, ...], re.Pattern[str]] = {}
    for mark, pattern in marks.items():
        end = tuple(mark.split("/"))
        for parts in listed:
            if parts[-len(end) :] == end:
                patterns.setdefault(parts[: -len(end)], re.compile(pattern))

    def is_written(path: PurePosixPath) -> bool:
        parts = path.parts
        return any(
            (pattern := patterns.get(parts[:depth])) and pattern.fullmatch(name)
            for depth, name in enumerate(parts[:_DEEPEST])
        )

    return is_written
