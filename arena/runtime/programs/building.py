"""Getting a program ready to start: copied, built and checked, in the sandbox if there is one."""

import json
import os
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import filelock
import trio
from msgspec import structs

from arena.errors import ArenaError, UsageError
from arena.results.log.disk import write_whole
from arena.runtime.meter import Stopwatch
from arena.runtime.programs import commands, files, python
from arena.runtime.programs.advice import remedy
from arena.runtime.programs.build_output import kept, with_room_for
from arena.runtime.programs.languages import SEARCH_OPTIONS, TEXT_SUFFIXES, is_vendored
from arena.runtime.programs.program import MADE, PYTHON, Program, Recipe
from arena.runtime.programs.software import software
from arena.runtime.programs.toolchains import files_in, made_program
from arena.runtime.running.process import start
from arena.runtime.sandbox.bubblewrap import Sandbox, hand_over, unavailable
from arena.runtime.sandbox.installed import installed
from arena.runtime.tasks import race
from arena.text import decoded, printable

BUILD_SECONDS = 120.0
_TEXT = TEXT_SUFFIXES - {".sh"}
_LARGEST_SOURCE = 1 << 20
_DECLARED = re.compile(rb"(?:.*\n)?#.*coding[:=]")
"""How a Python source names its encoding."""
_NEIGHBOURS = "neighbours"
_NOT_FOUND = 42
_LOOK_FOR = f'test -x "$0" || command -v "$0" || exit {_NOT_FOUND}'


@dataclass(frozen=True)
class _Built:
    """What came of a build. It is saved beside the copy, so that nothing is built twice."""

    run: Sequence[str]
    env: dict[str, str]
    how: str
    output: str


async def prepare(program: Program, builds: Path, *, seconds: float = BUILD_SECONDS) -> Program:
    """The program, ready for `start`.

    What has to be built or sandboxed runs from a copy under `builds`, made once for each version of its
    files. A build never changes the user's own files.
    """
    if program.sandbox and program.tcp_only:
        raise UsageError(
            f"{program.name} speaks only TCP, so it cannot run in the sandbox, which has no network"
        )
    try:
        if program.argv and not program.sandbox:
            return await trio.to_thread.run_sync(_as_by_hand, program)
        return await _prepare_copy(program, Path(await trio.Path(builds).absolute()), seconds)
    except OSError as error:
        raise ArenaError(f"cannot build {program.name}: {printable(str(error))}") from None


@asynccontextmanager
async def prepared(program: Program) -> AsyncIterator[Program]:
    """Prepare a program in a temporary folder, which lasts as long as the block."""
    with TemporaryDirectory(prefix="arena-") as builds:
        yield await prepare(program, Path(builds))


async def check_sandbox(sandbox: Sandbox) -> None:
    """Raise ArenaError unless a bot can run in it, with the software that is installed by now."""
    installed.cache_clear()
    software.cache_clear()
    await trio.to_thread.run_sync(installed, sandbox.python)
    async with prepared(Program("python", (), Path(), (), Recipe((PYTHON,)), sandbox=sandbox)):
        pass


async def _prepare_copy(program: Program, builds: Path, seconds: float) -> Program:
    sandbox = program.sandbox
    hide = (builds, *(sandbox.hide if sandbox else ()))
    version = await trio.to_thread.run_sync(files.fingerprint, program, hide)
    source = None if sandbox or not program.recipe.build else program.source
    if source:  # The same source makes another bot beside other headers.
        version = sha256(ascii((version, source)).encode()).hexdigest()
    # The private parent keeps the host's other users away from whatever a build leaves.
    home = builds / f"{version[:16]}{'-sandboxed' if sandbox else ''}"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    copy = replace(program, folder=home / "bot", sandbox=sandbox and structs.replace(sandbox, hide=hide))
    saved = home / "built.json"
    async with _locked(home / "lock"):
        if not saved.exists() or (source and _is_stale(home / _NEIGHBOURS, source)):
            saved.unlink(missing_ok=True)
            built = await _build_either_way(copy, hide, source, seconds)
            write_whole(saved, json.dumps(astuple(built)).encode())
        built = _Built(*json.loads(saved.read_bytes()))
    copy = replace(copy, env=(*built.env.items(), *copy.env), how=built.how, build_output=built.output)
    argv = await _checked(copy, built.run)
    if source:
        return replace(copy, folder=source.parent, argv=_from_elsewhere(argv, copy.folder))
    if built.run[0] == PYTHON and not (sandbox or program.house):
        words = built.run[1:]
        script = next((word for word in (*words[:2], program.recipe.main) if word.endswith(".py")), None)
        if script:
            argv = await trio.to_thread.run_sync(python.command, words, copy.folder / script)
    return replace(copy, argv=argv)


