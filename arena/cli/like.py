"""`--like`: a ladder's terms as the defaults of a command's other options."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
import trio
from click.core import ParameterSource

from arena.cli.options import is_site
from arena.core.game.presets import format_rules
from arena.errors import ArenaError, UsageError
from arena.runtime.programs.building import check_sandbox
from arena.runtime.programs.program import LADDER_STARTUP_S
from arena.runtime.sandbox.bubblewrap import Sandbox
from arena.text import warn
from arena.tools.site_client import SiteClient
from arena.tools.terms import Terms, terms_in_config, terms_on_site

_LIKE = click.option(
    "--like",
    metavar="CONFIG|URL",
    help="Play on a ladder's terms: its pool's rules, seats and clock, and its sandbox.",
)
_POOL = click.option("--pool", metavar="POOL", help="The pool for --like.  [default: the first]")


def like_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--like` and `--pool`. The command is given `like`, as `Terms` or None."""

    @wraps(command)
    def with_terms(like: str | None, pool: str | None, **options: Any) -> None:
        if like is None and pool is not None:
            raise UsageError("--pool needs --like, with the ladder's config or its site's address")
        terms = None if like is None else read_terms(like, pool)
        if terms:
            source = click.get_current_context().get_parameter_source
            unset = {key for key in options if source(key) is ParameterSource.DEFAULT}
            options |= {key: value for key, value in _defaults(terms).items() if key in unset}
            if terms.sandbox and "sandbox" in unset and not options.get("no_sandbox"):
                options["sandbox"] = bool(options.get("scheduler")) or _works(terms.sandbox)
        command(like=terms, **options)

    return _LIKE(_POOL(with_terms))


def read_terms(like: str, pool: str | None) -> Terms:
    """Read what `--like` names, and say what it is."""
    terms = terms_on_site(SiteClient(like), pool) if is_site(like) else terms_in_config(Path(like), pool)
    found, memory = terms.pool, f", {terms.sandbox.memory_mb} MB" if terms.sandbox else ""
    clock = f"{found.move_ms} ms a move and a bank of {found.bank_ms} ms"
    warn(f"like {found.name}: {format_rules(found.rules)}, {found.seats} seats, {clock}{memory}")
    if terms.remark:
        warn(terms.remark)
    return terms


def _defaults(terms: Terms) -> dict[str, Any]:
    pool = terms.pool
    clock = {"move_ms": pool.move_ms, "bank_ms": pool.bank_ms, "startup_s": LADDER_STARTUP_S}
    return {"rules": format_rules(pool.rules), "seats": pool.seats, **clock}


def _works(sandbox: Sandbox) -> bool:
    try:
        trio.run(check_sandbox, sandbox)
    except UsageError:
        raise
    except ArenaError as error:
        warn(f"the ladder's limits on memory, files and the network are not tried, as {error}")
        return False
    return True
