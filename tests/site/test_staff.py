"""The staff's pages and forms, on a real ladder."""

import csv
import io
import zipfile
from base64 import b64decode

import pytest

from tests.support.browsers import Browser, signed_in
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena
from tests.support.uploads import invite, taking_uploads

pytestmark = pytest.mark.slow

CLASS = """Name,Email,Group
Ann Lee,ann@uni.example,Otters
Bob Ray,bob@uni.example,Otters
Cy Dao,cy@uni.example,Owls
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    with taking_uploads(folder, submissions="deadline = 2099-03-01T12:00:00Z\n[pools.duel]") as served:
        yield served


@pytest.fixture(scope="module")
def tess(served):
    return invite(served, "tess", "--staff")[0]


@pytest.fixture
def staff(tess):
    return signed_in(tess)


def history(served):
    return arena("admin", "history", "--data", served.data).stdout


def test_a_class_list_is_previewed_then_invited_once_and_the_history_says_by_whom(served, staff):
    preview = staff.open("/admin/class").send("/invite", list=CLASS, team="Group")
    assert "Invite 3 people to 2 accounts?" in preview.text
    assert [row["name"] for row in preview.table] == ["Otters", "Otters", "Owls"]
    assert staff.open("/admin/accounts/otters").status == 404
    invited, clicked_again = preview.confirm(), preview.confirm()
    assert invited.table == clicked_again.table
    assert history(served).count("tess  invite 3 new secrets") == 1
    file = b64decode(invited.html.partition("data:text/csv;base64,")[2].partition('"')[0]).decode()
    assert list(csv.DictReader(io.StringIO(file))) == invited.table
    ann, bob = Browser(served.web), invited.table[1]
    assert "ann@uni.example" in ann.sign_in("otters", invited.table[0]["secret"]).text

    assert "1 account" in staff.open("/admin/accounts?q=RAY+bob").text
    otters = staff.open("/admin/accounts/otters")
    assert '<option value="ann@uni.example">Ann Lee (ann@uni.example)</option>' in otters.html
    moved = otters.send("/move", person="ann@uni.example", team="Owls")
    assert "ann@uni.example now signs in as Owls" in moved.text
    assert "the host has moved you to Owls" in ann.open("/my").text
    asked = moved.send(moved.form("/reset", name="bob@uni.example"))
    assert "Sign out" in Browser(served.web).sign_in("otters", bob["secret"]).text
    (new,) = asked.confirm().table
    assert Browser(served.web).sign_in("otters", bob["secret"]).status == 401
    assert "bob@uni.example" in Browser(served.web).sign_in("otters", new["secret"]).text


def test_a_refused_form_says_why_and_keeps_what_was_typed(staff):
    page = staff.open("/admin/class").send("/invite", list="Name\tNote\nAl <b>\tx\n", team="Squad")
    assert "Nothing was done: the list has no column Squad" in page.text
    assert "\nName&#9;Note\nAl &lt;b&gt;&#9;x\n</textarea>" in page.html


def test_a_second_click_extends_nothing_more(served, staff):
    (dee,) = invite(served, "dee")
    page = staff.open("/admin/accounts/dee")
    for _ in range(2):
        assert "dee may hand in until 2099-03-04 12:00 UTC" in page.send("/extend", when="3d").text
    assert dee.ask().json["deadline"].startswith("2099-03-04")


def test_staff_upload_for_a_student_and_read_the_code_and_logs(served, staff):
    invite(served, "eve")
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
        files.writestr("bot.sh", shell_bot())
        files.writestr("notes.txt", "<script>mine</script>")
    staff.open("/admin/accounts/eve").send("/upload", files={"file": ("eve.zip", archive.getvalue())})
    eventually(lambda: "Building" not in staff.open("/admin/accounts/eve").text)
    assert "eve@1 is on the ladder" in (text := staff.open("/admin/accounts/eve").text)
    assert "by tess" in text
    assert "echo HELLO me" in staff.open("/admin/versions/eve@1").text
    assert "&lt;script&gt;mine" in staff.open("/admin/versions/eve@1?file=notes.txt").html
    assert staff.open("/admin/versions/eve@1?file=../../accounts.sqlite").status == 404
    assert staff.open("/admin/versions/eve@1/download").response.content == archive.getvalue()
    assert "The build and the check" in staff.open("/admin/accounts/eve/logs?upload=eve@1").text


def test_a_stale_page_withdraws_no_later_version(served, staff):
    (fay,) = invite(served, "fay")
    hand_in(served.data, "fay", shell_bot())
    page = staff.open("/admin/accounts/fay")
    hand_in(served.data, "fay", shell_bot("true"))
    assert "the current version is now fay@2" in page.send("/withdraw").text
    assert fay.ask().json["current"] == "fay@2"


def test_announcements_are_markdown_without_html_and_earlier_ones_are_kept(served, staff):
    staff.open("/admin").send("/announce", text="The **first**")
    page = staff.open("/admin").send(
        "/announce", text="<script>x</script> [a](javascript:x) [b](https://b.example)"
    )
    home = Browser(served.web).open("/").html
    assert '&lt;script&gt;x&lt;/script&gt; [a](javascript:x) <a href="https://b.example">b</a>' in home
    assert "<strong>first</strong>" not in home
    assert "<strong>first</strong>" in Browser(served.web).open("/announcements").html
    page.send(page.form("/unannounce", number="2")).confirm()
    assert "<strong>first</strong>" in Browser(served.web).open("/").html


def test_staff_do_not_play_and_nobody_else_can_come_by_their_name(served, tess, staff):
    assert served.connect(f"HELLO tess secret={tess.secret}").until("BYE", "WELCOME").verb == "BYE"
    assert tess.upload().status == 403
    (gus,) = invite(served, "gus")
    assert "the name gus is taken" in staff.open("/admin").send("/invite-staff", account="gus").confirm().text
    assert signed_in(gus).open("/admin").status == 401
    joining = staff.open("/admin/class").send("/invite", list="Name,Team\nHal Po,Tess\n", team="Team")
    assert "Tess is a member of staff, so nobody was invited" in joining.text
    assert "your own account" in staff.open("/admin/accounts/gus").send("/ban", account="tess").confirm().text


@pytest.mark.parametrize(
    ("headers", "is_let_in"),
    [
        ({"X-Forwarded-For": "192.0.2.1"}, False),
        ({"Host": "arena.example"}, False),
        ({"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}, True),
    ],
)
def test_staff_sign_in_only_by_https_or_on_the_machine(served, tess, staff, headers, is_let_in):
    for browser in (new := Browser(served.web), staff):
        del browser.client.headers["Origin"]
        browser.client.headers.update(headers)
    answer = new.client.post(
        "/my/sign-in", data={"account": "tess", "secret": tess.secret}, follow_redirects=False
    )
    assert answer.status_code == (303 if is_let_in else 403)
    assert staff.open("/admin").status == (200 if is_let_in else 403)
    assert ('name="secret"' in Browser(served.web, **headers).open("/admin").html) == is_let_in


def test_a_ladder_without_uploads_has_its_staff_too(tmp_path):
    with serving(tmp_path, web=True) as served:
        (tess,), _ = invite(served, "tess", "--staff"), invite(served, "ann")
        page = Browser(served.web).open("/admin/accounts/ann?x=1")
        page = page.send("/sign-in", account="tess", secret=tess.secret)
        assert (page.status, page.path) == (200, "/admin/accounts/ann")
        assert "Deleted ann." in page.send("/delete").confirm().text
