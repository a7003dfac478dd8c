"""Every form of the staff's, filled in at random on a real ladder. Each must report an outcome."""

from random import Random

import pytest

from arena.site.admin_forms import ACTIONS
from tests.support.browsers import PageForm, signed_in
from tests.support.submitted import hand_in, shell_bot
from tests.support.uploads import invite, taking_uploads

LIKELY = {
    "account": ["ann", "BOB", "tess"],
    "name": ["ann", "ann@1", "bob"],
    "version": ["ann@1", "ann@9"],
    "entry": ["ann@1"],
    "when": ["3d", "999999w", "9999-12-31T23:59-23:00", "2100-01-01T00:00Z"],
    "list": ["Name,Team\nZoë Li,a\nAl Po,a", "cy\ndee", 'a,"b', "Email\n@"],
    "person": ["Zoë Li"],
    "team": ["Team", "", "1"],
    "column": [""],
    "number": ["1", "²", "9" * 30],
}
ODD = ["", "-", "@", "../..", "house-odds", "host", "\0", "\u202e\x1b[2J", "{0.x}", "%s", "'\"", "é" * 5000]
MARKUP = "<i onx=1>"


@pytest.mark.slow
@pytest.mark.timeout(300)
def test_no_form_fails_without_a_reason_or_turns_text_into_markup(tmp_path):
    random = Random(1)

    def value(name):
        return random.choice(
            LIKELY[name] if name in LIKELY and random.random() < 0.6 else [*ODD, MARKUP, MARKUP]
        )

    with taking_uploads(tmp_path, submissions="deadline = 2099-01-01T00:00:00Z\n[pools.duel]") as served:
        staff = signed_in(invite(served, "tess", "--staff")[0])
        invite(served, "ann", "bob")
        hand_in(served.data, "ann", shell_bot())
        page = staff.open("/admin")
        names = [name for name, action in ACTIONS.items() for _ in range(4 * len(action.fields))]
        random.shuffle(names)
        for name in [*names, *(name for name, action in ACTIONS.items() if not action.fields)]:
            fields = {each.name: value(each.name) for each in ACTIONS[name].fields if each.kind != "file"}
            files = [
                each.name for each in ACTIONS[name].fields if each.kind == "file" and random.random() < 0.5
            ]
            sent = {
                each: (value("") or "a.csv", random.choice([value("list").encode(), random.randbytes(9)]))
                for each in files
            }
            back = random.choice(["", "/accounts", "/accounts/ann", "/class", "/results", "/history"])
            page = page.send(PageForm(f"/admin/{name}?back=/admin{back}"), files=sent or None, **fields)
            page = page.confirm() if 'name="confirms"' in page.html else page
            assert page.status == 200, (name, fields, page.text)
            assert 'role="status"' in page.html or 'class="problem"' in page.html, (name, fields)
            assert "the arena failed" not in page.html, (name, fields, served.stderr)
            assert not [text for text in (MARKUP, "\0", "\u202e") if text in page.html], (name, fields)
