import re
import unicodedata

import pytest

from arena.errors import UsageError
from arena.ladder.accounts.class_list import read_class_list
from arena.ladder.accounts.people import account_for

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7)
,,,,,Manual Posting
    Points Possible,,,,,10.00
"Lee, Ann",1,s1,ann,A,9
"Ray, Bob",2,s2,bob@school.example,A,
"Student, Test",3,,0123456789abcdef0123456789abcdef01234567,A,
"""
BRIGHTSPACE = """\
OrgDefinedId,Username,Last Name,First Name,Email,Group,End-of-Line Indicator
#007,#ann,Lee,Ann,a.lee@example.edu,Team #1,#
#,#bob,Ray,Bob,b.ray@example.edu,Team #1,#
"""
ACCENTS = "Name;Username\r\nAnn Peña;ann\r\nBob Søren Lefèvre;bob\r\n"


@pytest.fixture
def read(tmp_path):
    def read(text, column=None, warn=lambda _: None, team=None):
        (tmp_path / "class.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_class_list(tmp_path / "class.csv", warn, column, team)

    return read


def accounts(people):
    """Those that would be made of what each person is listed as."""
    return [account_for(person.listed_as) for person in people]


@pytest.mark.parametrize(
    "text",
    [
        "ann\nbob",
        "ann\rbob\r",
        "\ufeffann\r\n\r\n bob \r\n",
        "# period 3\nName\nann\nbob\n",
        'Name;Username\n"Ann Lee";ann\n;\nBob Ray;bob\n',
        "email,name\na@example.org,ann\nb@example.org,bob\n",
        "name,role\nann,student\nbob,student\n",
        "Name;Login;Mark\nLee, Ann;ann;1,5\nRay, Bob, Jr;bob;2,5\n",
        'Name, Login\n"Lee, Ann", "ann"\n"Ray, Bob", "bob"\n',
        "sep=;\nname;email\nann;a@example.org\nbob;b@example.org\n",
        "sep=|\r\nFull name|E-mail\r\nA|ann@example.org\r\nB|bob@example.org\r\n",
        "sep=,\nann\nbob\n",
        "#,Username\n1,ann\n2,bob\n",
        "CS101\nUsername\nann\nbob\n",
        "CS101\nusername\nann\nbob\nTotal\n",
        "Students\nann\nbob\n2 students\n",
        "Intro to games\nann\nbob\n",
        "Sähköposti\nann@example.org\nBob Ray <bob@example.org>\n",
        "Course:,CS101\nUser:,teacher\n\nName,Username\nA,ann\nB,bob\nTotal,2\nExported on 1 May\n",
        "Student,,Marks\nName,Login,Quiz\nA,ann,1\nName,Login,Quiz\nB,bob,2\nAverage,,1.5\n",
        "First name,Last name,ID number,Email address\nA,L,1,Ann@example.org\nB,R,2,bob@example.org\n",
        "Vorname;Nachname;E-Mail-Adresse\nA;L;ann@example.org\nB;R;bob@example.org\n",
        "Username,Email\nann,a@example.org\n,bob@example.org\n",
        "Nickname\nann\nbob\n",
        "Team\nann\nbob\nCount,2\n",
        "LastName,FirstName,SIS Login ID\nLee,Ann,ann\nRay,Bob,bob\nStudent,Test,0123abcd\n",
        "ID,Username\n#1,#ann\n#2,#bob\n",
        "Username,Note\nann,\n#cy,left\nbob,\n",
        BRIGHTSPACE,
        "End-of-Line Indicator,Username\n#,#ann\n#,#bob\n",
        f"# Exported on 1 May\n{BRIGHTSPACE}Total,2\n".replace(",", ";"),
        CANVAS,
        re.sub(",(?! )", "\t", CANVAS).encode("utf-16"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_class_lists_as_people_save_them(read, text):
    assert accounts(read(text)) == ["ann", "bob"]


@pytest.mark.parametrize("names", ["ann user bob", "ann student", "ann average total-recall", "101 102 Ann"])
def test_accounts_that_only_look_like_headings_or_totals_are_kept(read, names):
    assert accounts(read(names.replace(" ", "\n"))) == names.split()


@pytest.mark.parametrize(
    "text",
    [ACCENTS.encode("cp1252"), ACCENTS.encode("utf-16"), unicodedata.normalize("NFD", ACCENTS).encode()],
    ids=["excel", "unicode text", "decomposed"],
)
def test_real_names_come_through_any_encoding(read, text):
    assert [person.columns["Name"] for person in read(text)] == ["Ann Peña", "Bob Søren Lefèvre"]


@pytest.mark.parametrize("name", ["Ana Peña", "Jürgen Weiß", "Zoë Müller", "Seán Ó Briain", "Åsa Öberg"])
def test_one_accented_name_in_excels_code_page_is_not_taken_for_another_script(read, name):
    [person] = read(f"Name,Email\r\n{name},s0@example.edu\r\n".encode("cp1252"))
    assert person.columns["Name"] == name


@pytest.mark.parametrize("encoding", ["cp1251", "cp932"])
def test_another_code_page_keeps_its_logins_and_gets_a_warning_that_shows_the_damage(read, encoding):
    warnings = []
    assert accounts(read("Login,Name\nivan,Иван\n".encode(encoding), warn=warnings.append)) == ["ivan"]
    [warning] = warnings
    assert re.search("not UTF-8.* has 'ivan,.*save it as CSV UTF-8", warning)


@pytest.mark.parametrize(
    ("listed", "account"),
    [
        ("Müller, Zoë", "zoe.muller"),
        ("Seán O'Brien-Ní", "sean.obrien-ni"),
        ("李明", "liming"),
        ("Иван Петров", "ivan.petrov"),
        ("Ann.Lee+cs@example.org", "ann.lee.cs"),
        ("A" * 31 + " Lee", "a" * 31),
        ("#N/A", None),
        ("ann@v2", None),
        ("?", None),
    ],
)
def test_an_account_is_made_of_a_real_name_or_an_address(listed, account):
    assert account_for(listed) == account


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("Ann Lee\nBob Ray\ncy\n", None, ["ann.lee", "bob.ray", "cy"]),
        ("Name\nTeam 1\nTeam 2\n", None, ["team.1", "team.2"]),
        ("Name\nAnn Lee\nSection 2\nAnn Lee 2\nBob Ray\n", None, ["ann.lee", "ann.lee.2", "bob.ray"]),
        ("Oppilas\nAnn Lee\nBob Ray\n", None, ["ann.lee", "bob.ray"]),
        ("Surname,First name\nLee,Ann\n", None, ["ann.lee"]),
        ("Name,#\nAnn Lee,s1\nBob Ray,s2\n", "#", ["s1", "s2"]),
        (CANVAS, "sis user id", ["s1", "s2"]),
        (CANVAS, "1", ["ann.lee", "bob.ray"]),
        ("Kurssi 1\nTunnus,Ryhmä\nann,A\n", "Tunnus", ["ann"]),
        ("Ann Lee,ann\nBob Ray,bob\n", "2", ["ann", "bob"]),
    ],
)
def test_the_accounts_come_from_the_best_column_or_the_chosen_one(read, text, column, expected):
    assert accounts(read(text, column)) == expected


@pytest.mark.parametrize(
    ("text", "column", "expected"),
    [
        ("ann\nbob\n", None, ["ann", "bob"]),
        ("Nickname\nann\nbob\n", None, ["ann", "bob"]),
        ("Account,Email\nrook,ann@example.edu\n,bob@example.edu\n", None, ["rook", ""]),
        ("Username,Nick\nann,The Rook\n", "nick", ["the.rook"]),
        ("Username\nann\nbob\n", None, ["", ""]),
        ("Student number\n4711\n4712\n", None, ["", ""]),
        ("ann@example.edu\nbob@example.edu\n", None, ["", ""]),
        ("Ann Lee\nBob Ray\ncy\n", None, ["", "", ""]),
        ("name,role\nann,student\n", None, [""]),
        (CANVAS, None, ["", ""]),
        (BRIGHTSPACE, None, ["", ""]),
    ],
)
def test_a_cell_becomes_an_account_only_by_the_hosts_choice(read, text, column, expected):
    assert [person.account for person in read(text, column)] == expected


def test_brightspaces_marks_are_not_part_of_its_ids(read):
    ann, bob = read(BRIGHTSPACE, team="group")
    assert ann.columns == {
        "OrgDefinedId": "007",
        "Username": "ann",
        "Last Name": "Lee",
        "First Name": "Ann",
        "Email": "a.lee@example.edu",
        "Group": "Team #1",
    }
    assert (ann.account, bob.account, bob.ids) == ("team.1", "team.1", ("bob", "b.ray@example.edu"))


@pytest.mark.parametrize(
    ("text", "column", "team"),
    [
        ("Team,Name\nRed Dice,Ann\nred dice,Bob\n,Cy\n", None, "team"),
        ("Ryhmä,Tunnus\nRed/Dice,ann\nRed/Dice,bob\n,cy\n", "Tunnus", "Ryhmä"),
        ("ann,Red Dice\nbob,Red Dice\ncy\n", "1", "2"),
    ],
)
def test_a_team_is_its_members_account(read, text, column, team):
    warnings = []
    people = read(text, column, warnings.append, team)
    assert [(one.listed_as.lower(), one.account) for one in people] == [
        *(("ann", "red.dice"), ("bob", "red.dice"), ("cy", ""))
    ]
    assert ["is in no team" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Team\nred\nblue\n", "no column that says who each person is"),
        ("Login,Group\nann,red\n", "no column Team; it has Login, Group"),
        ("Login,Team\nann,???\n", ":2: the team '???' needs a letter or a digit"),
        ("Login,Name,Team\nann,Lee, Ann,red\n", ":2: it has more cells than headings"),
    ],
)
def test_teams_that_are_unclear_are_refused(read, text, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        read(text, team="Team")


def test_namesakes_are_told_apart_by_their_numbers(read):
    people = read("Name,Student number\nWei Wang,1\nWei Wang,2\nAnn Lee,3\n")
    assert [one.listed_as for one in people] == ["Wei Wang (1)", "Wei Wang (2)", "Ann Lee"]


def test_each_row_that_is_left_out_is_named(read):
    warnings = []
    read("CS101\nUsername\nann\nTotal\n", warn=warnings.append)
    assert [warning.partition("class.csv:")[2] for warning in warnings] == [
        "1: left out, as it names nobody: CS101",
        "4: left out, as it names nobody: Total",
    ]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("a,b", None, "several columns; name the one with the accounts with --column"),
        ("Tunnus,Ryhmä\nann,A\n", None, "several columns"),
        ("name,email\nann,a@example.org\n", "nick", "no column nick; it has name, email"),
        ("name,,id\nann,,1\n", "-", "no column -; it has name, id"),
        ("name,nick\nann,a\nbob,\n", "nick", ":3: it has no account"),
        ("name\nann\nn/a\n", None, ":3: no account can be made of 'n/a'"),
        ('login,note\nann,"oh\nbob,\n', None, ":2: a quotation mark is never closed"),
        ("Name,Login\nLee, Ann Marie,ann\n", None, ":2: it has more cells than headings"),
        ("Username\n", None, "has no names"),
        ("Username\n#ann\n", None, "a line that starts with # is a comment"),
        ("", None, "has no names"),
        (b"PK\3\4\0\0\0\x08\xff", None, "not plain text; in your spreadsheet, save it as CSV"),
    ],
)
def test_a_class_list_that_is_unclear_is_refused(read, text, column, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        read(text, column)
