import json
import shutil
from dataclasses import replace

import pytest
import trustme

from arena.errors import ArenaError
from tests.ladder.test_admin import admin
from tests.ladder.test_service import QUICK, SAMPLES
from tests.support.logs import day_file, ladder_records, text_of
from tests.support.serving import eventually, serving
from tests.support.uploads import invite, taking_uploads


def test_a_backup_that_fails_leaves_no_part(tmp_path):
    admin(data := tmp_path / "data", "invite", "alice")
    day_file(data, 1).write_bytes(text_of(ladder_records(10)))
    admin(data, "status")
    (data / "matches" / "folder.jsonl").mkdir()
    with pytest.raises(ArenaError, match="no backup was made"):
        admin(data, "backup", tmp_path / "copy")
    assert not list((tmp_path / "copy").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", ["false", "true"])
def test_a_backup_serves_with_its_own_config_certificate_and_hosted_bot(tmp_path, sandbox):
    (old := tmp_path / "old").mkdir()
    (old / "bots").mkdir()
    shutil.copy(SAMPLES / "bot.py", old / "bots")
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(old / "both.pem")
    hosted = f'[[bots]]\nname = "teacher"\ncommand = "bots/bot.py"\nsandbox = {sandbox}\n'
    with serving(old, config=f'{QUICK}[tls]\nport = 0\ncert = "both.pem"\n{hosted}') as server:
        (old / "arena.toml").write_text("not yet in force")
        admin(server.data, "backup", tmp_path / "new" / "data")
        assert json.loads(admin(tmp_path / "new" / "data", "status", "--json"))["state"] == "stopped"
    shutil.rmtree(old)
    with serving(tmp_path / "new") as server:
        alice = server.connect("HELLO alice\nPLAY matches=1")
        assert alice.play_until("END").keys["reason"] == "played"
        assert set(server.records()[0].players) == {"alice", "teacher"}
        assert server.records()[0].clock.move_ms == 60000


@pytest.mark.slow
def test_a_backup_has_the_uploads_with_their_logs(tmp_path):
    with taking_uploads(tmp_path) as served:
        (ann,) = invite(served, "ann")
        ann.upload("syntax error")
        ann.upload()
        admin(served.data, "backup", tmp_path / "new" / "data")
    assert "SyntaxError" in admin(tmp_path / "new" / "data", "logs", "ann", "refused-1")
    with serving(tmp_path / "new", web=True) as served:
        ann = replace(ann, site=served.web)
        eventually(lambda: ann.ask().json["current"] == "ann@1")
        assert json.loads(admin(served.data, "status", "--json"))["troubles"] == []
