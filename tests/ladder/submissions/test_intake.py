"""What becomes of uploads when the disk is full or the sandbox is broken."""

import sys

import pytest

from tests.ladder.test_admin import admin
from tests.site.visiting import get
from tests.support.serving import eventually
from tests.support.submitted import shell_bot
from tests.support.uploads import invite, taking_uploads

pytestmark = pytest.mark.slow

BOT = shell_bot() + "#" * 6000
NEARLY_FULL = """
import pathlib, shutil
from arena.cli import main
usage = shutil.disk_usage
shutil.disk_usage = lambda path: usage(path)._replace(free=10**6) if (path / "full").exists() else usage(path)
main()
"""
BREAKS_THE_SANDBOX = """
import pathlib
if pathlib.Path(__file__).with_name("broken").exists():
    import arena.runtime.sandbox.bubblewrap as sandbox
    sandbox.SYSTEM_PATH = ("/nowhere",)
"""


def is_told(served):
    return "uploads are refused" in get(served.web, "/healthz").text


def test_uploads_stop_at_the_total_budget_until_the_host_makes_room(tmp_path):
    with taking_uploads(tmp_path, submissions="total_mb = 0.01") as served:
        ann, bob = invite(served, "ann", "bob")
        assert [one.upload(BOT, "bot.sh").status for one in (ann, bob)] == [200, 507]
        assert not list(served.data.glob("submissions/**/bob*"))
        eventually(lambda: is_told(served))
        admin(served.data, "forget", "ann")
        eventually(lambda: not is_told(served))
        assert bob.upload(BOT, "bot.sh").status == 200


def test_uploads_leave_the_last_of_the_disk_to_the_log(tmp_path):
    with taking_uploads(tmp_path, command=[sys.executable, "-c", NEARLY_FULL]) as served:
        (ann,) = invite(served, "ann")
        (served.data / "full").touch()
        assert ann.upload(BOT, "bot.sh").status == 507
        eventually(lambda: is_told(served))
        (served.data / "full").unlink()
        eventually(lambda: not is_told(served))
        assert ann.upload(BOT, "bot.sh").status == 200


def test_an_upload_waits_while_the_sandbox_is_broken_and_is_not_refused(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(BREAKS_THE_SANDBOX)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with taking_uploads(tmp_path) as served:
        (ann,) = invite(served, "ann")
        (tmp_path / "broken").touch()
        assert ann.upload(BOT, "bot.sh").status == 503
        (tmp_path / "broken").unlink()
        eventually(lambda: '"current":"ann@1"' in ann.ask().text.replace(" ", ""))
