"""Handing bots in to a real server, through its site."""

import json
import shutil
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from urllib.request import urlopen

import pytest

from arena.ladder.accounts.throttle import FREE_TRIES, MOST_WAITING
from tests.site.visiting import get
from tests.support.browsers import signed_in
from tests.support.serving import eventually, serving
from tests.support.submitted import shell_bot
from tests.support.tools import arena, need_module, need_program
from tests.support.uploads import BOT, Student, invite, taking_uploads
from tests.support.zips import lay_out, link, zipped

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    limits = "size_mb = 0.1\nbuild_s = 3\nuploads_per_day = 4"
    with taking_uploads(tmp_path_factory.mktemp("uploads"), submissions=limits, auth="secret") as served:
        yield served


@pytest.fixture
def student(served, request):
    """Each test has an account of its own, which its first request claims."""
    return Student(served.web, f"s{abs(hash(request.node.nodeid))}", "hunter2")


def admin(served, *args):
    return arena("admin", *args, "--data", served.data)


@pytest.mark.slow
def test_a_broken_upload_is_refused_in_the_checks_words_and_the_version_before_it_stays(student):
    first = student.upload().json
    assert (first["accepted"], first["entry"], first["pool"]) == (True, f"{student.name}@1", "duel")
    refused = student.upload("import nothing")
    assert (refused.status, refused.json["entry"]) == (422, None)
    assert refused.json["verdict"].startswith("bot.py failed the check: it stopped with no HELLO")
    assert "No module named 'nothing'" in refused.json["build"]
    overview = student.ask().json
    assert overview["current"] == first["entry"]
    assert [row["name"] for row in overview["uploads"]] == ["refused-1", first["entry"]]


@slow
def test_the_check_at_home_ends_as_that_of_the_upload_does(served, student, tmp_path):
    (bot := tmp_path / "bot.py").write_text(
        BOT.replace("def choose(", "def choose(turn):\n    1 / 0\ndef _(")
    )
    assert "ZeroDivisionError" in student.upload(bot.read_text()).json["build"]
    at_home = arena("check", bot, "--like", served.web)
    assert (at_home.returncode, "ZeroDivisionError" in at_home.stdout) == (1, True)
    assert "like duel: classic, 2 seats, 1000 ms a move and a bank of 10000 ms, 512 MB" in at_home.stderr


@slow
def test_the_check_waits_as_long_for_a_start_as_the_ladder_does(student):
    assert student.upload(f"sleep 11\n{shell_bot()}", "bot.sh").json["verdict"] == "accepted"


def test_without_a_sandbox_the_server_refuses_to_start(tmp_path):
    (config := tmp_path / "arena.toml").write_text("[submissions]")
    no_tools = (
        "import runpy, arena.runtime.sandbox.bubblewrap as sandbox; sandbox.SYSTEM_PATH = ('/nowhere',);"
        "runpy.run_module('arena', run_name='__main__')"
    )
    flags = "--port", "0", "--no-web", "--data", tmp_path / "data", "--config", config
    result = subprocess.run(
        [sys.executable, "-c", no_tools, "serve", *flags], capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "the sandbox is unavailable" in result.stderr


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("big.py", b"#" * 100_001, 413, "at most 0.1 MB"),
        ("big.py", b"#" * 20_000_000, 413, "at most 0.1 MB"),
        ("bot.py", iter([b"chunk"]), 411, "Content-Length"),
        ("bot.py", b"", 400, "bot.py is empty"),
        ("..", b"x", 400, "plain name"),
        ("a%00.py", b"x", 400, "plain name"),
        ("a" * 300, b"x", 400, "plain name"),
        ("bot.py?pool=dual", b"x", 400, "did you mean duel?"),
    ],
    ids=["just too large", "far too large", "chunks", "empty", "dots", "zero", "long name", "pool"],
)
def test_what_is_refused_unbuilt_says_why_and_costs_no_upload(student, path, body, status, words):
    answer = student.upload(body, path)
    assert (answer.status, words in answer.json["error"]) == (status, True)
    assert student.ask().json["uploads_left"] == 4


