"""The server's child that unpacks, builds and checks one upload, so that none of it holds up the referee.

It reads a pickled source and pool on stdin. On stdout it says why it refuses the bot, if it does; on stderr,
all that the build and the check have to say. It ends when its stdin does.
"""

import os
import pickle
import sys
from dataclasses import replace
from functools import partial

import click
import trio

from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.ladder.submissions.bot_run import START_S
from arena.ladder.submissions.source import Source
from arena.runtime.check.steps import check_briefly
from arena.runtime.children import claim_stdout
from arena.runtime.tasks import race

_CHECK_S = START_S + 45


async def _judge(source: Source, pool: Pool) -> None:
    program = replace(await source.build(), startup_s=START_S)
    click.echo(program.build_output)
    with trio.move_on_after(_CHECK_S):
        return await check_briefly(program, pool)
    raise ArenaError(f"{program.name} did not finish a short match in {_CHECK_S:g} s")


def main() -> None:
    verdict = claim_stdout()
    source, pool = pickle.load(sys.stdin.buffer)
    try:
        trio.run(race, partial(_judge, source, pool), partial(trio.lowlevel.wait_readable, 0))
    except ArenaError as error:
        click.echo(error.detail)
        os.write(verdict, str(error).encode(errors="replace"))
        sys.exit(1)


if __name__ == "__main__":
    main()
