"""A pool's method and a finished contest, on every list."""

import json
from urllib.request import urlopen

import pytest
from msgspec.structs import replace

from arena.errors import UsageError
from arena.ladder.config import parse_config
from tests.results.ratings.test_rank import in_turn
from tests.results.ratings.test_runoff import FARMED
from tests.support.logs import day_file, text_of
from tests.support.serving import eventually, serving
from tests.support.tools import arena

FINAL = """
[pools.duel]
[pools.final]
roster = ["solid", "farmer", "weak"]
start = 2020-01-01T00:00:00Z
method = "runoff"
"""


@pytest.mark.slow
def test_a_final_keeps_its_order_on_every_list_after_it_has_left_the_config(tmp_path):
    (tmp_path / "data").mkdir()
    played = in_turn([replace(result, pool="final") for result in FARMED])
    day_file(tmp_path / "data", 1).write_bytes(text_of(played))

    def ranked(*flags):
        return json.loads(arena("rank", tmp_path / "data", "--json", *flags).stdout)

    with serving(tmp_path, config=FINAL) as server:
        wire = server.connect()
        rows = eventually(lambda: wire.ask("RANK final"))
        assert [row["name"] for row in rows] == ["solid", "farmer", "weak"]
    before = ranked()
    assert [(row["name"], row["runoff"]) for row in before] == [("solid", 1), ("farmer", 2), ("weak", 3)]
    with serving(tmp_path, config="window = 5\n" + FINAL.replace("runoff", "rating")) as server:
        assert "final is over, so it stays listed by runoff" in server.stderr
    assert ranked() == before
    with serving(tmp_path, config="window = 10\nidle_days = 1", web=True) as server:

        def fetch(path):
            with urlopen(server.web + path) as response:
                return response.read().decode()

        shown = eventually(lambda: json.loads(fetch("/api/pools/final"))["standings"])
        assert shown == before
        assert "solid finished above farmer in 55% of 1,000 matches" in fetch("/pools/final")
        assert json.loads(fetch("/api/pools/final"))["pool"]["final"]
        assert "2nd of 3" in fetch("/entries/farmer")
    assert ranked() == before
    assert ranked("--method", "rating")[0]["name"] == "farmer"


def test_an_unknown_method_is_refused_by_its_key():
    with pytest.raises(UsageError, match=r"pools\.duel\.method.*runoff"):
        parse_config(b'[pools.duel]\nmethod = "run-off"')
