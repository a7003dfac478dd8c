"""The page "My bots": its forms and its cookie, and a new student's path through it in Chromium."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from tests.site.visiting import get
from tests.support.browsers import Browser
from tests.support.browsers import signed_in as browser_of
from tests.support.serving import eventually, serving
from tests.support.submitted import hand_in, shell_bot
from tests.support.tools import arena
from tests.support.uploads import CRASHES_IN_ITS_FOURTH_MATCH, invite, taking_uploads

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with taking_uploads(
        tmp_path_factory.mktemp("my"),
        submissions="size_mb = 0.1\n[pools.duel]\n[pools.other]",
        house=True,
        top='public = "standings"',
    ) as served:
        yield served


def post(served, path, headers=None, **fields):
    headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
    return get(served.web, f"/my/{path}", method="POST", headers=headers, body=urlencode(fields).encode())


def signed_in(served, student):
    answer = post(served, "sign-in", {"Origin": served.web}, account=student.name, secret=student.secret)
    cookie, *attributes = answer.headers["set-cookie"].split("; ")
    assert set(attributes) == {"HttpOnly", "Path=/", "SameSite=lax"}
    return {"Cookie": cookie}


def is_in(served, cookie):
    return "Sign out" in get(served.web, "/my", headers=cookie).text


def test_only_signing_in_sets_a_cookie_and_it_does_not_open_the_owners_api(served):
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


@pytest.mark.parametrize(("command", "why"), [("reset", "reset by the host"), ("ban", "the host banned")])
def test_the_host_ends_a_signed_in_page_for_good_and_it_says_why(served, command, why):
    (student,) = invite(served, f"to-{command}")
    cookie = signed_in(served, student)
    arena("admin", command, student.name, "--data", served.data)
    assert post(served, "withdraw", cookie).status == 401
    arena("admin", "unban", student.name, "--data", served.data)
    assert not is_in(served, cookie)
    assert why in get(served.web, "/my", headers=cookie).text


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
        page.get_by_role("heading", name="No version on the ladder").wait_for()
        arena("admin", "reset", "cy", "--data", served.data)
        page.get_by_role("button", name="Sign in").wait_for()


def test_start_offers_the_browser_before_any_command_and_the_invited_keep_their_name(served):
    before_commands = Browser(served.web).open("/start").text.partition("python3 bot.py")[0]
    assert "With only a browser" in before_commands
    assert "with your account's name for" in before_commands


def test_a_garbled_form_is_the_visitors_mistake_and_writes_nothing_to_the_hosts_terminal(served):
    before, headers = served.stderr, {"Content-Type": "multipart/form-data; boundary=n"}
    for body in (b"--b\r\n", b"--n\r\nContent-\xff: x\r\n\r\n"):
        assert get(served.web, "/my/sign-in", method="POST", headers=headers, body=body).status == 400
    assert "Sign in" in get(served.web, "/my").text
    assert served.stderr == before


def bot(text=":"):
    return {"bot": ("bot.sh", shell_bot(text))}


def test_a_name_that_is_no_account_gets_advice_that_works(served):
    (ida,) = invite(served, "ida")
    for typed, advice in [
        ("ida@2", "give the account alone: ida"),
        ("ilee@example.edu", "give the name that came with your secret"),
        ("Ida Lee", "give the name that came with your secret"),
    ]:
        assert advice in post(served, "sign-in", account=typed, secret=ida.secret).text


def test_a_page_acts_only_for_the_account_that_it_names(served):
    dan, eve = invite(served, "dan", "eve")
    page = (browser := browser_of(dan)).open("/my/")
    browser.sign_in(eve.name, eve.secret)
    assert "Nothing was done: that page was for" in page.send("/upload", files=bot()).text
    assert [(my["uploads"], my["building"]) for my in (dan.ask().json, eve.ask().json)] == [([], None)] * 2


def test_a_second_click_or_a_reload_uploads_nothing_more(served):
    (fay,) = invite(served, "fay")
    page = (browser := browser_of(fay)).open("/my")
    with ThreadPoolExecutor() as clicks:
        for answer in clicks.map(lambda _: page.send("/upload", files=bot()), range(2)):
            assert "bot.sh is handed in for checking" in answer.text
            assert answer.response.request.method == "GET"
    eventually(lambda: "fay@1 is on the ladder" in browser.open("/my").text)
    assert fay.ask().json["uploads_left"] == 29


def test_a_stale_button_changes_nothing_and_use_returns_a_version_to_its_own_pool(served):
    (gus,) = invite(served, "gus")
    browser = browser_of(gus)
    hand_in(served.data, "gus", shell_bot(), pool="other")
    first = browser.open("/my")
    hand_in(served.data, "gus", shell_bot("true"))
    second = browser.open("/my")
    hand_in(served.data, "gus", shell_bot("false"))
    for stale in (first.send("/withdraw"), second.send("/use")):
        assert "out of date, as the current version is now gus@3" in stale.text
    page = browser.open("/my")
    for _ in range(2):
        assert "gus@1 is your current version, in other" in page.send(page.form("/use", version="gus@1")).text


@pytest.mark.parametrize(
    ("name", "command", "words"),
    [("hal", "retire", "is retired"), ("ivo", "void", "is void"), ("jo", None, "has no pool")],
)
def test_a_version_that_does_not_count_says_so(served, name, command, words):
    (student,) = invite(served, name)
    hand_in(served.data, name, shell_bot(), pool="duel" if command else "gone")
    if command:
        arena("admin", command, f"{name}@1", "--data", served.data)
    text = browser_of(student).open("/my").text
    assert f"{name}@1 {words}" in text
    assert "is on the ladder" not in text


@pytest.mark.parametrize(
    "back", ["//else.example", "/\\else.example", "https://else.example", "/\t/else.example"]
)
def test_signing_in_leads_back_to_the_page_that_was_wanted_and_never_elsewhere(served, back):
    (kit,) = invite(served, f"kit{len(back)}{ord(back[1])}")
    hand_in(served.data, kit.name, shell_bot())
    page = Browser(served.web).open(f"/my/logs/{kit.name}@1")
    assert page.send("/sign-in", account=kit.name, secret=kit.secret).path == f"/my/logs/{kit.name}@1"
    answer = post(served, f"sign-in?{urlencode({'back': back})}", account=kit.name, secret=kit.secret)
    assert answer.headers["location"] == "/my"


def test_a_stranger_signs_up_apart_from_signing_in_and_can_change_their_secret(tmp_path):
    with serving(tmp_path, config='auth = "secret"', web=True) as served:
        browser, other = Browser(served.web), Browser(served.web)
        assert "there is no account ann" in browser.sign_in("ann", "a-long-secret").text
        assert served.connect("HELLO ann secret=YourSecret").until("BYE", "WELCOME").verb == "BYE"
        form = browser.open("/my/sign-up")
        for secret, why in (
            ("short", "10 to 200"),
            ("yoursecret", "could guess"),
            ("two words here", "one word"),
        ):
            assert why in form.send("/sign-up", account="ann", secret=secret, again=secret).text
        assert "not the same" in form.send("/sign-up", account="ann", secret="a-long-secret", again="x").text
        page = form.send("/sign-up", account="ann", secret="a-long-secret", again="a-long-secret")
        assert "Sign out" in page.text
        assert "is taken" in form.send("/sign-up", account="Ann", secret="a-long-secret").text

        other.sign_in("ann", "a-long-secret")
        (wire := served.connect("HELLO ann secret=a-long-secret")).until("WELCOME")
        new = {"secret": "another-secret", "again": "another-secret"}
        assert "not the secret" in page.send("/secret", old="wrong", **new).text
        assert "Your secret is changed" in page.send("/secret", old="a-long-secret", **new).text
        wire.until("BYE")
        assert "its secret has been changed" in other.open("/my").text
        assert other.sign_in("ann", "a-long-secret").status == 401
        served.connect("HELLO ann secret=another-secret").until("WELCOME")


def test_owners_see_their_own_faults_where_the_public_does_not(served):
    (lou,) = invite(served, "lou")
    hand_in(served.data, "lou", shell_bot(on_turn="echo BID 99 9 id=${id%% *}; continue"))
    eventually(lambda: any(result["faults"] for result in lou.ask().json["uploads"][0]["results"]))
    assert "#faults" in browser_of(lou).open("/my").html


def test_a_late_upload_says_that_it_was_not_taken(tmp_path):
    with taking_uploads(tmp_path, submissions="deadline = 2001-01-01T00:00:00Z\n[pools.duel]") as served:
        (ann,) = invite(served, "ann")
        hand_in(served.data, "ann", shell_bot())
        arena("admin", "extend", "ann", "2099-01-01T00:00Z", "--data", served.data)
        page = browser_of(ann).open("/my")
        arena("admin", "extend", "ann", "2001-01-01T00:00Z", "--data", served.data)
        text = page.send("/upload", files=bot("true")).text
        assert "Nothing was done: the deadline was 2001-01-01" in text
        assert "accepted" not in text
        assert len(ann.ask().json["uploads"]) == 1
