"""Hidden names, the title and the announcement, on every page that a visitor can reach."""

import gzip
import html
import re

import pytest
from msgspec.structs import replace

from arena.core.game.presets import PRESETS
from arena.core.times import from_ms
from tests.ladder.test_admin import admin
from tests.ladder.test_reloading import pool, reload
from tests.site.visiting import browsing, events, get
from tests.support.games import random_record
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually, serving

TABLES = [("Rude", "ann@crude"), ("rude@2", "ann"), ("rude@ruder", "ann"), ("ann@crude", "ann")]
FUTURE = int(4e12)


def crawl(site):
    """By address, each page that links lead to, and its twin in the API."""
    found, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in found and not path.startswith("/static/"):
            answer = get(site, path)
            assert answer.status == 200, path
            body = gzip.decompress(answer.body) if path == "/api/log" else answer.body
            found[path] = body.decode() + get(site, f"/api{path}").text
            waiting += map(html.unescape, re.findall(r'href="(/[^"#]*)', found[path]))
    return found


@pytest.mark.slow
def test_a_hidden_name_is_on_no_page_and_every_link_still_works(tmp_path):
    records = [random_record(PRESETS["classic"], table, n) for n, table in enumerate(TABLES)]
    day_file(tmp_path, 1).write_bytes(text_of(replace(record, started=from_ms(0)) for record in records))
    admin(tmp_path, "close-season")
    later = [replace(record, match=f"n{n}", started=from_ms(FUTURE)) for n, record in enumerate(records)]
    day_file(tmp_path, 2).write_bytes(text_of(later))
    with browsing(tmp_path) as (site, _):
        shown = crawl(site)
        assert "Rude" in shown["/seasons/1"]
        assert "as hidden~1;" in admin(tmp_path, "hide", "RUDE")
        assert "as ann@hidden~2;" in admin(tmp_path, "hide", "ann@crude")
        hidden = crawl(site)
        assert len(hidden) == len(shown)
        assert [path for path, text in hidden.items() if "rude" in (path + text).lower()] == []
        assert "hidden~1@2" in hidden["/accounts/hidden~1"]
        assert get(site, "/entries/rude").status == 404
        admin(tmp_path, "unhide", "rude")
        admin(tmp_path, "unhide", "ann@crude")
        assert get(site, "/seasons/1").text in shown["/seasons/1"]


@pytest.mark.slow
def test_a_hidden_name_is_not_shown_live(tmp_path):
    with serving(tmp_path, config=pool("duel"), web=True) as server:
        for name in ("rude", "ann"):
            wire = server.connect(f"HELLO {name}\nPLAY duel")
        match = wire.until("MATCH").keys["match"]
        admin(server.data, "hide", "rude")
        for path in ("/", "/api/live"):
            text = eventually(lambda path=path: (page := get(server.web, path).text).count(match) and page)
            assert "hidden~1" in text
            assert "rude" not in text
        with events(server.web, f"/api/live/matches/{match}") as stream:
            assert sorted(next(stream)[1]["players"]) == ["ann", "hidden~1"]


@pytest.mark.slow
def test_the_title_and_the_announcement_are_text_and_follow_a_reload(tmp_path):
    with serving(tmp_path, config='title = "Dice & <Co>"', web=True) as server:
        page = get(server.web, "/matches").text
        assert "<title>Matches · Dice &amp; &lt;Co&gt;</title>" in page
        assert 'data-fresh="announcement" hidden' in page
        reload(server, 'announcement = "<b>Friday</b>\\nSee https://example.edu/dice"')
        for path in ("/", "/matches", "/nowhere"):
            page = get(server.web, path).text
            assert "<p>&lt;b&gt;Friday&lt;/b&gt;</p>" in page
            assert '<a href="https://example.edu/dice"' in page
