import os
import unicodedata

import pytest

from arena.errors import UsageError
from arena.runtime.programs.files import fingerprint
from arena.tools.contest.entrants import gather
from tests.support.zips import lay_out, link, zipped

BOT = "print('HELLO')\n"


@pytest.fixture(params=["class", "class.zip"])
def take(request, tmp_path):
    return lambda files: gather([], [str(lay_out(tmp_path / request.param, files))])


def bots(entrants):
    return {
        bot.name: sorted(path.name for path in bot.folder.rglob("*") if path.is_file())
        for bot in entrants.programs
    }


def students(entrants):
    return {name: (row.student, row.id, row.late) for name, row in entrants.students.items()}


def test_moodle_gives_each_student_a_bot_under_a_name_like_their_own(take):
    entrants = take(
        {
            "Ann Lee_1_assignsubmission_file/bot.py": BOT,
            "Ann Lee_2_assignsubmission_file_/hw.zip": zipped({"hw/a.py": BOT, "hw/b.py": ""}),
            unicodedata.normalize("NFD", "Zoë Müller_3_assignsubmission_file/bot.py"): BOT,
            "Zoë Müller_3_assignsubmission_onlinetext/onlinetext.html": "",
            "Иван Петров_4_assignsubmission_file_my_bot.py": BOT,
            "Иван Петров_4_assignsubmission_file_table-1.csv": "",
            "山田\u3000太郎_5_assignsubmission_file/bot.py": BOT,
            "House Odds_6_assignsubmission_file/run": "",
        }
    )
    assert students(entrants) == {
        "Ann-Lee-1": ("Ann Lee", "1", False),
        "Ann-Lee-2": ("Ann Lee", "2", False),
        "Zoe-Muller": ("Zoë Müller", "3", False),
        "Ivan-Petrov": ("Иван Петров", "4", False),
        "ShanTian-TaiLang": ("山田 太郎", "5", False),
        "House_Odds": ("House Odds", "6", False),
    }
    assert bots(entrants)["Ivan-Petrov"] == ["my_bot.py", "table-1.csv"]
    assert entrants.students["Ann-Lee-2"].main == "a.py"
    assert entrants.submitted["Ann-Lee-1"] == "Ann Lee_1_assignsubmission_file"
    assert not entrants.unreadable


def test_the_files_that_canvas_renamed_get_their_names_back(take):
    entrants = take(
        {
            "libo_LATE_111_565_bot-1.py": "import my_helper\n" + BOT,
            "libo_LATE_111_566_my_helper-2-1.py": "",
            "libo_112_999_bot.py": "old",
            "libo_112_1000_bot-1.py": BOT,
            "o'neil--pat_late_113_570_Player-3.java": "public class Player { void main() {} }",
            "team_red_114_571_bot.py": BOT,
            "team_red_114_572_book-1.txt": "",
            "_115_573_hw-1.zip": zipped({"bot.py": BOT}),
            "LATE_116_574_bot.py": BOT,
            "foxdee117_question_9_575_bot.py": BOT,
        }
    )
    assert bots(entrants) == {
        "libo-111": ["bot.py", "my_helper.py"],
        "libo-112": ["bot.py"],
        "o-neil--pat": ["Player.java"],
        "team_red": ["book-1.txt", "book.txt", "bot.py"],
        "student-115": ["bot.py"],
        "student-116": ["bot.py"],
        "foxdee": ["bot.py"],
    }
    assert {row.id for row in entrants.students.values() if row.late} == {"111", "113", "116"}
    again = next(bot for bot in entrants.programs if bot.name == "libo-112")
    assert (again.folder / "bot.py").read_text() == BOT


def test_blackboards_receipts_are_passed_over(take):
    attempt = "Dice bot_alee_attempt_2026-03-01-09-30-00"
    assert bots(take({f"{attempt}.txt": "", f"{attempt}_my_bot.py": BOT})) == {"alee": ["my_bot.py"]}


@pytest.mark.parametrize(
    "files", [{"ann_1_101_bot.py": BOT, "bo_2_102_bot.py": BOT}, {"ann.py": BOT, "bo/a/bot.py": BOT}]
)
@pytest.mark.parametrize("wrapper", ["folders", "zip"])
def test_a_download_may_be_wrapped(take, files, wrapper):
    wrapped = {f"Week 3/all/{name}": text for name, text in files.items()} | {"__MACOSX/._Week 3": ""}
    assert list(bots(take(wrapped if wrapper == "folders" else {"all.zip": zipped(wrapped)}))) == [
        "ann",
        "bo",
    ]


