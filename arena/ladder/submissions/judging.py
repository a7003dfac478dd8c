"""The child that unpacks, builds and checks one upload, so that none of that holds up the referee."""

import io
from contextlib import redirect_stdout
from typing import NamedTuple

from arena.core.referee.pool import Pool
from arena.errors import ArenaError
from arena.ladder.submissions.source import Source
from arena.runtime.channel import Handlers, Request
from arena.runtime.check.steps import check_upload
from arena.runtime.children import answer_parent
from arena.runtime.programs.building import check_sandbox
from arena.text import shortened


class Verdict(NamedTuple):
    refusal: str
    """Why an upload is refused. Empty if it is accepted."""
    report: str
    """All that its build and its check said."""
    how: str = ""
    """How it was built, and what runs."""


class Judge(Request[Verdict], frozen=True):
    source: Source
    pool: Pool


async def _judge(request: Judge) -> Verdict:
    refusal = how = ""
    with redirect_stdout(io.StringIO()) as report:
        try:
            program = await request.source.build()
            how = shortened(program.how)
            print(program.build_output)
            await check_upload(program, request.pool)
        except ArenaError as error:
            await check_sandbox(request.source.sandbox)  # If that raises, the upload was not at fault.
            refusal = shortened(str(error))
            print(error.detail)
    return Verdict(refusal, report.getvalue().strip(), how)


if __name__ == "__main__":
    answer_parent(lambda _: Handlers(_judge))
