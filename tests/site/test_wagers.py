"""The page's own list of moves and its odds are the engine's."""

import json
import shutil
import subprocess
from random import Random

import pytest

from arena.core.game.odds import chance, chance_exact
from arena.core.game.presets import PRESETS
from arena.core.protocol.lines import parse_line
from arena.core.protocol.messages import decode
from arena.site.templating import STATIC
from tests.support.lobby import Hall, pool
from tests.support.tools import need_program

SCRIPT = """
import { readFileSync } from "node:fs";
import { odds, offered } from "./wagers.mjs";
const answer = ([turn, rules]) => {
  const wagers = [...offered(turn).values()].flat();
  const some = wagers.filter((_, at) => at % 23 === 0);
  const chances = some.map((wager) => [wager.text, odds(wager, turn, rules)]);
  return [wagers.map(({ text }) => text), Object.fromEntries(chances)];
};
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(answer)));
"""
RULES = [
    *PRESETS,
    "stacked,weights=1,2,3,1,1,5",
    "classic,start_dice=1,sum_round=true",
    "classic,raise=climb,bid_ones=false",
]


def turns_of(rules, rng):
    """Each TURN of a match at three seats, with its MATCH."""
    hall = Hall(pool(rules, seats=3))
    peers = [hall.join(name) for name in "abc"]
    while peer := next((peer for peer in peers if peer.turn), None):
        yield (turn := peer.turn), next(filter(lambda text: text.startswith("MATCH"), peer.text))
        moves = [verb.upper() for verb in turn.keys["can"].split(",") if verb in ("raise", "liar", "accept")]
        if "reroll" in turn.keys["can"] and turn.keys.get("shown", "").split("/")[int(turn.keys["seat"]) :][
            :1
        ] == ["-"]:
            moves.append(f"REROLL {decode(turn).offer.smallest_raise()} keep={turn.keys['dice'][0]}")
        peer.move(rng.choice(moves))


def test_it_offers_exactly_the_legal_wagers_at_the_engines_odds(tmp_path):
    shutil.copy(STATIC / "wagers.js", tmp_path / "wagers.mjs")
    (tmp_path / "check.mjs").write_text(SCRIPT, encoding="utf-8")
    rng = Random(1)
    turns = [(turn, parse_line(match)) for rules in RULES for turn, match in turns_of(rules, rng)]
    asked = json.dumps([[turn.keys, match.keys] for turn, match in turns])
    done = subprocess.run(
        [need_program("node"), tmp_path / "check.mjs"], input=asked, capture_output=True, text=True
    )
    assert not done.stderr
    for (turn, match), (wagers, odds) in zip(turns, json.loads(done.stdout), strict=True):
        view = decode(turn).view(decode(match).rules)
        legal = {str(wager): wager for wager in view.raises()}
        assert sorted(wagers) == sorted(legal)
        for text, shown in odds.items():
            assert shown["true"] == pytest.approx(chance(view, legal[text]))
            assert view.kind == "common" or shown["exact"] == pytest.approx(chance_exact(view, legal[text]))
    assert {turn.keys["kind"] for turn, _ in turns} == {"normal", "palifico", "sum", "common"}
    assert any(turn.keys.get("shown", "").strip("-/") for turn, _ in turns)