async def _build_either_way(
    copy: Program, hide: Sequence[Path], source: Path | None, seconds: float
) -> _Built:
    """By its build file or, if that fails, as loose files. If both fail, raise the first failure."""
    try:
        return await _copy_and_build(copy, hide, source, seconds)
    except ArenaError as error:
        if not (loose := copy.recipe.otherwise):
            raise
        cause = str(error).removeprefix(f"{copy.name}: ").replace(f"the build of {copy.name}", "the build")
        loose = replace(loose, remark=f"taken as loose files, since with {_tool(copy.recipe)}, {cause}")
        with suppress(ArenaError):
            files_of = (copy.files[0] / loose.home,)
            built = await _copy_and_build(replace(copy, recipe=loose, files=files_of), hide, None, seconds)
            return replace(built, output=f"{error.detail}\n{built.output}".strip())
        raise


async def _copy_and_build(copy: Program, hide: Sequence[Path], source: Path | None, seconds: float) -> _Built:
    recipe, output = copy.recipe, ""
    await trio.to_thread.run_sync(_fresh_copy, copy, hide)
    before = await trio.to_thread.run_sync(files_in, copy.folder) if recipe.run == MADE else {}
    if recipe.build:
        output = await _build_alone_or_in_place(replace(copy, env=(*recipe.env, *copy.env)), source, seconds)
    if recipe.run == MADE:
        try:
            made = await trio.to_thread.run_sync(made_program, copy.folder, before)
        except ArenaError as error:
            raise ArenaError(f"the build of {copy.name} {error}", output) from None
        recipe = replace(recipe, run=(f"./{made}",), main=made)
    return _Built(recipe.run, dict(recipe.env), _how(recipe), output)


def _tool(recipe: Recipe) -> str:
    return recipe.tool or recipe.build[0]


def _how(recipe: Recipe) -> str:
    built = f"built with {_tool(recipe)}; " if recipe.build else ""
    remark = f" ({recipe.remark})" if recipe.remark else ""
    return printable(f"{built}runs {recipe.main}{remark}") if recipe.main else ""


def _as_by_hand(program: Program) -> Program:
    """A source file that needs no build runs where it lies, under its own interpreter."""
    if not program.source:
        return program
    source, program = program.source, replace(program, how=_how(program.recipe))
    if program.recipe.run[0] == PYTHON:
        return replace(program, argv=python.command(program.argv[1:], source, among_rivals=True))
    own = commands.own_interpreter(source)
    # Under `#!/bin/sh`, bash runs all that sh does, and also what its author tried on a Mac.
    if own and Path(own[0]).name not in ("sh", Path(program.argv[0]).name) and program.argv[1] != "-c":
        return replace(program, argv=(*own, *program.argv[1:]))
    return program


def _from_elsewhere(words: Sequence[str], copy: Path) -> tuple[str, ...]:
    """A recipe's command, to be run in another folder than the copy."""
    return tuple(str(copy / word) if word == "." or word.startswith("./") else word for word in words)


async def _build_alone_or_in_place(copy: Program, source: Path | None, seconds: float) -> str:
    """Alone first, so that no file beside the source takes a library's place."""
    compiler, *words = copy.recipe.build
    if compiler == "go" and not (copy.sandbox or "GOCACHE" in os.environ or _home_is_writable()):
        copy = replace(copy, env=(("GOCACHE", str(copy.folder.parent / "go")), *copy.env))
    try:
        return await _build(copy, copy.recipe.build, seconds)
    except ArenaError as error:
        if not source or isinstance(error, UsageError):
            raise
    if search := SEARCH_OPTIONS.get(compiler):
        words = [search, str(source.parent), *words]
    else:
        words = [str(source) if word == f"./{copy.recipe.places[0]}" else word for word in words]
    (copy.folder.parent / _NEIGHBOURS).write_bytes(_neighbours(source))
    in_place = replace(copy, folder=source.parent)
    return await _build(in_place, _from_elsewhere([compiler, *words], copy.folder), seconds)