def test_dated_versions_are_not_taken_for_one_students_files(take):
    entrants = take({"bot_2026_10_15_a.py": BOT, "bot_2026_11_20_a.py": BOT})
    assert (len(entrants.programs), entrants.students) == (2, {})


def test_a_bad_submission_in_a_zip_costs_only_its_own_student(tmp_path):
    files = {
        "A_1_assignsubmission_file/bot.py": BOT,
        "B_2_assignsubmission_file/../../bot.py": BOT,
        link("C_3_assignsubmission_file/bot.py"): "../A_1_assignsubmission_file/bot.py",
        "D_4_assignsubmission_file/": "",
        "E_5_assignsubmission_file/.DS_Store": "",
        "f_6_text.html": "",
    }
    entrants = gather([], [str(lay_out(tmp_path / "class.zip", files))])
    assert list(bots(entrants)) == ["A"]
    causes = ["leads outside", "is a link", "nor any other file", "nor any other file", "only text.html"]
    for unfit, name, cause in zip(entrants.unreadable, "BCDEf", causes, strict=True):
        assert (entrants.students[unfit.bot].student, cause in unfit.text) == (name, True)


def test_a_download_is_the_same_to_resume_whether_it_is_zipped_or_not(tmp_path):
    files = {"ann_1_101_bot.py": BOT, "bo_2_102_hw.zip": zipped({"bot.py": BOT + "#"})}
    one, other = (gather([], [str(lay_out(tmp_path / name, files))]) for name in ("class", "class.zip"))
    assert list(map(fingerprint, one.programs)) == list(map(fingerprint, other.programs))


def test_a_zip_or_a_students_folder_may_be_one_bot(tmp_path):
    paths = [
        lay_out(tmp_path / "ann.zip", {"hw/play.py": BOT, "hw/helper.py": ""}),
        lay_out(tmp_path / "bo.zip", {"run": "", "a.py": BOT, "b.py": BOT}),
        lay_out(tmp_path / "Cy Fox_3_assignsubmission_file", {"bot.py": BOT, "helper.py": ""}),
    ]
    mains = {bot.name: bot.recipe.main for bot in gather([], map(str, paths)).programs}
    assert mains == {"ann": "play.py", "bo": "run", "Cy-Fox": "bot.py"}


def test_a_name_that_is_no_text_is_escaped(tmp_path):
    try:
        folder = lay_out(tmp_path / "class", {os.fsdecode(b"Zo\xeb_1_assignsubmission_file/bot.py"): BOT})
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only text for a name")
    assert list(students(gather([], [str(folder)])).values()) == [(r"Zo\udceb", "1", False)]


def test_a_download_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "week 3.zip").write_bytes(zipped({"ann.py": BOT})[:-9])
    with pytest.raises(UsageError, match=r"week 3\.zip is damaged"):
        gather([], [str(tmp_path / "week 3.zip")])


def test_several_bots_are_not_taken_for_one_in_silence(tmp_path, capsys):
    teams = lay_out(tmp_path / "teams", {"red/bot.py": BOT, "blue/agent.py": BOT, "green/a/bot.py": BOT})
    project = lay_out(tmp_path / "project", {"bot.py": BOT, "odds.py": "", "data/book.txt": ""})
    gather([str(project)])
    assert not capsys.readouterr().err
    gather([str(teams)], ["house-odds"], candidates=True)
    assert "holds 3 submissions (blue, green, red), but only bot.py plays" in capsys.readouterr().err
    download = lay_out(tmp_path / "class.zip", {"ann_1_101_bot.py": BOT, "bo_2_102_x.py": BOT})
    with pytest.raises(UsageError, match=r"holds 2 submissions \(ann, bo\), and is not one bot"):
        gather([str(download)])


def test_a_project_is_one_bot_but_a_class_may_have_a_makefile(tmp_path):
    project = {"pyproject.toml": "", "dice/__main__.py": BOT, "tests/test_dice.py": BOT}
    assert [bot.name for bot in gather([], [str(lay_out(tmp_path / "ann", project))]).programs] == ["ann"]
    folder = lay_out(tmp_path / "class", {"Makefile": "", "bo.py": BOT, "cy.py": BOT})
    assert {bot.name for bot in gather([], [str(folder)]).programs} >= {"bo", "cy"}


def test_a_project_is_one_bot_though_its_tests_and_libraries_say_hello_too(take):
    files = dict.fromkeys(["dist/a.js", "tests/b.js", "node_modules/c/index.js"], "console.log('HELLO')")
    (bot,) = take(files | {"package.json": '{"main": "dist/a.js"}'}).programs
    assert bot.recipe.main == "dist/a.js"
