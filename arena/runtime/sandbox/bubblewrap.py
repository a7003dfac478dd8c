"""The bubblewrap command that confines a bot. docs/reference/sandbox.md says what it guarantees."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from arena.errors import ArenaError
from arena.runtime.sandbox.installed import SYSTEM_PATH, Installed, home, installed, reachable

MEGABYTE = 1 << 20
BOT = "/bot"
WRITABLE = ("/tmp", "/dev/shm", BOT)
"""The last is so only for a build."""
MARK = "/.sandbox"
"""Tells the sandbox's own root from those that bubblewrap passes through as it starts."""
NICENESS = 5
"""Added to the arena's own, so that it can act while a bot floods the CPU."""

_SOURCES = "/sources"
_COPY_THEN_BUILD = f'read -r _; cp -RPp {_SOURCES}/. {BOT} && exec "$@"'
_NOBODY = 65534
_ETC = Path(__file__).with_name("etc")
"""Names for the bot's user, which is 1000, and for its machine. Many libraries ask for them."""
_RESERVED_MB = 1024
_RUNTIME_MB = 32
"""What Node or Java takes beside its heap, and beside an eighth for the collector."""
_LENT = "/lent-packages"
# Before this, RLIMIT_NPROC counted all of a user's processes, and not those of one user namespace.
_OLDEST_LINUX = (5, 14)
_APPARMOR = (
    "AppArmor forbids it user namespaces, as on Ubuntu 24.04: "
    "give bubblewrap the AppArmor profile in docs/reference/sandbox.md"
)
_DOCKER = (
    "in Docker, start the container with --security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined --security-opt systempaths=unconfined"
)
_REMEDIES = {
    r"setting up [ug]id map: Permission denied|Failed RTM_NEW\w+: Operation not permitted": _APPARMOR,
    r"max_\S+_namespaces exceeded": "allow user namespaces, with sysctl user.max_user_namespaces=15000",
    r"No permissions to creat|Creating new namespace failed": (
        f"{_DOCKER}; elsewhere, allow user namespaces, and leave RestrictNamespaces= out of a systemd unit"
    ),
    r"Can't mount proc|max_user_namespaces: Read-only": (
        f"{_DOCKER}; under systemd, leave out the settings that cover /proc, such as ProtectKernelTunables="
    ),
    r"Failed to make / slave|pivot_root": _DOCKER,
    r"Unknown option": "install bubblewrap 0.8 or later",
}
"""By what bubblewrap says when it cannot start."""


class BotLimits(Struct, frozen=True, kw_only=True):
    """The limits on a bot that a host can set. Each is a key of `[submissions]` and of `[[bots]]`."""

    memory_mb: Annotated[int, Meta(ge=16)] = 512
    processes: Annotated[int, Meta(ge=4)] = 64
    """Threads count too."""

    def chosen(self) -> dict[str, Any]:
        """The limits alone, as arguments for a `Sandbox`."""
        return {name: getattr(self, name) for name in BotLimits.__struct_fields__}


