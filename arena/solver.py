"""`python -m arena.solver`: recomputes the tables."""

import time
from pathlib import Path

import click

from arena.bots.solver.equilibrium import solve
from arena.bots.solver.round import Round
from arena.bots.solver.scope import CLASSIC, ROUNDS
from arena.bots.solver.strategy import TABLES, file_name

_NAMES = {file_name(counts).removesuffix(".npz"): counts for counts in sorted(ROUNDS, key=max)}


def effort(counts: tuple[int, ...]) -> tuple[int, int]:
    """The bids to remember and the steps to take. A third bid makes a table about six times as large."""
    if sum(counts) <= 3:
        return 4 if counts == (1, 1) else 3, 800
    return (3, 300) if max(counts) <= 3 else (2, 250)


@click.command()
@click.argument("rounds", nargs=-1, type=click.Choice(list(_NAMES)), metavar="[ROUND]...")
@click.option(
    "--out",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    default=TABLES,
    help="The folder to write to, in place of the installed tables.",
)
def main(rounds: tuple[str, ...], out: Path) -> None:
    """Solve the rounds of a classic duel: all 25, or those named. In 2v1 the opener has two dice."""
    out.mkdir(parents=True, exist_ok=True)
    for name in rounds or _NAMES:
        counts, began = _NAMES[name], time.process_time()
        table, value = solve(Round(CLASSIC, counts), *effort(counts))
        table.save(out / file_name(counts))
        click.echo(
            f"{name}: the opener gains {value:+.4f} a round ({time.process_time() - began:.0f} s of CPU)"
        )


if __name__ == "__main__":
    main()
