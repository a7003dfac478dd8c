from pathlib import Path

import pytest

from arena.errors import ArenaError, UsageError
from arena.runtime.programs.samples import SAMPLES, sample, write_starter
from tests.tools.helpers import invoke


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("language", SAMPLES)
def test_new_writes_the_sample_and_says_how_to_run_it(language):
    assert f"arena check {SAMPLES[language]}" in invoke("new", "--lang", language).stdout
    assert Path(SAMPLES[language]).read_bytes() == sample(language).read_bytes()


def test_a_file_is_never_overwritten():
    Path("bot.py").write_text("mine", encoding="utf-8")
    with pytest.raises(ArenaError, match="exists already"):
        write_starter("python", None)
    assert Path("bot.py").read_text(encoding="utf-8") == "mine"


@pytest.mark.parametrize(("language", "name"), [("js", "bots/ann"), (None, "bots/ann.js")])
def test_a_name_names_both_the_file_and_the_bot(language, name):
    assert write_starter(language, Path(name)) == Path("bots/ann.js")
    assert 'NAME = "ann"' in Path("bots/ann.js").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("language", "name", "error"), [("pyhton", "ann", "did you mean python"), ("go", "ann.rs", "not in go")]
)
def test_a_wrong_language_is_explained(language, name, error):
    with pytest.raises(UsageError, match=error):
        write_starter(language, Path(name))
