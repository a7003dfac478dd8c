"""A PettingZoo environment, in which every seat is an agent."""

from copy import deepcopy
from random import Random
from typing import Any

from arena.core.game.rules import Rules
from arena.sim import episodes
from arena.sim.encoding import Observation, observe
from arena.sim.game import PLAYERS, read_rules
from arena.sim.matches import Entrant, Table

# isort: split
from gymnasium.spaces import Space  # After `episodes`, which says how to install them.
from pettingzoo import AECEnv

__all__ = ["env"]


def env(
    rules: str | Rules = "classic", seats: int = 2, *, one_round: bool = False, render_mode: str | None = None
) -> AECEnv[str, Observation, int | None]:
    """An episode is a match, or one round. The agents are `player_0`, `player_1` and so on, by seat."""
    return _Env(read_rules(rules), seats, one_round, episodes.checked_render_mode(render_mode))


class _Env(AECEnv[str, Observation, int | None]):
    metadata = episodes.METADATA

    def __init__(self, rules: Rules, seats: int, one_round: bool, render_mode: str | None) -> None:
        self._rules, self._one_round, self.render_mode = rules, one_round, render_mode
        self._seeds = Random()
        self._current: Table | None = None
        self.possible_agents = [*PLAYERS[:seats]]
        observations, actions = episodes.make_spaces(rules, seats)
        self.observation_spaces = {agent: deepcopy(observations) for agent in self.possible_agents}
        self.action_spaces = {agent: deepcopy(actions) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Space[Observation]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[int | None]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._seeds.seed(str(seed))
        self.agents = self.possible_agents[:]
        seated = [*map(Entrant, self.agents)]
        self._current = Table(self._rules, seated, self._seeds.randbytes(16).hex(), self._one_round)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {"illegal": False} for agent in self.agents}
        self._select()

    def observe(self, agent: str) -> Observation:
        return observe(self._table.engine.view(self.possible_agents.index(agent)))

    def step(self, action: int | None) -> None:
        table, mover = self._table, self.agent_selection
        if not self.agents:
            raise RuntimeError("the episode is over: call reset")
        if self.terminations[mover]:
            self._was_dead_step(action)
        elif action is None:
            raise ValueError(f"{mover} is still playing, so it needs an action")
        else:
            self.infos[mover] = {"illegal": not episodes.act(table, action)}
            # Only a seat that has just been placed gets a reward, and it steps out before the next move.
            for seat, agent in enumerate(self.possible_agents):
                if table.engine.places[seat] and agent in self.agents:
                    self.terminations[agent] = True
                    self.rewards[agent] = episodes.reward(table, seat)
            self._accumulate_rewards()
        self._select()

    def render(self) -> str | None:
        return episodes.render(self._table, self.render_mode) if self.render_mode else None

    def close(self) -> None:
        pass

    @property
    def _table(self) -> Table:
        if self._current is None:
            raise RuntimeError("call reset first")
        return self._current

    def _select(self) -> None:
        on_turn = self.possible_agents[self._table.engine.turn]
        self.agent_selection = next((agent for agent in self.agents if self.terminations[agent]), on_turn)
        for seat, agent in enumerate(self.possible_agents):
            if agent in self.infos:
                self.infos[agent] = self.infos[agent] | {"turn": self._table.turn(seat)}
        if self.render_mode == "human":
            self.render()