def _is_stale(stamp: Path, source: Path) -> bool:
    """A build that needed the files beside its source lasts only until one of them changes."""
    return stamp.exists() and stamp.read_bytes() != _neighbours(source)


def _neighbours(source: Path) -> bytes:
    paths = (path for pattern in ("*", "*/*") for path in source.parent.glob(pattern) if path.suffix in _TEXT)
    return ascii(sorted((str(path), path.lstat().st_mtime_ns) for path in paths)).encode()


def _home_is_writable() -> bool:
    try:
        with TemporaryFile(dir=Path.home()):
            return True
    except (OSError, RuntimeError):
        return False


def _fresh_copy(copy: Program, hide: Sequence[Path]) -> None:
    if copy.folder.exists():
        shutil.rmtree(copy.folder)
    files.copy(copy, copy.folder, hide)
    for path in copy.folder.rglob("*"):
        if not is_vendored(path.relative_to(copy.folder)):
            _mend_encoding(path)
    if copy.sandbox:
        hand_over(copy.folder)


def _mend_encoding(path: Path) -> None:
    """Compilers take only UTF-8, and javac takes no byte order mark."""
    if path.suffix.lower() not in _TEXT or path.is_symlink() or not path.is_file():
        return
    if (
        path.stat().st_size < _LARGEST_SOURCE
        and not (data := path.read_bytes()).isascii()
        and not _DECLARED.match(data)
    ):
        with suppress(UnicodeError):  # What is not text is for the compiler to refuse.
            path.write_bytes(decoded(data)[0].encode())


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    """Take turns with other tasks and processes that want the same build."""
    lock = filelock.FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            await trio.sleep(0.05)
    try:
        yield
    finally:
        lock.release()


async def _build(copy: Program, words: Sequence[str], seconds: float) -> str:
    """Run the recipe's `configure` and then these words, within one limit on time and on what they write."""
    if copy.recipe.tool:
        await _checked(copy, [copy.recipe.tool])
    steps = [await _checked(copy, step) for step in (copy.recipe.configure, words) if step]
    sandbox = copy.sandbox and await trio.to_thread.run_sync(with_room_for, copy.folder, copy.sandbox)
    left = seconds
    for argv in steps:
        async with start(replace(copy, argv=argv, sandbox=sandbox), building=True) as build, kept(build):
            await build.stream.send_eof()
            await race(build.wait, partial((watch := Stopwatch(build.pid)).run_to, left))
            left -= watch.seconds
        if left <= 0:
            raise ArenaError(f"the build of {copy.name} took more than {seconds:g} s", build.stderr)
        if build.returncode:
            failure = f"the build of {copy.name} failed ({build.status})"
            fix = remedy(build.stderr, sandboxed=bool(sandbox))
            raise ArenaError(f"{failure}. {fix}" if fix else failure, build.stderr)
    return build.stderr


async def _checked(copy: Program, words: Sequence[str]) -> tuple[str, ...]:
    """The command to start, once its program is known to exist where it will run."""
    if not copy.sandbox:
        try:
            return commands.launchable(words, copy.folder)
        except UsageError as error:
            raise UsageError(f"{copy.name}: {error}") from None
    # Ask from the inside: that proves that the sandbox works, and reads nothing that a build has left.
    argv = tuple(copy.sandbox.interpreter if word == PYTHON else word for word in words)
    async with start(replace(copy, argv=("/bin/sh", "-c", _LOOK_FOR, argv[0]))) as probe:
        await probe.wait()
    if probe.returncode == _NOT_FOUND:
        raise UsageError(f"{copy.name}: cannot run {printable(argv[0])}: the sandbox has no such program")
    if probe.returncode:
        raise unavailable(probe.stderr or f"bubblewrap {probe.status}")
    return argv
