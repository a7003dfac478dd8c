"""A program's files: hashed, copied, or packed for another machine."""

import hashlib
import io
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from arena.errors import ArenaError
from arena.runtime.programs.languages import TEXT_SUFFIXES, is_vendored
from arena.runtime.programs.program import Program
from arena.text import printable

_CLUTTER = {".git", "__pycache__", ".DS_Store"}


def fingerprint(program: Program, hide: Iterable[Path] = ()) -> str:
    """A hash of the command and the files, whatever the bot is named and wherever they lie."""
    parts: list[object] = [program.recipe.run, program.recipe.build, program.env]
    with _reporting(program.name):
        for place, path in _members(program, hide):
            if path.is_symlink():
                parts.append((place, "link", str(path.readlink())))
            elif path.is_file():
                with path.open("rb") as file:
                    parts.append((place, hashlib.file_digest(file, "sha256").hexdigest()))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def fingerprint_with_helpers(program: Program, hide: Iterable[Path] = ()) -> str:
    """As `fingerprint`, with the sources beside a source file that it names, and those that they name."""
    own = fingerprint(program, hide)
    if not (source := program.source):
        return own
    near = [*source.parent.glob("*"), *source.parent.glob("*/*")]
    unused = {path for path in near if path.suffix in TEXT_SUFFIXES and path != source}
    used, digest = [source], hashlib.sha256(own.encode())
    for path in used:
        with suppress(OSError):
            digest.update(text := path.read_bytes())
            words = set(re.findall(r"[\w-]+", text.decode(errors="replace")))
            named = {each for each in unused if Path(each.relative_to(source.parent).parts[0]).stem in words}
            used += sorted(named)
            unused -= named
    return digest.hexdigest() if used[1:] else own


def copy(program: Program, folder: Path, hide: Iterable[Path] = ()) -> None:
    """Copy the files into a folder, mending scripts that lost their exec bit or gained CRLF on the way."""
    with _reporting(program.name):
        folder.mkdir()
        for place, path in list(_members(program, hide)):
            target = folder / place
            target.parent.mkdir(parents=True, exist_ok=True)
            if path.is_symlink():
                target.symlink_to(path.readlink())
            elif path.is_dir():
                target.mkdir(exist_ok=True)
            else:
                shutil.copyfile(path, target)
                is_command = f"./{place}" in (*program.recipe.run[:1], *program.recipe.build[:1])
                is_script = not is_vendored(PurePosixPath(place)) and _mend_script(target, is_command)
                executable = is_script or is_command or path.stat().st_mode & 0o100
                target.chmod(0o755 if executable else 0o644)


def pack(program: Program) -> bytes:
    """Return the program's files as an archive, for `unpack`. What its sandbox hides is left out."""
    archive = io.BytesIO()
    with _reporting(program.name), tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
        for place, path in _members(program, program.sandbox.hide if program.sandbox else ()):
            tar.add(path, place, recursive=False)
    return archive.getvalue()


def unpack(program: Program, archive: bytes, folder: Path) -> Program:
    """Move a program to its files, which are laid out under `folder` once. It then needs `prepare`."""
    source = folder.absolute() / f"source-{hashlib.sha256(archive).hexdigest()[:16]}"
    with _reporting(program.name):
        folder.mkdir(parents=True, exist_ok=True)
        if not source.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                draft = Path(scratch, "draft")
                draft.mkdir()
                with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
                    tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # New in Python 3.11.4.
                    tar.extractall(draft)
                try:
                    draft.rename(source)
                except OSError:
                    if not source.exists():  # Otherwise another worker got there first.
                        raise
    files = tuple(source / place for place in program.recipe.places)
    return replace(program, argv=(), folder=source, files=files, source=None)


def _members(program: Program, hide: Iterable[Path] = ()) -> Iterator[tuple[str, Path]]:
    """Each file, folder and link, with its place in a copy. Links inside a folder are never followed."""
    hidden = {path.resolve() for path in hide}
    seen: set[PurePosixPath] = set()

    def walk(place: PurePosixPath, path: Path) -> Iterator[tuple[str, Path]]:
        if place in seen or not (path.is_symlink() or path.is_dir() or path.is_file()):
            return
        seen.add(place)
        yield str(place), path
        if path.is_dir() and not path.is_symlink():
            for child in sorted(path.iterdir()):
                if child.name not in _CLUTTER and child not in hidden:
                    yield from walk(place / child.name, child)

    roots = [path.resolve(strict=True) for path in program.files]
    # The bot itself may lie in a hidden folder, but naming another in its command does not reveal that one.
    barred = hidden.difference(*({root, *root.parents} for root in roots[:1]))
    # Folders go first, so that nothing is ever copied through a link that one of them holds.
    for place, root in sorted(zip(map(PurePosixPath, program.recipe.places), roots, strict=True)):
        if seen.isdisjoint(place.parents) and barred.isdisjoint({root, *root.parents}):
            yield from walk(place, root)


def _mend_script(path: Path, is_command: bool) -> bool:
    """Give a script plain LF endings, and say whether it was one."""
    with path.open("rb") as file:
        marked = file.read(5).removeprefix(b"\xef\xbb\xbf").startswith(b"#!")
    if not (marked or is_command or path.suffix == ".sh") or b"\0" in (text := path.read_bytes()):
        return False
    path.write_bytes(text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    return True


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, tarfile.TarError, RecursionError) as error:
        raise ArenaError(f"cannot use the files of {name}: {printable(str(error))}") from None
