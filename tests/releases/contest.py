"""A data folder with all that a contest keeps: a class list, submissions, a season and a knockout."""

import csv
import gzip
import json
import os
import shutil
from datetime import UTC, datetime

from tests.support.serving import eventually, serving
from tests.support.tools import arena

CONFIG = 'auth = "invite"\n[submissions]\n[pools.duel]\nrules = "classic,start_dice=1"\n'
CUP = """[pools.cup]
rules = "classic,start_dice=1"
knockout = true
roster = ["ann", "bob", "cy"]
matches = 3
show_s = 0
start = {}
"""
QUESTIONS = [
    "admin submissions --json --data",
    "admin marks --season autumn --pool duel --data",
    "admin marks --pool cup --data",
]
"""Commands whose answers must stay the same. The data folder goes last."""


def ask(question, data):
    """Its answer, as rows."""
    done = arena(*question.split(), data)
    assert done.returncode == 0, done.stderr
    text = done.stdout.removeprefix("\ufeff")
    return json.loads(text) if "--json" in question else list(csv.DictReader(text.splitlines()))


def record_contest(scratch, target):
    scratch.mkdir()
    data, people, bot = scratch / "data", scratch / "class.csv", scratch / "bot.py"
    people.write_text("Username,Group\nann,Würfel\nbob,Dés\ncy,Dados\n", encoding="utf-8")
    assert arena("new", "--lang", "python", cwd=scratch).returncode == 0
    invited = ask(f"admin invite --file {people} --column Username --data", data)

    def admin(*words):
        assert arena("admin", *words, "--data", data).returncode == 0

    with serving(scratch, config=CONFIG, web=True) as server:
        for row in invited:
            env = os.environ | {"ARENA_SECRET": row["secret"]}
            assert arena("submit", server.web, bot, "--name", row["name"], env=env).returncode == 0
        eventually(lambda: len({name for record in server.records() for name in record.players}) == 3)
    admin("void", server.records()[0].match)
    admin("close-season", "autumn")
    admin("hide", "cy")
    with serving(scratch, config=CONFIG + CUP.format(datetime.now(UTC).isoformat())) as server:
        eventually(lambda: len(server.connect().ask("RANK cup")) == 3)
    for log in (data / "matches").glob("*.jsonl"):
        log.with_suffix(".jsonl.gz").write_bytes(gzip.compress(log.read_bytes()))
        log.unlink()
    passing = shutil.ignore_patterns("*.lock", "builds", "index.sqlite*", "control.json")
    shutil.copytree(data, target / "contest", ignore=passing)
    answers = {question: ask(question, data) for question in QUESTIONS}
    (target / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
