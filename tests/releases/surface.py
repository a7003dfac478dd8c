"""The names that users' programs may depend on."""

import inspect

import click

import arena.bots
import arena.sim
from arena import cli
from arena.core.game.presets import PRESETS
from arena.core.game.rules import DEFAULTS
from arena.core.lobby.limits import Limits
from arena.ladder.config import BotConfig, Config, PoolConfig, TlsConfig
from arena.ladder.submissions.config import SubmissionsConfig
from arena.sim import gymnasium, pettingzoo
from arena.site import api, finals, my_api, my_pages, pages, sign_in, start, streams


def _commands(command, path):
    yield path
    yield from (f"{path} {flag}" for param in command.params for flag in param.opts if flag.startswith("-"))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _commands(command.get_command(context, name), f"{path} {name}")


def surface():
    sections = {"": Config, "pools.": PoolConfig, "bots.": BotConfig, "tls.": TlsConfig, "limits.": Limits}
    sections["submissions."] = SubmissionsConfig
    routed = (sign_in, pages, api, streams, start, finals, my_pages, my_api)
    sim = {name: getattr(arena.sim, name) for name in ("Game", "play_matches", "observe", "move_of")}
    sim |= {
        "Game.from_turn": arena.sim.Game.from_turn,
        "pettingzoo.env": pettingzoo.env,
        "gymnasium.env": gymnasium.env,
    }
    return {
        "commands": list(_commands(cli.arena, "arena")),
        "config": [prefix + key for prefix, section in sections.items() for key in section.__struct_fields__],
        "rules": [*PRESETS, *DEFAULTS],
        "routes": [route.path for module in routed for route in module.ROUTES],
        "python": [
            *arena.bots.__all__,
            *(f"Turn.{name}" for name in dir(arena.bots.Turn) if name[0] != "_" and name != "offer"),
            *(f"run({name})" for name in inspect.signature(arena.bots.run).parameters),
            *(f"sim.{name}" for name in arena.sim.__all__),
            *(f"sim.Game.{name}" for name in dir(arena.sim.Game) if name[0] != "_"),
            *(
                f"sim.{name}({word})"
                for name, call in sim.items()
                for word in inspect.signature(call).parameters
            ),
        ],
    }
