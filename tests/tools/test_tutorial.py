import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.serving import serving
from tests.support.tools import ARENA, need_program

TUTORIAL = Path(__file__).parents[2] / "docs/play/tutorial.md"


@pytest.mark.slow
def test_the_tutorials_commands_lead_to_a_rating(tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    blocks.remove("arena serve\n")  # Started below, on a free port.
    with serving(tmp_path, house=True) as server:
        script = "".join(blocks).replace("localhost:7654", f"localhost:{server.port}")
        done = subprocess.run(
            [need_program("bash"), "-ec", f'arena() {{ {shlex.join(ARENA)} "$@"; }}\n{script}'],
            cwd=tmp_path,
            env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr
    assert "bot passed" in done.stdout
    assert (tmp_path / "bot.py").read_bytes() != (tmp_path / "old.py").read_bytes()
    assert re.search(r"alice is rated \d+ .* in duel", done.stdout)
