"""The examples of the two pages, and their bots through `arena match`."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import arena, need_module

DOCS = Path(__file__).parents[2] / "docs/play"


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", ["simulator.md", "training.md"])
def test_the_snippets_run(page):
    need_module("pettingzoo")
    snippets = [code for code in blocks(page, "python") if not code.startswith("# ")]
    assert snippets
    for code in snippets:
        exec(code, {})


@pytest.mark.slow
@pytest.mark.timeout(400)
@pytest.mark.parametrize("page", ["simulator.md", "training.md"])
def test_the_pages_bot_beats_house_odds(page, tmp_path):
    need_module("gymnasium")
    for code in blocks(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", code):
            (tmp_path / named[1]).write_text(code, encoding="utf-8")
    *training, match = map(shlex.split, blocks(page, "sh")[-1].splitlines())
    for _, script in training:
        subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=300)
    done = arena(*match[1:], "--seed", "docs", "-j", 1, "--move-ms", 10_000, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert f"{Path(match[2]).stem} is stronger" in done.stdout, done.stdout
