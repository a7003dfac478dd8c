"""The matches that the site is tested on."""

from msgspec.structs import replace

from arena.core.game.presets import PRESETS, parse_rules
from arena.core.record import Record
from tests.support.games import random_record
from tests.support.logs import as_logged, ladder_records

NAMES = [f"seat{number}" for number in range(12)]
MARKUP = '</script><img src=x onerror="document.title=1"><!--'
ODD_NAMES = [MARKUP, "..", "a/b?c#d&e=%41", "-", "two\nlines\u202e"]


def _hostile():
    record = random_record(PRESETS["classic"], ODD_NAMES, 3, 0.2, match=f"x/{MARKUP}", pool=MARKUP)
    for played in record.rounds:
        for step in played.moves:
            step.detail = MARKUP if step.action == "fault" else None
    return record


def _variant(number, name, rules, seats):
    return as_logged(
        random_record(parse_rules(rules), NAMES[:seats], number, 0.02, match=name, pool="variants")
    )


LADDER = ladder_records(90)
VARIANTS = {
    name: _variant(number, name, rules, seats)
    for number, (name, rules, seats) in enumerate(
        [
            *((name, name, 3 if name == "perudo" else 2) for number, name in enumerate(PRESETS)),
            ("slow-reveal", "stacked,start_dice=3,reveal=one-by-one", 3),
            ("slow-common", "common-hand,reveal=one-by-one", 2),
            ("sums", "tavern,start_dice=2,reveal=one-by-one", 3),
            ("twelve", "classic,start_dice=1", 12),
        ]
    )
}
HOSTILE = _hostile()
FORGED = replace(VARIANTS["classic"], match="forged", places=VARIANTS["classic"].places[::-1])
BARE = Record(match="bare", pool="elsewhere", players=["ann", "ben"], places=[2, 1])
ALL = [*LADDER, *VARIANTS.values(), HOSTILE, FORGED, BARE]
