import csv
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.browsers import signed_in
from tests.support.serving import eventually, serving
from tests.support.submitted import shell_bot
from tests.support.tools import ARENA, need_program
from tests.support.uploads import Student

GUIDE = Path(__file__).parents[3] / "docs/host/course.md"


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_the_guide_leads_from_a_class_list_to_marks(tmp_path):
    def run(script):
        script = f'arena() {{ {shlex.join(ARENA)} "$@"; }}\n{script}'
        done = subprocess.run(
            [need_program("bash"), "-ec", script], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    need_program("bwrap")
    script = "".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL))
    before, after = re.sub("public_url.*", "", script).split("arena serve --config arena.toml\n")
    name, secret = run(before).splitlines()[1].split(",")
    (tmp_path / "data").symlink_to("arena-data")  # The server is started here, on free ports of loopback.
    with serving(tmp_path, "--config", tmp_path / "arena.toml", web=True) as served:
        page = signed_in(Student(served.web, name, secret)).open("/admin/class")
        listed = {"file": ("class.csv", b"Username,Group\nann,a\nbob,a\ncy,b\n")}
        ann, *_ = page.send("/invite", files=listed, team="Group").confirm().table
        student = signed_in(Student(served.web, ann["name"], ann["secret"]))
        student.open("/my").send("/upload", files={"bot": ("bot.sh", shell_bot())})
        eventually(lambda: "a@1 is on the ladder" in student.open("/my").text)
        (tmp_path / "gradebook.csv").write_text("Username,Dice\nann,\nbob,\ncy,\n", encoding="utf-8")
        run(after)
    with (tmp_path / "gradebook.csv").open(encoding="utf-8-sig") as marks:
        rows = {row["Username"]: row["Dice"] for row in csv.DictReader(marks)}
    assert (rows["ann"], rows["bob"]) == ("0", "0")  # It calls every bid.
