"""What a sandbox shows of this machine: the system, a Python environment and the compilers."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from arena.errors import UsageError
from arena.text import printable

ARENA_PACKAGE = Path(__file__).parents[2]
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = ("alternatives", "ld.so.cache", "localtime", "java*")
_DESCRIBE = """
import importlib.util, json, sys, sysconfig
abi, has_msgspec = sysconfig.get_config_var("SOABI"), bool(importlib.util.find_spec("msgspec"))
print(json.dumps([sys.prefix, sys.base_prefix, sys.version_info >= (3, 11), abi, has_msgspec]))
"""


@dataclass(frozen=True)
class Installed:
    mounts: tuple[Path, ...]
    search_path: str
    interpreter: str
    lent: tuple[Path, ...]
    """The packages of ours that this Python needs in order to import `arena.bots`."""


@cache
def installed(python: Path | None) -> Installed:
    """`python` is an environment's folder or its interpreter, and None is ours. Raises UsageError."""
    interpreter, prefixes, lent = sys.executable, [Path(sys.prefix), Path(sys.base_prefix)], list[Path]()
    if python:
        interpreter = str((python / "bin/python" if reachable(python / "bin") else python).absolute())
        prefixes, lent = _examine(interpreter)
    prefixes += _toolchains()
    paths = [*map(Path, _SYSTEM), *prefixes, ARENA_PACKAGE]
    paths += (path for pattern in _SETTINGS for path in Path("/etc").glob(pattern))
    paths += (prefix.resolve() for prefix in prefixes)
    too_wide = {home(), home() / ".local", *home().parents}
    mounts = tuple(sorted({path for path in paths if reachable(path)} - too_wide))
    search_path = ":".join(dict.fromkeys([*(f"{prefix}/bin" for prefix in prefixes), *SYSTEM_PATH]))
    return Installed(mounts, search_path, interpreter, tuple(lent))


def home() -> Path:
    """It may be unreadable or missing. Unlike `Path.home`, this also answers for a user who has none."""
    return Path("/", os.path.expanduser("~"))  # noqa: PTH111


def reachable(path: Path) -> bool:
    """`Path.exists` raises inside a folder that we may not enter, as /home is under the systemd unit."""
    return os.access(path, os.F_OK)


def _examine(interpreter: str) -> tuple[list[Path], list[Path]]:
    """The folders that another Python lies in, and the packages that it must be lent."""
    problem = f"the sandbox cannot use the Python {printable(interpreter)}"
    try:
        asked = subprocess.run(
            [interpreter, "-I", "-c", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
        prefix, base_prefix, is_recent, abi, has_msgspec = json.loads(asked.stdout.splitlines()[-1])
    except OSError as error:
        raise UsageError(f"{problem}: {error.strerror}") from None
    except (subprocess.TimeoutExpired, IndexError, TypeError, ValueError):
        raise UsageError(f"{problem}: it does not run as Python 3 does") from None
    if not is_recent:
        raise UsageError(f"{problem}: arena.bots needs Python 3.11 or later")
    if not has_msgspec and abi != sysconfig.get_config_var("SOABI"):
        raise UsageError(f"{problem}: install msgspec in it, as arena.bots needs that")
    lent = [ARENA_PACKAGE] if has_msgspec else [ARENA_PACKAGE, Path(msgspec.__file__).parent]
    return [Path(prefix), Path(base_prefix)], lent


def _toolchains() -> list[Path]:
    """Where the languages are installed, which may be outside /usr, as with nvm and rustup."""
    programs = (Path(found).resolve() for name in ("node", "go", "javac") if (found := shutil.which(name)))
    prefixes = [program.parent.parent for program in programs if program.parent.name == "bin"]
    if rustc := shutil.which("rustc"):
        asked = subprocess.run([rustc, "--print", "sysroot"], capture_output=True, cwd="/", check=False)
        prefixes += (Path(os.fsdecode(line)) for line in asked.stdout.splitlines())
    return [prefix for prefix in prefixes if prefix != Path("/usr")]
