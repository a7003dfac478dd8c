"""Targets for the files that users write or hand in."""

import csv
import gzip
import io
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from arena.core.game.presets import PRESETS
from arena.core.protocol.names import is_account, is_entry
from arena.core.referee.rerun import BadRecord, verify
from arena.errors import ArenaError, UsageError
from arena.ladder.accounts.class_list import read_class_list
from arena.ladder.config import parse_config
from arena.ladder.finals.final import SubmittedEntries
from arena.ladder.finals.finals import Finals
from arena.ladder.marking.gradebook import Earned, Gradebook
from arena.ladder.marking.rubric import parse_rubric
from arena.results.log.read import read_records
from arena.results.log.write import LogFolder, encode
from arena.results.marks import MOST_MATCHES, judge
from arena.results.ratings.rank import standings_of
from arena.results.replay.analysis.analyze import analyze
from arena.results.replay.analysis.render import render
from arena.results.replay.decisions import whole_matches
from arena.results.replay.export import COLUMNS, export
from arena.results.replay.story import story
from arena.runtime.programs import commands
from arena.runtime.programs.downloads import read_download
from arena.runtime.programs.main_file import program_in
from arena.runtime.programs.submissions import read_submission
from tests.support.games import random_record
from tests.support.zips import tarred, zipped

CONFIG = b"""auth = "open"
title = "Club"
public_address = "arena.example:4040"
window = 5
idle_days = 2.5
limits = { connections = 9 }
tls = { cert = "a.pem", web = true }
[submissions]
size_mb = 1.5
deadline = 2027-02-01T00:00:00+01:00
[pools.duel]
rules = "stacked,weights=1,2,3,4,5,6,wild=until-round-3"
method = "runoff"
[pools.final]
rules = { preset = "perudo", exact = false }
roster = ["a", "b"]
start = 2027-03-01T14:00:00Z
[pools.cup]
knockout = true
seed_from = "duel"
top = 8
matches = 3
show_s = 5
start = 2027-03-02T14:00:00Z
[[bots]]
name = "a"
command = ["x"]
"""


def ignore(warning):
    pass


