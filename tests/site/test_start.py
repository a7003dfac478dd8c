"""What a newcomer who has installed nothing gets from the site."""

import html
import os
import re
import signal
import subprocess

import pytest

from arena.runtime.programs.samples import SAMPLES, sample
from tests.site.visiting import get
from tests.support.serving import eventually, serving
from tests.support.tools import need_program


def commands(site):
    """By the file to download."""
    rows = re.findall(r'href="/start/([\w.]+)".*<kbd class="shell">(.*)</kbd>', get(site, "/start").text)
    return {file: html.unescape(command) for file, command in rows}


def test_each_sample_comes_with_this_ladders_address_and_is_otherwise_the_same(ladder):
    assert 'href="/start"' in get(ladder.web, "/").text
    listed = commands(ladder.web)
    assert list(listed) == list(SAMPLES.values())
    for language, file in SAMPLES.items():
        assert listed[file].endswith(f" 127.0.0.1 {ladder.port} yourname duel")
        lines = get(ladder.web, f"/start/{file}").text.splitlines()
        at = next(at for at, line in enumerate(lines) if line.endswith(listed[file]))
        assert lines[: at - 1] + lines[at + 1 :] == sample(language).read_text(encoding="utf-8").splitlines()
    assert get(ladder.web, "/start/protocol.md").status == 404


def test_every_link_in_the_manuals_leads_somewhere(ladder):
    pages = {path: get(ladder.web, path).text for path in ("/start", "/protocol", "/rules")}
    assert "<table>" in pages["/protocol"]
    assert 'href="/rules"' in pages["/protocol"]
    for path, text in pages.items():
        for target, _, section in (href.partition("#") for href in re.findall(r'<a href="([^"]*)"', text)):
            answer = get(ladder.web, target or path)
            assert answer.status == 200, target
            assert not section or f'id="{section}"' in answer.text, section


def test_saved_logs_have_no_ladder_to_join(site):
    assert "no ladder to join" in get(site, "/start").text


@pytest.mark.slow
@pytest.mark.parametrize("house", [True, False])
def test_practice_is_advised_only_where_a_house_bot_will_come(tmp_path, house):
    with serving(tmp_path, house=house, web=True) as served:
        wire = served.connect("HELLO ann\nPLAY practice")
        greeting, queued = wire.file.readline(), [wire.file.readline() for _ in range(2)][-1]
        eventually(lambda: "See the ratings" in served.stderr)
        advice = [greeting, served.stderr, *(get(served.web, path).text for path in ("/", "/start"))]
    assert ["PLAY practice" in text for text in advice] == [house] * 4
    assert ("in a moment" in queued) == house


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    config = 'auth = "secret"\n[pools.friendly]\nrated = false\n[pools.league]\n'
    with serving(tmp_path_factory.mktemp("guarded"), config=config, web=True) as served:
        yield served


@pytest.mark.slow
@pytest.mark.parametrize("language", SAMPLES)
def test_a_download_and_its_command_play_a_rated_match(guarded, tmp_path, language):
    file = SAMPLES[language]
    command = commands(guarded.web)[file].replace("yourname", f"new-{language}")
    command = command.replace("yoursecret", "my-own-secret")
    need_program(next(word for word in command.split() if "=" not in word))
    (tmp_path / file).write_bytes(get(guarded.web, f"/start/{file}").body)
    with subprocess.Popen(["sh", "-c", command], cwd=tmp_path, start_new_session=True) as bot:
        try:
            rival = guarded.connect(f"HELLO rival-{language} secret=s\nPLAY league matches=1")
            match = rival.until("MATCH").keys
            assert rival.play_until("END").keys["reason"] == "played"
        finally:
            os.killpg(bot.pid, signal.SIGKILL)
    assert match["rated"] == "yes"
    assert f"new-{language}" in match["players"].split(",")
