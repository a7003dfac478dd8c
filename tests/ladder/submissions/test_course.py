import csv
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.tools import ARENA, need_program

GUIDE = Path(__file__).parents[3] / "docs/host/course.md"


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_the_guides_commands_lead_from_a_class_list_to_marks(tmp_path):
    def run(script):
        script = f'arena() {{ {shlex.join(ARENA)} "$@"; }}\n{script}'
        done = subprocess.run(
            [need_program("bash"), "-ec", script], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    need_program("bwrap")
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL))
    before, after = script.split("arena serve --host 0.0.0.0 --config arena.toml\n")
    run(before)
    (tmp_path / "data").symlink_to("arena-data")  # The server is started here, on free ports of loopback.
    with serving(tmp_path, "--config", tmp_path / "arena.toml", web=True) as served:
        eventually(lambda: get(served.web, "/my").status == 200)
        new, submit, *later = after.replace("http://localhost:7655", served.web).splitlines()
        run(new)
        for student in ("ann", "bob"):
            assert f"accepted as {student}@1, which plays in duel" in run(submit.replace("ann", student))
        eventually(lambda: get(served.web, "/api/pools/duel").json["entries"] == 2)
        run("\n".join(later))
    for name in ("assignment-1.csv", "marks.csv"):
        with (tmp_path / name).open(encoding="utf-8-sig") as marks:
            rows = list(csv.DictReader(marks))
        assert [row["Student number"] for row in rows] == ["4711", "4712", "4713"]
        assert [row["place"] for row in rows] in (["1", "2", ""], ["2", "1", ""])
    assert len(list((tmp_path / "feedback").iterdir())) == 2
    assert len(list((tmp_path / "week-1").rglob("bot.py"))) == 2