@contextmanager
def saved(data, name):
    """In a folder of its own."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data)
        yield path


def log(data):
    """As `verify`, `replay`, `rank`, `export` and `analyze` read it. Returns how many records verify."""
    verified = 0
    with saved(data, "fuzz.jsonl") as path, suppress(ArenaError):
        records = list(read_records([path], ignore))
        for record in records:
            with suppress(BadRecord):
                verify(record)
                verified += 1
                assert all(line.isprintable() for text in story(record, None) for line in text.split("\n"))
        assert all(row.low <= row.rating <= row.high for row in standings_of(records))
        table = b"".join(export(whole_matches(records, _every_seat, ignore))).decode()
        assert {len(row) for row in csv.reader(io.StringIO(table))} == {len(COLUMNS)}
        assert render(analyze(records, _every_seat, ignore), path.name).replace("\n", "").isprintable()
    return verified


def _every_seat(record):
    return range(len(record.players))


def config(data):
    """Returns the finals that it sets."""
    with tempfile.TemporaryDirectory() as folder, suppress(UsageError):
        return finals_of(parse_config(data), Path(folder))
    return []


def finals_of(config, data):
    """As a server that starts takes them up."""
    with LogFolder(data) as logs:
        finals = Finals({}, logs, SubmittedEntries())
        finals.configure(config, finals.prepare(config, {}))
        return list(finals.states())


def class_list(data):
    """The first line is `--column`. Returns the people, as they are listed."""
    column, _, text = data.partition(b"\n")
    with saved(text, "class.csv") as path, suppress(UsageError):
        people = read_class_list(path, ignore, column.decode(errors="replace"))
        assert people
        assert all(is_account(one.account) for one in people if one.account), people
        return [one.listed_as for one in people]
    return []


def rubric(data):
    """Returns whether a bot that wins half its matches meets each goal."""
    with suppress(UsageError):
        return [judge(goal, [True, False] * (MOST_MATCHES // 2), 2).met for goal in parse_rubric(data)]
    return []


def gradebook(data):
    """The first line is `--column`. Returns how many marks it took."""
    column, _, export = data.partition(b"\n")
    column = column.decode(errors="replace")
    marks = [Earned("a", (("ID", "101"),), 7.5), Earned("b", (("Name", "Bo Dam"), ("Email", "b@c.edu")), 0)]
    try:
        book = Gradebook(export, column)
    except UsageError:
        return 0
    assert book.fill([], 10).data == export
    filled = book.fill(marks, 10)
    assert filled.entered or filled.data == export
    return filled.entered


def archive(data):
    """A zip or a tar, or else what to zip: a name and its content, with a form feed before the next file.

    It is read as one submission and as a class's download. Returns the main file of each bot.
    """
    if not data.startswith((b"PK", b"\x1f\x8b")) and b"ustar" not in data:
        files = (file.partition(b"\n") for file in data.split(b"\f"))
        data = zipped(
            {name.decode(errors="replace").replace("\0", "") or "x": text for name, _, text in files}
        )
    programs = []
    with saved(data, "fuzz.zip") as path:
        with suppress(ArenaError):
            programs.append(read_submission(path, path.with_name("one")))
            assert programs[0] == program_in(path.with_name("one"))
        with suppress(UsageError):
            for each in read_download(path, Path(tempfile.mkdtemp(dir=path.parent))).submissions:
                assert is_entry(each.name), each
                programs += [] if isinstance(each.bot, ArenaError) else [each.bot]
        for program in programs:
            with suppress(UsageError):
                commands.own_interpreter(program.folder / program.recipe.main)
                commands.launchable(program.recipe.run, program.folder)
        return [program.recipe.main for program in programs]


def _short_matches():
    for rules in PRESETS.values():
        short = {"counters": 1} if rules.game == "common" else {"start_dice": 2}
        yield encode(random_record(msgspec.structs.replace(rules, **short), mishaps=0.1))


SEEDS = {
    log: [*_short_matches(), gzip.compress(b'{"players":["a","b","c"],"places":[1,2,2],"deal":"d"}\n')],
    config: [CONFIG],
    class_list: [
        b'\nCS 101\nStudent,SIS Login ID,Email\nPoints Possible,,\n"Lee, Ann",alee,a@b.edu\nBo,,bo@b.edu\n',
        "\nsep=;\nVorname;Nachname\nZoë;Müller\n# gone\nTotal;1\n".encode(),
        b"2\n" + "1\tann\r\n2\tbob\r\n".encode("utf-16"),
        b"name\nname,id\nann,1\nTeam 3,2\n",
        b"\nann\nbob\ncy\n",
    ],
    rubric: [
        b'[[goal]]\nagainst = "a"\nwin = 0.6\npoints = 7\n[[goal]]\nagainst = "b"\nwin = 4e-1\npoints = 0.5\n'
    ],
    gradebook: [
        b"Dice\nStudent,ID,Dice (7),Total\n  Points Possible,,10.00,(read only)\n"
        b'"Lee, ""A""",101,,\nBo Dam,2\n',
        "Dice\n\ufeffVorname;Nachname;E-Mail;Aufgabe: Dice (Punkte)\r\nZoë;Dam;b@c.edu;1,50\r\n".encode(),
        b"Grade\n" + "Identifier\tGroup\tGrade\nParticipant 1\tBo Dam\t-\n".encode("utf-16"),
    ],
    archive: [
        b"bot/main.py\nimport util\nprint('HELLO')\fbot/util.py\nx = 1\f__MACOSX/._a\n\fbot/data/\n",
        b"leeann_LATE_12_345_bot-1.py\nHELLO\fbo_13_346_Bot (1).java.txt\npublic class A { void main(",
        b"Zo_7_assignsubmission_file/run\n#!/usr/bin/env sh\r\n\fhw_cy_attempt_2026-01-01-10-00-00_a.go\n",
        b"7-9 - Bo - Mar 1, 2027 926 PM/a.py\n\f"
        b"submission_1/b.py\n\fsubmission_metadata.yml\nsubmission_1: {}",
        b"src/main.c\nint main() {}\fsrc/odds.c\n\ftool\n#!/bin/sh -e\n",
        zipped({"class/ann.zip": zipped({"a/bot.js": "HELLO"}), "class/bob.rs": "fn main() {}"}),
        tarred(
            {"ann/package.json": '{"scripts": {"start": "A=1 node a"}}', "ann/a.js": "", "bo/a.sh": ""}, ""
        ),
        b"a/pyproject.toml\n[project.scripts]\na = 'b.c:go'\fa/src/b/c.py\nHELLO\fd/pom.xml\n\fd/Makefile\n",
    ],
}
