"""Bots in C that think, sleep, spin or cheat for a given time on each turn."""

from pathlib import Path

CHEATS = ("sleeps", "starves", "timer", "signal", "hides", "stops", "jostles")
"""Ways to be late, and to try not to be charged for it."""


def clock_bot(habit="works", ms=0):
    """Return the source."""
    text = Path(__file__).with_name("clock_bot.c").read_text(encoding="utf-8")
    return f'#define HABIT "{habit}"\n#define MS {ms}\n{text}'


def saved(folder, name, habit="works", ms=0):
    (path := Path(folder, f"{name}.c")).write_text(clock_bot(habit, ms), encoding="utf-8")
    return path


def steps_of(records, name):
    return [step for record in records for step in record.steps() if record.players[step.seat] == name]
