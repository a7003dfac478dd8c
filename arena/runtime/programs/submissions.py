"""One submission, from what was handed in to a folder that holds a bot."""

import re
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import ArenaError
from arena.runtime.programs.archives import Member, Unpacker, UnpackLimits, is_zip, members
from arena.runtime.programs.languages import LANGUAGES, recipe_for
from arena.runtime.programs.main_file import has_code, program_in
from arena.runtime.programs.program import Program
from arena.text import printable

_USUAL = UnpackLimits()
_SAVED_AS = re.compile(r"(.+?)(?: ?\(\d+\))?(\.\w+)(?:\.txt)?", re.IGNORECASE)
"""A browser numbers a second download, as in `bot (1).py`, and Notepad adds `.txt`."""
_JAVA_TYPE = re.compile(
    rb"(?m)^public\s+(?:(?:final|abstract|sealed)\s+)?(?:class|interface|enum|record)\s+(\w+)"
)


def read_submission(source: Path, target: Path, limits: UnpackLimits = _USUAL) -> Program:
    """Copy a file, a folder or a zip to the new folder `target`, and say how to run it from there.

    `target` appears whole or not at all, and holds only ordinary files. Later, `program_in(target)` gives
    the same program. Raises ArenaError, in words for the author that name no path of this machine.
    """
    if is_zip(source) and source.stat().st_size > limits.size:
        raise ArenaError(f"{printable(source.name)} is more than {limits.size / 1e6:g} MB")
    with members(source) as files:
        return read_members(files, target, limits)


def read_members(files: Iterable[Member], target: Path, limits: UnpackLimits = _USUAL) -> Program:
    """`read_submission`, for some of the files of a folder or a zip."""
    target = target.absolute()
    files = _listed(files, limits)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".unpacking-") as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            _unpack(files, draft, limits)
            draft = _unwrapped(draft)
            if len(only := list(draft.iterdir())) == 1 and only[0].suffix == ".go":
                only[0].rename(draft / recipe_for(only[0]).places[0])  # Go passes over some names.
            program_in(draft)
            draft.rename(target)
        return program_in(target)
    except OSError as error:
        raise ArenaError(f"cannot unpack the submission: {error.strerror}") from None


def _listed(files: Iterable[Member], limits: UnpackLimits) -> list[Member]:
    """Before anything is written, as the target may lie in the folder that is being read."""
    return list(islice(files, limits.files + 1))


def _unpack(files: Iterable[Member], folder: Path, limits: UnpackLimits) -> None:
    """A zip that lies beside code is that code's data, and stays as it is."""
    unpacker = Unpacker(limits)
    unpacker.write(files, folder)
    for depth in count(1):
        _restore_names(folder)
        zips = [] if has_code(folder) else sorted(filter(is_zip, folder.rglob("*")))
        if not zips:
            return
        if depth > limits.zips:
            raise ArenaError(f"there are zips within zips, more than {limits.zips} deep")
        for path in zips:
            inside = path.with_name(f"{path.name}.files")
            with members(path) as inner:
                unpacker.write(inner, inside)
            path.unlink()
            if inside.exists():
                inside.rename(path)


def _restore_names(folder: Path) -> None:
    """Give sources the names that imports and compilers look for, where those are free."""
    for path in sorted(folder.rglob("*")):
        saved = _SAVED_AS.fullmatch(path.name)
        if not (saved and path.is_file() and (suffix := saved[2].lower()) in {*LANGUAGES, ".h", ".hpp"}):
            continue
        public = _JAVA_TYPE.search(path.read_bytes()) if suffix == ".java" else None
        proper = path.with_name((public[1].decode() if public else saved[1]) + suffix)
        if not proper.exists() or proper.samefile(path):
            path.rename(proper)


def _unwrapped(folder: Path) -> Path:
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder
