import json
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.serving import eventually
from tests.support.tools import ARENA

ROGUE = Path(__file__).parent / "bots" / "rogue.py"
SAMPLE = Path(__file__).parents[3] / "sample_bots" / "bot.py"
SHORT = ("--rules", "classic,start_dice=2")


def rogue(habit, name=None):
    return f"{name or habit}={shlex.join([sys.executable, '-S', str(ROGUE), habit])}"


def report(*args):
    """The JSON report of a command that must succeed."""
    # No time limit here: pytest has its own, and a benchmark may need minutes.
    done = subprocess.run([*ARENA, *map(str, args), "--json"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)


def faults(result):
    return {row["name"]: row for row in result["faults"]}


def causes(row):
    return "\n".join(f"{cause['text']}\n{cause['stderr']}" for cause in row["causes"])


def records(log):
    """The whole lines of a log, in schedule order."""
    lines = Path(log).read_text(encoding="utf-8").split("\n")[:-1]
    return sorted(map(json.loads, lines), key=lambda record: record["fixture"])


def play_of(played):
    """All of some matches but their ids and times."""
    return [
        (
            *(record[key] for key in ("fixture", "players", "places", "seed")),
            [(step["action"], step.get("bid")) for one in record["rounds"] for step in one["moves"]],
        )
        for record in played
    ]


def logged(log):
    return log.read_bytes().count(b"\n") if log.exists() else 0


@contextmanager
def under_way(args, condition):
    """A command in a group of its own, as in a terminal, once the condition holds."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*ARENA, *map(str, args)], start_new_session=True, **pipes) as process:
        try:
            eventually(lambda: condition() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()


def habits(name="bot", **code):
    words = (f"{event}={text}" for event, text in code.items())
    return f"{name}={shlex.join([sys.executable, '-S', str(ROGUE.with_name('habits.py')), *words])}"
