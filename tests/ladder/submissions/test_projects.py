"""Projects as their own tools make them, handed in to a real ladder."""

import json
import os
import platform

import numpy as np
import pytest

from arena.runtime.programs.files import fingerprint
from arena.runtime.programs.resolving import resolve
from tests.site.visiting import get
from tests.support.projects import GENERATORS, generated
from tests.support.tools import arena
from tests.support.uploads import BOT, invite, taking_uploads
from tests.support.zips import lay_out, tarred

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with taking_uploads(tmp_path_factory.mktemp("projects")) as served:
        yield served


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_project_is_the_same_bot_in_each_form_and_is_accepted(generator, served, tmp_path):
    how, forms = generated(generator, tmp_path)
    assert len({fingerprint(resolve([str(form)])) for form in forms}) == 1
    (student,) = invite(served, generator.__name__)
    done = student.run("submit", forms[-1], "--json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["how"] == how


@pytest.mark.parametrize(
    ("name", "line", "fix"),
    [("writer", "open('log', 'w')", "/tmp"), ("importer", "import torches", "requirements.txt")],
)
def test_a_refusal_that_our_terms_caused_gives_the_remedy(name, line, fix, served):
    (student,) = invite(served, name)
    verdict = student.upload(line).json
    assert (verdict["accepted"], verdict["how"]) == (False, "runs bot.py")
    assert fix in verdict["verdict"]


def test_the_start_page_lists_the_ladders_software(served):
    page = get(served.web, "/start").text
    assert f"<b>python</b> {platform.python_version()}<" in page
    assert f"<b>numpy</b> {np.__version__}<" in page


def test_submit_names_the_folder_that_is_too_large(served, tmp_path):
    (student,) = invite(served, "hoarder")
    done = student.run(
        "submit", lay_out(tmp_path, {"bot.py": BOT} | {f"games/{n}": os.urandom(4_000_000) for n in "abc"})
    )
    assert "with games, " in done.stderr


def test_an_export_has_no_control_character_in_a_name(served, tmp_path):
    (student,) = invite(served, "escaper")
    assert student.upload(tarred({"bot.py": BOT, "\x1b[2Jbook": ""}), "bot.tgz").json["accepted"]
    assert arena("admin", "export", tmp_path / "out", "--data", served.data).returncode == 0
    assert {path.name for path in (tmp_path / "out/escaper").iterdir()} == {"bot.py", "_[2Jbook"}
