import re
from pathlib import Path

import pytest

from arena.core.game.rules import Rules
from arena.core.lobby.limits import Limits
from arena.errors import UsageError
from arena.ladder.config import BotConfig, Config, PoolConfig, TlsConfig, parse_config
from arena.ladder.submissions.config import SubmissionsConfig

CLEAN = """auth = "secret"

[pools.duel]
rules = { preset = "classic", raise = "reset", exact = true }
move_ms = 500
"""
FINAL = "[pools.f]\nstart = 2026-01-01T10:00:00Z\n"
KNOCKOUT = f'[pools.duel]\n{FINAL}knockout = true\nseed_from = "duel"\n'
MANUAL = "".join(
    (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    for name in ("reference/config.md", "host/finals.md")
)


def test_the_default_pools():
    pools = [terms.pool(name) for name, terms in parse_config(b"").pools.items()]
    assert [(pool.name, pool.seats, pool.rated) for pool in pools] == [
        ("duel", 2, True),
        ("table", 4, True),
        ("perudo", 4, True),
        ("practice", 2, False),
    ]
    assert (pools[-1].coach, pools[-1].move_ms) == (True, 300_000)


def test_named_pools_replace_the_default_ones():
    ((name, terms),) = parse_config(CLEAN.encode()).pools.items()
    assert (terms.pool(name).rules, terms.move_ms) == (Rules(raise_="reset", exact=True), 500)


def test_a_bom_crlf_and_blank_lines_change_nothing():
    messy = b"\xef\xbb\xbf" + CLEAN.replace("\n", " \r\n\r\n").encode()
    assert parse_config(messy) == parse_config(CLEAN.encode())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("auth = open", "line 1"),
        ('auth = "closed"', "auth: it must be invite, open or secret"),
        ("windw = 5", "did you mean window?"),
        ("[pools.a]\nmove_msec = 5", "pools.a.move_msec; did you mean move_ms?"),
        ('[pools.a]\nauth = "open"', "auth belongs at the top"),
        ("[pools.a]\nseats = 13", "pools.a.seats: expected int <= 12"),
        ('[pools.a]\nseats = "2"', "pools.a.seats: expected int, got str"),
        ("[pools.a]\npace = nan", "pools.a.pace"),
        ('[pools.a]\nrules = "clasic"', "pools.a.rules: there is no preset 'clasic'; did you mean classic?"),
        ("[pools.a]\nrules = { exat = true }", "did you mean exact?"),
        ('[pools."a b"]', "cannot be a pool's name"),
        ("[pools.a]\n[pools.A]", "A comes twice"),
        ("[pools]", "pools is empty"),
        ("[pools]\nseats = 2", "pools.seats must be a table"),
        ("[limits]\nconnections = 0", "limits.connections"),
        ("[tls]\nport = 1", "cert"),
        (FINAL, "needs both a roster and a start"),
        (FINAL + 'roster = ["a"]', "at least 2"),
        (FINAL + 'roster = ["a", "a@2"]', "a comes twice"),
        (FINAL + 'roster = ["a", "house-odds"]', "no house bots"),
        (FINAL.replace("Z", "") + 'roster = ["a", "b"]', "needs a time zone"),
        ("[pools.a]\nstart = 2026-01-01", "needs a time and its zone"),
        ("[pools.a]\nstart = 0001-01-01T00:00:00+01:00", "pools.a.start must fall in the years"),
        ('[pools.a]\nstart = "9999-12-31T23:59:59.999999Z"', "pools.a.start must fall in the years"),
        ("[submissions]\ndeadline = 9999-12-31T23:59:59-05:00", "deadline must fall in the years"),
        ("[pools.a]\nmatches = 5", "belong to a final"),
        ("[pools.a]\nhost_starts = true", "belong to a final"),
        (FINAL + 'seed_from = "duel"', "needs knockout = true"),
        (FINAL + "knockout = true", "needs a start, and seed_from or a roster"),
        (KNOCKOUT.replace('"duel"', '"dual"'), "did you mean duel"),
        (KNOCKOUT + "matches = 100", "must be odd, such as 101"),
        (KNOCKOUT + "seats = 4", "tables of 2 seats"),
        ('[[bots]]\nname = "a"', "command"),
        ('[[bots]]\nname = "a"\ncommand = "x"\npool = "dual"', "did you mean duel?"),
        ('[[bots]]\nname = "a"\ncommand = "x"\nmemory_mb = 99', "need sandbox = true"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(text, cause):
    with pytest.raises(UsageError, match=re.escape(cause)) as raised:
        parse_config(text.encode())
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("title", ["Café", "Würfel \N{EN DASH} 5 €"])
def test_a_config_is_read_as_any_editor_saves_it(title, encoding):
    assert parse_config(f'title = "{title}"\r\n{CLEAN}'.encode(encoding)).title == title


def test_a_file_that_is_not_text_is_refused_by_name():
    with pytest.raises(UsageError, match="not plain text"):
        parse_config(bytes(range(256)))


def test_the_manual_has_every_key_and_its_examples_load():
    for section in (Config, PoolConfig, BotConfig, TlsConfig, Limits, SubmissionsConfig):
        for key in section.__struct_fields__:
            assert re.search(rf"`\[*{key}\b", MANUAL), key
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    assert examples
    for example in examples:
        assert parse_config(example.encode()) != Config()


def test_a_line_that_is_not_toml_is_quoted_with_its_invisible_characters():
    with pytest.raises(UsageError, match=r"line 2.*'window =\\xa05'"):
        parse_config("# copied from a page\nwindow =\N{NO-BREAK SPACE}5\n".encode())


def test_a_bot_outside_the_sandbox_can_be_given_time_to_save():
    (bot,) = parse_config(b'[[bots]]\nname = "a"\ncommand = "x"\nshutdown_s = 90').bots
    assert bot.shutdown_s == 90
