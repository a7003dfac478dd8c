import pytest
from msgspec.structs import replace

from arena.core.game.presets import PRESETS
from arena.core.record import TimeControl
from tests.site.visiting import browsing, get
from tests.support.games import random_record
from tests.support.logs import text_of


@pytest.mark.parametrize(
    ("bank_ms", "shown"), [(150_000, "2.5 min"), (6 * 10**400, "1" + ",000" * 132)], ids=["usual", "vast"]
)
def test_a_logs_clock_is_shown_whatever_its_size(tmp_path, bank_ms, shown):
    record = replace(random_record(PRESETS["classic"], ["ann", "bob"], 1), clock=TimeControl(1000, bank_ms))
    (log := tmp_path / "log.jsonl").write_bytes(text_of([record]))
    with browsing(log) as (site, _):
        assert shown in get(site, "/").text
