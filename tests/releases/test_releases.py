"""What earlier releases wrote still opens, and what they said is still said. More may have been added."""

import json
import shutil
from operator import itemgetter
from pathlib import Path

import pytest

from arena.core.protocol.lines import parse_line
from tests.releases.contest import ask
from tests.releases.surface import surface
from tests.support.lobby import Hall, pool
from tests.support.serving import eventually, serving
from tests.support.tools import arena


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda folder: folder.name)
def release(request):
    return request.param


def read(path):
    return path.read_text(encoding="utf-8")


@pytest.mark.parametrize("log", ["data", "matches.jsonl"])
def test_its_logs_verify_replay_and_rank_as_they_did(release, log, tmp_path):
    copy = shutil.copytree(release, tmp_path / "copy") / log
    for command in ("verify", "replay"):
        assert arena(command, copy).returncode == 0
    if copy.is_file():  # It has several games in one pool, which that release rated together.
        lines = [json.loads(line) | {"rules": None} for line in read(copy).splitlines()]
        assert {row["left_out"] for row in json.loads(arena("rank", copy, "--json").stdout)} == {12}
        copy.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    rows, expected = json.loads(arena("rank", copy, "--json").stdout), json.loads(read(release / "rank.json"))
    by_name = itemgetter("pool", "name")
    for row, old in zip(sorted(rows, key=by_name), sorted(expected[log], key=by_name), strict=True):
        assert figures(row, old) == pytest.approx(figures(old, old), abs=0.5)


def figures(row, old):
    """What an old row has, but for what has changed: the run-off, and the place of one with few matches."""
    changed = ["runoff", "chance", *(["place", "note"] if "no place yet" in row.get("note", "") else [])]
    return {key: row[key] for key in old if key not in changed}


def test_its_data_folder_is_served_with_its_secrets_bans_and_voids(release, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    with serving(tmp_path, config="idle_days = 36500\n" + read(release / "arena.toml")) as server:
        hellos = ["ann secret=open-sesame", "bob secret=wrong", "mallory", "ann@v2 secret=open-sesame"]
        verdicts = [server.connect(f"HELLO {hello}").until("WELCOME", "BYE") for hello in hellos]
        assert [line.keys.get("code") for line in verdicts] == [None, "bad-secret", "banned", "retired"]
        expected = {
            row["name"] for row in json.loads(read(release / "rank.json"))["data"] if row["pool"] == "duel"
        }
        assert "mallory" not in expected
        looker = server.connect()
        eventually(lambda: {row["name"] for row in looker.ask("RANK duel")} == expected)


@pytest.mark.parametrize(
    "contest", sorted(Path(__file__).parent.glob("v*/contest")), ids=lambda f: f.parent.name
)
def test_its_contest_keeps_its_submissions_seasons_knockout_and_marks(contest, tmp_path):
    data = shutil.copytree(contest, tmp_path / "data")
    for question, expected in json.loads(read(contest.parent / "answers.json")).items():
        assert expected
        for row, old in zip(ask(question, data), expected, strict=True):
            assert figures(row, old).items() <= old.items()


def test_its_dialogues_are_still_spoken(release):
    dialogues = read(release / "dialogue.txt").split("RULES ")[1:]
    assert dialogues
    for dialogue in dialogues:
        rules, *script = dialogue.splitlines()
        known = {parse_line(line.partition(" ")[2]).verb for line in script}
        hall = Hall(pool(rules, seats=3))
        peers = {name: hall.connect() for name in ("eve", "ann", "bob", "cy")}
        heard = {name: [] for name in peers}
        for who, text in (line.split(" ", 1) for line in script):
            name = who[:-1]
            lines = peers[name].send(text) if who.endswith(">") else peers[name].read()
            heard[name] += [line for line in lines if line.verb in known]
            if who.endswith("<"):
                old, new = parse_line(text), heard[name].pop(0)
                assert (new.verb, {key: new.keys.get(key) for key in old.keys}) == (old.verb, old.keys)
        assert not any(heard.values())


def test_its_commands_flags_config_keys_routes_and_python_names_remain(release):
    now = surface()
    for kind, names in json.loads(read(release / "surface.json")).items():
        assert set(names) <= set(now[kind]), kind
