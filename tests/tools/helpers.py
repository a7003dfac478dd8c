"""Variations on the Python sample bot, and commands run in this process."""

from click.testing import CliRunner

from arena.cli import arena
from arena.runtime.programs.samples import sample


def altered(folder, *changes):
    """The path of a copy of the sample bot, with each `(old, new)` applied."""
    text = sample("python").read_text(encoding="utf-8")
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "altered.py").write_text(text, encoding="utf-8")
    return folder / "altered.py"


def invoke(*args):
    return CliRunner().invoke(arena, list(map(str, args)))
