"""Command lines: splitting them into words, and finding what they run."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from arena.errors import UsageError
from arena.runtime.programs.program import PYTHON
from arena.text import printable

_SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}
_SHELL_SYNTAX = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"}
_COMMAND_SUFFIXES = {"", ".bat", ".cmd", ".exe", ".command", *(f".{shell}" for shell in _SHELLS)}
_PROGRAM_MARKS = (b"#!", b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe\0\0\0\x02")
"""How a script begins, and a program for Linux, for Windows, and for one or both kinds of Mac."""
_HEAD_BYTES = 100_000  # A script that is passed as an argument must fit in one.


def split(line: str, *, windows: bool = sys.platform == "win32") -> list[str]:
    """Split as a shell would, except that on Windows a backslash is part of a path."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:
        lexer.escape, lexer.quotes = "", '"'
    try:
        words = list(lexer)
    except ValueError as error:
        raise UsageError(f"cannot read the command {printable(line)}: {str(error).lower()}") from None
    if syntax := _SHELL_SYNTAX.intersection(line.split()).intersection(words):
        raise UsageError(
            f"a bot's command is not run by a shell, so {min(syntax)} needs sh -c '...' around it"
        )
    return words


def is_path(word: str) -> bool:
    return "/" in word or os.sep in word


def find(word: str, folder: Path) -> Path | None:
    """The file that a command's first word runs: one on PATH, or one in the folder."""
    if word == PYTHON:
        return Path(sys.executable)
    if found := shutil.which(folder / word if is_path(word) else word):
        return Path(found).absolute()
    # Unlike Path.is_file, this does not raise for a word that is too long to be a path.
    return folder / word if os.path.isfile(folder / word) else None  # noqa: PTH113


def launchable(words: Sequence[str], folder: Path) -> tuple[str, ...]:
    """A command that the system can execute, even for a script that has no exec bit or has CRLF endings."""
    first, *arguments = words
    program = _need(first, folder)
    if first in _SHELLS and arguments and arguments[0].endswith(".sh") and find(arguments[0], folder):
        return (str(program), *_for_shell(folder / arguments[0]), *arguments[1:])
    interpreter = _interpreter(program)
    if not interpreter:
        if not os.access(program, os.X_OK):
            raise UsageError(f"{printable(first)} is not executable: run chmod +x on it")
        return (str(program), *arguments)
    name, *options = interpreter
    script = _for_shell(program) if Path(name).name in _SHELLS else (str(program),)
    return (str(_need(name, folder)), *options, *script, *arguments)


def is_program(path: Path) -> bool:
    """Whether it can be run as a command. Any other file is read as a submission, never by a shell."""
    if path.suffix.lower() in _COMMAND_SUFFIXES or not (path.is_file() and os.access(path, os.R_OK)):
        return True
    return _head(path).startswith(_PROGRAM_MARKS)


def names_its_interpreter(path: Path) -> bool:
    return _head(path).startswith(b"#!")


def own_interpreter(script: Path) -> tuple[str, ...]:
    """The command on its `#!` line. Nothing if it has none, or names one that this machine lacks."""
    with suppress(OSError, UsageError):
        if names_its_interpreter(script):
            name, *options = _interpreter(script)
            return (str(_need(name, script.parent)), *options)
    return ()


def _need(word: str, folder: Path) -> Path:
    if found := find(word, folder):
        return found
    reason = "there is no such file" if is_path(word) else "it is not installed, or not on PATH"
    raise UsageError(f"cannot run {printable(word)}: {reason}")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")


def _interpreter(program: Path) -> list[str]:
    """What a script is to be run with; nothing for a binary."""
    if program.suffix.lower() in {".exe", ".bat", ".cmd"} or not os.access(program, os.R_OK):
        return []
    head = _head(program)
    if not head.startswith(b"#!"):
        return [] if b"\0" in head else ["sh"]
    words = os.fsdecode(head[2:].partition(b"\n")[0]).split() or ["sh"]
    if sys.platform == "win32":
        words = [word for word in (Path(words[0]).name, *words[1:]) if word not in {"env", "-S"}]
    elif len(words) == 2 and Path(words[0]).name == "env":
        del words[0]
    return words


def _for_shell(script: Path) -> tuple[str, ...]:
    """Shells choke on CRLF, so such a script is handed over as text, with its path as $0."""
    head = _head(script)
    if re.match(rb"[^\n]*\r\n", head) and script.stat().st_size <= _HEAD_BYTES:
        return ("-c", os.fsdecode(head.replace(b"\r\n", b"\n")), str(script))
    return (str(script),)