@slow
@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("a.zip", zipped({"bot.py": BOT, "zeros": bytes(50_000_000)}), "come to more than 0.5 MB"),
        ("a.zip", zipped({"bot.py": BOT, "../../out.py": ""}), "leads outside"),
        ("a.zip", zipped({"bot.py": BOT, link("accounts"): "../accounts.sqlite"}), "is a link"),
        ("a.zip", zipped({"bot.py": BOT})[:-30], "damaged"),
        ("a.zip", zipped({"run": "#!/bin/sh", "build": "#!/bin/sh\nsleep 99"}), "took more than 3 s"),
        ("essay.pdf", b"%PDF", "no source file"),
        ("bot.c", b"int main( {", "the build of bot.c failed"),
    ],
    ids=["expands", "outside", "link", "cut short", "endless build", "no code", "does not compile"],
)
def test_a_refused_file_gets_its_reason_and_leaves_nothing_behind(served, student, file, content, words):
    answer = student.upload(content, file)
    assert (answer.status, words in answer.json["verdict"]) == (422, True), answer.text
    assert str(served.data) not in answer.text
    folders = [served.data / name for name in ("submissions", "builds")]
    eventually(lambda: not [path for folder in folders for path in folder.rglob(f"{student.name}*")])


@slow
def test_an_account_has_one_upload_under_way_and_so_many_a_day(student):
    with ThreadPoolExecutor() as threads:
        first = threads.submit(student.upload, zipped({"build": "#!/bin/sh\nsleep 99"}), "slow.zip")
        eventually(lambda: student.ask().json["building"] == "slow.zip")
        assert student.upload().status == student.ask("/current", "DELETE").status == 409
        assert first.result().status == 422
    assert [student.upload("x", "notes.txt").status for _ in range(4)] == [422, 422, 422, 429]
    assert "4 uploads a day; your next is in 24.0 hours" in student.upload().json["error"]


@slow
def test_no_account_can_read_or_replace_anothers(served, student):
    other = replace(student, name=f"{student.name}b", secret="other")
    entry = f"{student.name}@1"
    assert student.upload().json["entry"] == entry
    looking = f"#!/bin/sh\nls -d {served.data}/* /bot/../* 2>&1; exit 1"
    seen = other.upload(zipped({"build": looking}), "look.zip").json["build"]
    assert "/bot/../usr" in seen
    assert not any(name in seen for name in ("accounts.sqlite", "submissions", student.name + "-"))
    assert other.ask(f"/logs/{entry}").status == other.ask(f"/current/{entry}", "PUT").status == 404
    assert replace(student, secret="other").upload().status == 401
    assert get(served.web, "/api/my/logs").status == 401
    assert student.ask().json["current"] == entry
    assert "access-control-allow-origin" not in student.ask().headers
    assert student.ask().headers["cache-control"] == "no-store"
    taken = served.connect(f"HELLO {entry} secret={student.secret}").until("BYE", "WELCOME")
    assert taken.keys["code"] == "name-taken"


@slow
def test_wrong_secrets_on_the_port_for_bots_slow_the_site_for_that_address_alone(served, student):
    assert student.ask().status == 200
    for _ in range(FREE_TRIES + 1):
        served.connect(f"HELLO {student.name} secret=wrong").until("BYE")
    with ThreadPoolExecutor(2 * MOST_WAITING) as threads:
        statuses = threads.map(lambda _: student.ask().status, range(2 * MOST_WAITING))
        assert set(statuses) == {200, 429}


