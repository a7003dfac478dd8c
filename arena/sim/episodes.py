"""What the PettingZoo and Gymnasium environments share: spaces, actions, rewards and text."""

from typing import Any

import numpy as np

from arena.core.game import new_game
from arena.core.game.moves import IllegalMove
from arena.core.game.rules import Rules
from arena.sim.encoding import layout_of, move_of
from arena.sim.matches import Table

try:
    import pettingzoo  # noqa: F401 - so that one message covers both halves of the extra
    from gymnasium import spaces
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"the environments need {error.name}, which comes with the arena's extra rl: pip install '.[rl]'"
    ) from None

_RENDER_MODES = ["ansi", "human"]
METADATA = {
    "name": "liars_dice_v0",
    "render_modes": _RENDER_MODES,
    "render_fps": 1,
    "is_parallelizable": False,
}


def make_spaces(rules: Rules, seats: int) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """For observations, and for actions. Raises RulesError."""
    new_game(rules, seats, "")
    layout = layout_of(rules, seats)
    features = spaces.Box(0, 1, (layout.size,), np.float32)
    mask = spaces.Box(0, 1, (layout.actions,), np.int8)
    return spaces.Dict({"observation": features, "action_mask": mask}), spaces.Discrete(layout.actions)


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *_RENDER_MODES):
        raise ValueError(f"render_mode must be 'ansi' or 'human', not {mode!r}")
    return mode


def act(table: Table, action: int) -> bool:
    """Whether the action was legal. One that is not loses the round, as a fault does on the server."""
    try:
        table.play(move_of(table.engine.view(), action))
    except IllegalMove:
        table.fault()
        return False
    return True


def reward(table: Table, seat: int) -> float:
    """For a seat that has a place: the share of the others that it beat, less the share that beat it."""
    mine, places = table.engine.places[seat], table.engine.places
    return sum((place > mine) - (place < mine) for place in places) / (len(places) - 1)


def render(table: Table, mode: str | None) -> str | None:
    """What everybody can see: returned in the mode `ansi`, and printed in `human`."""
    engine = table.engine
    bids = ", ".join(f"seat {seat} says {wager}" for seat, wager in engine.history)
    state = f"places {engine.places}" if engine.over else f"seat {engine.turn} to move"
    text = f"round {engine.round}, counts {list(engine.counts)}: {bids or 'no bid'}; {state}"
    if mode == "human":
        print(text)
    return text if mode == "ansi" else None