class Sandbox(BotLimits, frozen=True):
    hide: tuple[Path, ...] = ()
    """What no bot may see wherever it lies: the data folder, the log, the folder of submissions."""
    tmp_mb: int = 64
    build_mb: int = 256
    """What a build may add to the bot's folder."""
    python: Path | None = None
    """The Python environment that bots get in place of the arena's: its folder, or its interpreter."""

    @property
    def interpreter(self) -> str:
        return installed(self.python).interpreter

    def for_building(self) -> "Sandbox":
        """Compilers need more room than bots."""
        return replace(
            self,
            memory_mb=max(self.memory_mb, 2048),
            processes=max(self.processes, 256),
            tmp_mb=max(self.tmp_mb, 512),
        )

    def command(
        self, argv: Sequence[str], folder: Path, env: dict[str, str], *, building: bool, seccomp: int
    ) -> list[str]:
        """The command that runs `argv` inside, with `folder` as /bot. It must inherit `seccomp`,
        and lead a new session, which leaves it no terminal and makes the whole sandbox one process group.

        A build gets a copy of the folder in memory, and starts when its stdin is closed.
        """
        check_system()
        software = installed(self.python)
        mounts = software.mounts
        size = str(self.tmp_mb * MEGABYTE)
        # The kernel counts what is reserved and never used, such as threads' stacks. So its limit only bounds
        # what a process can take before the watchdog, which counts what is used, next looks.
        most_reserved = (2 * self.memory_mb + _RESERVED_MB) * MEGABYTE
        variables = self._environment(software) | env
        lent = [word for path in software.lent for word in ("--ro-bind", str(path), f"{_LENT}/{path.name}")]
        as_root = sys.platform == "linux" and os.geteuid() == 0
        own_files = ["--ro-bind", BOT if as_root else str(folder), _SOURCES if building else BOT]
        if building:
            own_files += ("--size", str(self.build_mb * MEGABYTE), "--tmpfs", BOT)
            argv = ("/bin/sh", "-c", _COPY_THEN_BUILD, "sh", *argv)
        return [
            *(_tool("nice"), "-n", str(NICENESS)),  # Inside, the call would do nothing.
            *(_leave_root([*mounts, *software.lent], folder) if as_root else ()),
            *(_tool("bwrap"), "--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"),
            *("--cap-drop", "ALL", "--die-with-parent", "--seccomp", str(seccomp)),
            *("--proc", "/proc", "--dev", "/dev", "--size", size, "--tmpfs", "/dev/shm"),
            *("--size", size, "--tmpfs", "/tmp"),
            *_view(mounts, [*self.hide, home(), folder.parent], as_root),
            *lent,
            *("--uid", "1000", "--gid", "1000"),
            *(word for file in _ETC.iterdir() for word in ("--ro-bind", str(file), f"/etc/{file.name}")),
            *(*own_files, "--chdir", BOT, "--dir", MARK),
            *("--remount-ro", "/dev", "--remount-ro", "/", "--"),
            *(_tool("prlimit"), f"--data={most_reserved}", f"--nproc={self.processes}"),
            *(f"--fsize={size}", "--nofile=1024", "--core=0", "--nice=0", "--rtprio=0", "--"),
            # Set last, so that a variable such as LD_PRELOAD cannot act before the limits do.
            *(_tool("env"), "-i", *(f"{key}={value}" for key, value in variables.items()), *argv),
        ]

    def _environment(self, software: Installed) -> dict[str, str]:
        heap_mb = max(self.memory_mb * 7 // 8 - _RUNTIME_MB, self.memory_mb // 4)
        return {
            "PATH": software.search_path,
            **({"PYTHONPATH": _LENT} if software.lent else {}),
            "HOME": "/tmp",
            "USER": "bot",
            "LOGNAME": "bot",
            "LANG": "C.UTF-8",
            # Runtimes size their heaps and thread pools by the whole machine unless they are told.
            "GOMAXPROCS": "1",
            "OMP_NUM_THREADS": "1",
            "GOMEMLIMIT": f"{heap_mb}MiB",
            "NODE_OPTIONS": f"--max-old-space-size={heap_mb} --max-semi-space-size={max(heap_mb // 48, 1)}",
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={self.memory_mb}m -Xmx{heap_mb}m -XX:ActiveProcessorCount=1",
        }


def wrappers() -> int:
    """How many of bubblewrap's processes stand above the first one that a bot can see."""
    return 3 if sys.platform == "linux" and os.geteuid() == 0 else 1


def hand_over(folder: Path) -> None:
    """Give a fresh copy of a bot's files to the user that the sandbox runs as."""
    check_system()
    if sys.platform == "linux" and os.geteuid() == 0:
        for path in (folder, *folder.rglob("*")):
            os.chown(path, _NOBODY, _NOBODY, follow_symlinks=False)


def unavailable(reason: str) -> ArenaError:
    first, _, rest = reason.partition("\n")  # It may be all that bubblewrap wrote.
    remedy = next((f"; {text}" for pattern, text in _REMEDIES.items() if re.search(pattern, reason)), "")
    return ArenaError(f"the sandbox is unavailable: {first.rstrip('.')}{remedy}", rest)


def check_system() -> None:
    if sys.platform != "linux":
        raise unavailable("it needs Linux")
    if tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < _OLDEST_LINUX:
        raise unavailable("it needs Linux 5.14 or later")
    if not Path("/proc/thread-self/children").exists():
        raise unavailable("it needs a kernel built with CONFIG_PROC_CHILDREN, to measure memory")


def _tool(name: str) -> str:
    if found := shutil.which(name, path=os.pathsep.join(SYSTEM_PATH)):
        return found
    raise unavailable(f"install {'bubblewrap' if name == 'bwrap' else name}")


def _leave_root(mounts: Iterable[Path], folder: Path) -> list[str]:
    """An outer sandbox that becomes `nobody`, since RLIMIT_NPROC does not bind root.

    It first mounts what `nobody` could not reach, such as a Python under /root.
    """
    binds = [word for path in mounts for word in ("--dir", path.parent, "--ro-bind", path, path)]
    return [
        *(_tool("bwrap"), "--unshare-pid", "--die-with-parent", "--dev", "/dev", "--dir", "/tmp"),
        *("--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"),
        # The kernel lets the inner sandbox mount a /proc only if one is in full view here.
        *("--proc", "/proc", "--bind", "/proc", "/whole-proc"),
        *map(str, binds),
        *("--ro-bind", str(folder), BOT, "--"),
        *(_tool("setpriv"), f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--inh-caps=-all"),
    ]


def _view(mounts: Sequence[Path], hide: Iterable[Path], as_nobody: bool) -> list[str]:
    """Mount each path read-only, and cover whatever is hidden inside one."""
    covers: set[Path] = set()
    for hidden in (path.resolve() for path in hide if reachable(path)):
        for mount in mounts:
            if (real := mount.resolve()) in hidden.parents:
                covers.add(_outermost_closed(mount, hidden.relative_to(real), as_nobody))
    arguments, seal = list[str](), list[str]()
    shown: dict[Path, bool] = {}
    for path in sorted({*mounts, *covers}):
        parent_shown = next((shown[parent] for parent in path.parents if parent in shown), False)
        shown[path] = path in mounts
        if shown[path]:
            arguments += ("--ro-bind", str(path), str(path))
        elif parent_shown and path.is_dir():
            arguments += ("--tmpfs", str(path))
            seal += ("--remount-ro", str(path))
        elif parent_shown:
            arguments += ("--ro-bind", "/dev/null", str(path))
    return arguments + seal


def _outermost_closed(mount: Path, relative: Path, as_nobody: bool) -> Path:
    """What to cover to hide a path: `nobody` cannot mount anything inside a folder that it may not enter."""
    parents = (mount / parent for parent in reversed(relative.parents[:-1]))
    return next((path for path in parents if as_nobody and not path.stat().st_mode & 0o001), mount / relative)