@slow
def test_the_command_line_hands_in_a_folder_goes_back_and_withdraws(served, student, tmp_path):
    files = {"src/main.py": "import player\nplayer.main([])", "src/player.py": BOT, ".venv/big": b"x" * 10**6}
    first = student.run("submit", lay_out(tmp_path / "my bot", files), "--json", "--pool", "TABLE")
    assert (first.returncode, json.loads(first.stdout)["entry"]) == (0, f"{student.name}@1")
    second = student.run("submit", lay_out(tmp_path / "bot.zip", {"bot.py": BOT}))
    assert second.stdout == f"accepted as {student.name}@2, which plays in table\n"
    (tmp_path / "bad.py").write_text("exit('\\x1b[2Jmy last words')")
    bad = student.run("submit", tmp_path / "bad.py")
    assert (bad.returncode, "my last words" in bad.stderr, "\x1b" in bad.stderr) == (1, True, False)
    assert student.run("my use", "1", "--pool", "duel").stdout == f"{student.name}@1 plays in duel\n"
    assert f"* {student.name}@1" in student.run("my bots").stdout
    assert "ok    a match in table" in student.run("my logs", "2").stdout
    assert "was refused" in student.run("my use", "refused-1").stderr
    assert "has no version" in student.run("my withdraw").stdout

    assert admin(served, "use", f"{student.name}@2").returncode == 0
    assert student.ask().json["current"] == f"{student.name}@2"
    assert f"{student.name}@2" in admin(served, "submissions").stdout
    assert "refused-1" in admin(served, "submissions", student.name).stdout
    assert "my last words" in admin(served, "logs", student.name, "refused-1").stdout
    assert admin(served, "withdraw", student.name).returncode == 0
    assert student.ask().json["current"] is None


@slow
def test_the_command_line_names_what_is_wrong_with_its_arguments(served, student, tmp_path):
    (big := tmp_path / "big.py").write_bytes(b"#" * 200_000)
    assert "at most 0.1 MB" in student.run("submit", big).stderr
    assert "there is no file or folder" in student.run("submit", tmp_path / "none.py").stderr
    assert "ARENA_SECRET" in replace(student, secret="").run("submit", big).stderr
    assert "not the secret" in replace(student, secret="wrong").run("submit", big).stderr
    assert "give the account alone" in replace(student, name="ann@3").run("submit", big).stderr
    assert "not that for bots" in replace(student, site=f"127.0.0.1:{served.port}").run("my bots").stderr
    assert "try http://" in replace(student, site=served.web.replace("http", "https")).run("my bots").stderr
    assert replace(student, site=f"{served.web}/my").run("my bots").returncode == 0


@slow
def test_the_curl_line_of_the_manual_hands_a_bot_in(served, student, tmp_path):
    need_program("curl")
    manual = (Path(__file__).parents[3] / "docs/reference/api.md").read_text(encoding="utf-8")
    (line,) = [line for line in manual.splitlines() if line.startswith("curl --fail")]
    line = line.replace("http://HOST:7655", served.web).replace("ann:", f"{student.name}:")
    for text, status, entry in ((BOT, 0, f"{student.name}@1"), ("broken(", 22, None)):
        (tmp_path / "bot.py").write_text(text, encoding="utf-8")
        script = f"ARENA_SECRET={student.secret}; {line}"
        done = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True)
        assert (done.returncode, json.loads(done.stdout)["entry"]) == (status, entry)


@slow
def test_after_the_deadline_only_the_host_changes_anything(tmp_path):
    with taking_uploads(tmp_path) as served:
        (ann,) = invite(served, "ann")
        assert ann.upload().status == 200
        with (tmp_path / "arena.toml").open("a") as config:
            config.write("deadline = 2020-01-01T12:00:00+01:00")
        assert admin(served, "reload").returncode == 0
        for answer in (ann.upload(), ann.ask("/current/1", "PUT"), ann.ask("/current", "DELETE")):
            assert (answer.status, "deadline was 2020-01-01 12:00" in answer.json["error"]) == (403, True)
        assert ann.ask("/logs").status == 200
        assert admin(served, "withdraw", "ann").returncode == 0


