import html

import pytest
from click.testing import CliRunner

from arena.cli.replay import command
from arena.errors import ArenaError
from arena.results.log.write import encode
from arena.site.replay import standalone
from tests.site.samples import FORGED, LADDER
from tests.site.visiting import get
from tests.support import games


def test_the_site_offers_the_same_file(site):
    answer = get(site, f"/matches/{LADDER[1].match}/download")
    assert answer.text == standalone(LADDER[1])
    assert answer.headers["content-disposition"] == f'attachment; filename="{LADDER[1].match}.html"'


def test_the_page_has_what_it_takes_to_answer_an_appeal():
    record = games.random_record(games.Rules(), ["ann", "bob"], 3, 0.2)
    record.cpu_ms, record.wait_ms = (1234, None), (56789, None)
    fault = next(step for step in record.steps() if step.action == "fault")
    fault.detail = "no reply in 100 ms; it used <99> ms of CPU"
    clock = standalone(record).partition('id="clock"')[2].partition("</section>")[0]
    charged = sum(step.ms for step in record.steps() if step.seat == 0)
    assert f"<td>{charged:,}</td><td>1,234</td><td>56,789</td>" in "".join(clock.split())
    assert "it used &lt;99&gt; ms of CPU" in clock


@pytest.mark.parametrize(("name", "is_said"), [("guest-1a2b3c4d", True), ("guest-star", False)])
def test_the_clock_says_that_a_visitor_had_longer(name, is_said):
    page = standalone(games.random_record(games.Rules(), [name, "house-odds"]))
    assert (f"{name} had ten minutes a move" in page) == is_said


def test_a_seed_from_elsewhere_is_quoted_in_the_command_that_checks_it(monkeypatch):
    monkeypatch.setattr(games, "derive_seed", lambda *_: "x; echo $HOME")
    page = html.unescape(standalone(games.random_record(games.Rules())))
    assert "printf %s 'x; echo $HOME' | sha256sum" in page


@pytest.mark.parametrize(
    ("record", "target", "words"),
    [
        (LADDER[0], "log.jsonl", "named like a log"),
        (LADDER[0], "no/folder.html", "cannot write"),
        (FORGED, "old.html", "the places should be"),
    ],
)
def test_a_failure_is_explained_and_overwrites_nothing(tmp_path, record, target, words):
    files = {tmp_path / "log.jsonl": encode(record), tmp_path / "old.html": b"old"}
    for path, content in files.items():
        path.write_bytes(content)
    done = CliRunner().invoke(command, [str(tmp_path / "log.jsonl"), "--html", str(tmp_path / target)])
    assert isinstance(done.exception, ArenaError)
    assert words in str(done.exception)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
