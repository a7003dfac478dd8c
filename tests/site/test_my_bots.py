"""The page "My bots": its forms and its cookie, and a new student's path through it in Chromium."""

from urllib.parse import urlencode

import pytest

from tests.site.visiting import get
from tests.support.tools import arena
from tests.support.uploads import CRASHES_IN_ITS_FOURTH_MATCH, invite, taking_uploads

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with taking_uploads(tmp_path_factory.mktemp("my"), submissions="size_mb = 0.1", house=True) as served:
        yield served


def post(served, path, headers=None, **fields):
    headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    return get(served.web, f"/my/{path}", method="POST", headers=headers, body=urlencode(fields).encode())


def signed_in(served, student):
    answer = post(served, "sign-in", {"Origin": served.web}, account=student.name, secret=student.secret)
    cookie, *attributes = answer.headers["set-cookie"].split("; ")
    assert set(attributes) == {"HttpOnly", "Path=/my", "SameSite=lax"}
    return {"Cookie": cookie}


def is_in(served, cookie):
    return "Sign out" in get(served.web, "/my", headers=cookie).text


def test_only_signing_in_sets_a_cookie_and_it_opens_only_the_page(served):
    (ann,) = invite(served, "ann")
    for path in ("/", "/my", "/matches", "/api/pools", "/api/my", "/static/my.css"):
        assert "set-cookie" not in get(served.web, path).headers
    wrong = post(served, "sign-in", account="ann", secret="wrong")
    assert (wrong.status, "not the secret" in wrong.text, wrong.headers["set-cookie"]) == (401, True, None)
    cookie = signed_in(served, ann)
    assert is_in(served, cookie)
    assert get(served.web, "/my", headers=cookie).headers["cache-control"] == "no-store"
    assert get(served.web, "/api/my", headers=cookie).status == 401
    assert post(served, "sign-out", cookie).status == 303
    assert not is_in(served, cookie)


@pytest.mark.parametrize("command", ["reset", "ban"])
def test_the_host_ends_a_signed_in_page(served, command):
    (student,) = invite(served, f"to-{command}")
    cookie = signed_in(served, student)
    arena("admin", command, student.name, "--data", served.data)
    assert post(served, "withdraw", cookie).status == 401
    assert not is_in(served, cookie)


def test_a_form_from_another_origin_does_nothing(served):
    (bob,) = invite(served, "bob")
    cookie = signed_in(served, bob)
    for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        for form in ("sign-in", "sign-out", "upload", "use", "withdraw"):
            assert post(served, form, cookie | foreign, account="bob", secret=bob.secret).status == 403
    assert get(served.web, "/my/sign-out", headers=cookie).status == 405
    assert is_in(served, cookie)


@pytest.mark.timeout(300)
def test_a_student_goes_from_an_invitation_to_a_crash_its_traceback_and_a_rated_fix(
    served, browser, tmp_path
):
    (cy,) = invite(served, "cy")

    def upload(name, text):
        page.get_by_label("A source file").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": text}
        )
        page.get_by_role("button", name="Upload").click()

    with browser.new_page(viewport={"width": 375, "height": 700}) as page:
        page.set_default_timeout(60_000)
        page.goto(served.web)
        page.get_by_role("link", name="Hand in a bot").click()
        page.get_by_label("Account").fill("cy")
        page.get_by_label("Secret").fill(cy.secret)
        page.keyboard.press("Enter")
        with page.expect_download() as download:
            page.get_by_role("link", name="python", exact=True).click()
        starter = download.value.path().read_bytes()

        upload("huge.py", b"#" * 5_000_000)
        page.get_by_role("alert").get_by_text("at most 0.1 MB").wait_for()
        upload("bot.py", starter + b"\noops(")
        page.get_by_text("SyntaxError").wait_for()
        upload("bot.py", CRASHES_IN_ITS_FOURTH_MATCH.encode())
        page.get_by_role("heading", name="cy@1 has crashed").wait_for()
        page.get_by_role("link", name="Logs of cy@1").click()
        assert (
            "AssertionError: the <b>fourth</b> match"
            in page.get_by_role("region", name="Crashes").inner_text()
        )
        page.go_back()

        upload("bot.py", starter)
        page.locator(".versions li", has_text="cy@2").locator(".rating").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("button", name="Use cy@1").click()
        page.get_by_role("button", name="Withdraw cy@1").click()
        page.get_by_text("You have no version on the ladder").wait_for()
        arena("admin", "reset", "cy", "--data", served.data)
        page.get_by_role("button", name="Sign in").wait_for()


def test_a_garbled_form_is_the_visitors_mistake_and_writes_nothing_to_the_hosts_terminal(served):
    before, headers = served.stderr, {"Content-Type": "multipart/form-data; boundary=n"}
    for body in (b"--b\r\n", b"--n\r\nContent-\xff: x\r\n\r\n"):
        assert get(served.web, "/my/sign-in", method="POST", headers=headers, body=body).status == 400
    assert "Sign in" in get(served.web, "/my").text
    assert served.stderr == before
