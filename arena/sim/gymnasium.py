"""A Gymnasium environment, in which one agent plays against bots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.bots.turn import Turn
from arena.core.game.rules import Rules
from arena.sim import episodes
from arena.sim.encoding import Observation, observe
from arena.sim.game import PLAYERS, read_rules
from arena.sim.matches import Bot, Entrant, Table, enter

# isort: split
from gymnasium import Env  # After `episodes`, which says how to install it.
from gymnasium.envs.registration import EnvSpec

__all__ = ["env"]


def env(
    rules: str | Rules = "classic",
    opponents: Sequence[Bot] = ("house-odds",),
    *,
    one_round: bool = False,
    render_mode: str | None = None,
) -> Env[Observation, int]:
    """An episode is a match, or one round. The agent has seat 0, and the opponents follow in order."""
    made = _Env(read_rules(rules), opponents, one_round, episodes.checked_render_mode(render_mode))
    options = {"rules": rules, "opponents": opponents, "one_round": one_round, "render_mode": render_mode}
    made.spec = EnvSpec("LiarsDice-v0", f"{__name__}:env", kwargs=options)
    return made


class _Env(Env[Observation, int]):
    metadata = episodes.METADATA

    def __init__(self, rules: Rules, bots: Sequence[Bot], one_round: bool, render_mode: str | None) -> None:
        self._rules, self._bots, self._one_round, self.render_mode = rules, bots, one_round, render_mode
        self._opponents = enter(bots, first=1)
        self._current: Table | None = None
        self.observation_space, self.action_space = episodes.make_spaces(rules, 1 + len(bots))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if self._current:
            self._current.abandon()
        if seed is not None:
            self._opponents = enter(
                self._bots, first=1
            )  # What house-reader has learnt would change its play.
        seated = [Entrant(PLAYERS[0]), *self._opponents]
        while True:  # One round among several can end before the agent has had a turn.
            self._current = table = Table(
                self._rules, seated, self.np_random.bytes(16).hex(), self._one_round
            )
            table.let_bots_play()
            if not table.engine.places[0]:
                turn = self._shown_turn()
                return observe(turn), {"turn": turn, "illegal": False}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        table = self._table
        if table.engine.places[0]:
            raise RuntimeError("the episode is over: call reset")
        legal = episodes.act(table, action)
        table.let_bots_play()
        turn, placed = self._shown_turn(), bool(table.engine.places[0])
        reward = episodes.reward(table, 0) if placed else 0.0
        return observe(turn), reward, placed, False, {"turn": turn, "illegal": not legal}

    def action_masks(self) -> NDArray[np.bool_]:
        """The mask, under the name by which maskable learners ask for it."""
        return observe(self._table.turn(0))["action_mask"].astype(bool)

    def render(self) -> Any:
        return episodes.render(self._table, self.render_mode) if self.render_mode else None

    def _shown_turn(self) -> Turn:
        if self.render_mode == "human":
            self.render()
        return self._table.turn(0)

    @property
    def _table(self) -> Table:
        if self._current is None:
            raise RuntimeError("call reset first")
        return self._current
