"""From a file that was handed in to a program in the sandbox."""

import hashlib
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

import trio

from arena.errors import ArenaError
from arena.runtime.programs.archives import UnpackLimits
from arena.runtime.programs.building import prepare
from arena.runtime.programs.main_file import program_in
from arena.runtime.programs.program import LADDER_STARTUP_S, Program
from arena.runtime.programs.submissions import read_submission
from arena.runtime.sandbox.bubblewrap import Sandbox

_ONE_READER = threading.Lock()
"""Two must not unpack to the same place. On a worker, each run has a Trio loop of its own."""


@dataclass(frozen=True)
class Source:
    """All that it takes to build an upload, so that another process can. Failures are ArenaError."""

    name: str
    file: Path
    sha256: str
    builds: Path
    """This upload's own folder, for all that is made from it."""
    limits: UnpackLimits
    sandbox: Sandbox
    build_s: float

    async def read(self) -> Program:
        return await trio.to_thread.run_sync(self._read)

    async def build(self) -> Program:
        return await prepare(await self.read(), self.builds, seconds=self.build_s)

    def content(self) -> bytes:
        self._check_file()
        return self.file.read_bytes()

    def _check_file(self) -> None:
        if not has_hash(self.file, self.sha256):
            raise ArenaError(f"the stored file of {self.name} has been removed or changed")

    def _read(self) -> Program:
        self._check_file()
        unpacked = self.builds / "source"
        with _ONE_READER:
            if unpacked.exists():
                program = program_in(unpacked)
            else:
                program = read_submission(self.file, unpacked, self.limits)
        return replace(program, name=self.name, sandbox=self.sandbox, startup_s=LADDER_STARTUP_S)


def remove_builds(folder: Path) -> None:
    """Remove a folder of builds. It is renamed first, so that nobody finds half of one."""
    with suppress(OSError):
        aside = mkdtemp(dir=folder.parent)
        try:
            folder.rename(aside)
        finally:
            shutil.rmtree(aside)


def has_hash(path: Path, sha256: str) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    except OSError:
        return False
