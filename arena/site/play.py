"""The page on which a person plays. It sets the table, and the browser then talks to the lobby."""

from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.bots.solver.scope import is_solved
from arena.core.game.explain import explain
from arena.core.game.presets import PRESETS, format_rules, parse_rules
from arena.core.game.rules import MAX_SEATS, MIN_SEATS, Rules, RulesError
from arena.core.protocol.names import ANCHOR
from arena.core.protocol.requests import Play, encode_request
from arena.site import queries
from arena.site.archive import NotFound
from arena.site.pages import page
from arena.site.site import site_of


@dataclass(frozen=True)
class Table:
    """What was chosen, beside what may be."""

    rival: str
    rivals: list[str]
    rules: str
    rule_sets: list[str]
    seats: int
    most_seats: int
    explained: list[str]
    is_solved: bool
    request: str
    """The `PLAY` line that asks for it."""


async def _play(request: Request) -> Response:
    site = site_of(request)
    site.need_live()
    ladder, rivals = await site.in_thread(site.archive.settings), await site.in_thread(site.archive.rivals)
    if not rivals:
        raise NotFound("This ladder has no bot for you to play.")
    asked = queries.text(request, "vs") or (ANCHOR if ANCHOR in rivals else rivals[0])
    if not (rival := next((name for name in rivals if name.lower() == asked.lower()), None)):
        raise NotFound("That bot is not one that you can play here just now.")
    pool = ladder.pools.get(queries.text(request, "pool") or "")
    try:
        rules = Rules.from_options(pool.rules) if pool else Rules()
        rules = parse_rules(text) if (text := queries.text(request, "rules")) else rules
    except RulesError as error:
        raise HTTPException(400, f"Those are not rules: {error}.") from None
    most = min(1 + len({rival, *ladder.house}), MAX_SEATS)
    seats = queries.text(request, "seats") or str(min(pool.seats, most) if pool else MIN_SEATS)
    if seats not in map(str, range(MIN_SEATS, most + 1)):
        raise HTTPException(400, f"A table here has from {MIN_SEATS} to {most} seats.")
    in_pools = (format_rules(Rules.from_options(each.rules)) for each in ladder.pools.values())
    table = Table(
        rival,
        rivals,
        format_rules(rules),
        list(dict.fromkeys([*PRESETS, *in_pools, format_rules(rules)])),
        int(seats),
        most,
        explain(rules),
        is_solved(rules, int(seats)),
        encode_request(Play(None, 1, (rival,), rules, int(seats))).strip(),
    )
    return await page(request, "play.html", table=table)


ROUTES = [Route("/play", _play)]