@slow
def test_a_lost_version_is_a_trouble_that_a_backup_mends_and_an_export_is_a_tournaments_folder(tmp_path):
    with taking_uploads(tmp_path) as served:
        ann, bob, eve = invite(served, "Ann", "bob", "eve")
        assert ann.upload().status == bob.upload(zipped({"b/bot.py": BOT}), "b.zip").status == 200
        assert eve.upload().status == 200
        admin(served, "ban", "eve")
        assert admin(served, "backup", tmp_path / "backup" / "data").returncode == 0
        (stored,) = (served.data / "submissions/ann").rglob("bot.py")
        for lose in (lambda: stored.write_text(BOT.replace("-3", "-4")), stored.unlink):
            lose()
            eventually(lambda: "has lost 1 version (ann@1)" in get(served.web, "/healthz").text)
            assert "ann@1 has been removed or changed" in admin(served, "export", tmp_path / "out").stderr
            shutil.copyfile(tmp_path / "backup" / stored.relative_to(tmp_path), stored)
            eventually(lambda: "has lost" not in get(served.web, "/healthz").text)
    shutil.rmtree(served.data / "submissions")
    assert "has lost 3 versions" in admin(served, "status").stdout

    with taking_uploads(tmp_path / "backup") as restored:
        assert replace(ann, site=restored.web).upload().json["entry"] == "ann@1"  # The same bytes.
        assert "eve@1 is left out" in admin(restored, "export", tmp_path / "out").stderr
    report = json.loads(arena("tournament", tmp_path / "out", "--sandbox", "-n", 2, "--json").stdout)
    assert sorted(row["name"] for row in report["standings"]) == ["ann", "bob"]


@slow
def test_a_data_folder_of_the_first_release_takes_uploads_and_keeps_its_accounts(tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "releases/v1/data", tmp_path / "data")
    with taking_uploads(tmp_path) as served:
        assert Student(served.web, "ann", "open-sesame").upload().json["entry"] == "ann@1"
        assert Student(served.web, "bob", "wrong").ask().status == 401
        assert "banned" in Student(served.web, "mallory", "any").ask().json["error"]
        assert served.connect("HELLO ann@v2 secret=open-sesame").until("BYE").keys["code"] == "retired"


@slow
def test_the_site_speaks_https_with_a_certificate_that_a_reload_renews(tmp_path):
    need_program("bwrap")

    def certify():
        authority = need_module("trustme").CA()
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    certify()
    (tmp_path / "bot.py").write_text(BOT, encoding="utf-8")
    config = (
        'public_address = "arena.example:99"\n[submissions]\n[tls]\nport = 0\ncert = "site.pem"\nweb = true'
    )
    with serving(
        tmp_path, "--host", "127.0.0.2", "--web-host", "127.0.0.1", config=config, web=True
    ) as served:
        assert served.web.startswith("https://127.0.0.1:")
        ann = Student(served.web, "ann", "hunter2")
        assert ann.run("submit", tmp_path / "bot.py", "--ca", tmp_path / "ca.pem").returncode == 0
        assert "--ca" in ann.run("my bots").stderr
        assert (
            "write https://" in replace(ann, site=served.web.replace("https", "http")).run("my bots").stderr
        )
        certify()
        assert admin(served, "reload").returncode == 0
        with urlopen(served.web, context=ssl.create_default_context(cafile=tmp_path / "ca.pem")) as home:
            assert "nc arena.example 99" in home.read().decode()


@slow
def test_without_the_table_the_site_says_that_it_takes_no_uploads(tmp_path):
    with serving(tmp_path, web=True) as served:
        assert "takes no uploads" in Student(served.web, "ann", "s").upload(BOT * 500).json["error"]
        assert "takes no uploads" in signed_in(*invite(served, "bob")).open("/my").text
        assert "My bots" not in get(served.web, "/").text
