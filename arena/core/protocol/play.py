"""The lines of every move and match, from cached pieces. A test holds them to what `encode` would write."""

from functools import lru_cache

from arena.core.game.dice import Dice
from arena.core.game.events import DieShown, Event, Moved, Revealed, RoundStarted
from arena.core.game.offer import Offer
from arena.core.game.rules import Rules
from arena.core.game.view import Sight
from arena.core.protocol.lines import format_value
from arena.core.protocol.messages import GameEvent, encode, keys_text, rules_text

_numbers = lru_cache(maxsize=8192)(format_value)
_keys_text = lru_cache(maxsize=8192)(keys_text)
wager_text = lru_cache(maxsize=1024)(str)


def event_line(match: str, event: Event) -> str:
    """The line that everybody may see."""
    if type(event) is RoundStarted:  # Several times as fast as a `match`.
        table = _table_text(event.kind, event.wild, event.counts)
        return f"ROUND match={match} round={event.number} {table} opener={event.opener}\n"
    if type(event) is Revealed:
        outcome = _outcome_text(event.found, event.loser, event.counts)
        return f"REVEAL match={match} cups={'/'.join(map(_numbers, event.cups))} {outcome}\n"
    if type(event) is DieShown:
        return f"SHOW match={match}{_keys_text(event)}\n"
    return encode(GameEvent(match, event))


def match_line(
    match: str, pool: str, rated: bool, seat: int | None, players: list[str], terms: str, resumed: bool
) -> str:
    """`terms` is from `terms_text`."""
    where = f"match={match} pool={pool} rated={format_value(rated)} seat={format_value(seat)}"
    return f"MATCH {where} players={','.join(players)} {terms}{' resumed=yes' if resumed else ''}\n"


def terms_text(clock: str, commit: str, rules: Rules) -> str:
    return f"{clock} commit={commit} {rules_text(rules)}"


def end_line(match: str, places: tuple[int, ...], reason: str, seed: str | None) -> str:
    return f"END match={match} places={_numbers(places)} reason={reason} seed={seed or '-'}\n"


def move_start(match: str) -> str:
    """What goes before the first of `move_texts`."""
    return f"MOVE match={match}"


@lru_cache(maxsize=8192)
def move_texts(move: Moved) -> tuple[str, str, str]:
    """The end of a move's `MOVE` line; and if it made a bid, that bid and its item of `history`."""
    bid = str(move.bid or "")
    return f"{keys_text(move)}\n", bid, bid and f"{move.seat}:{bid}"


def own_round_line(public: str, sight: Sight) -> str:
    """A seat's `ROUND` line, from the one that everybody may see."""
    return f"{public[:-1]} {_hand_text(sight)}\n"


def turn_line(turn_id: str, seat: str, bid: str, history: str, offer: Offer, clock: str) -> str:
    """`seat` is from `seat_text`, `bid` and `history` from `move_texts`, and `clock` from `clock_text`."""
    return f"TURN id={turn_id} {seat} bid={bid} history={history}{_keys_text(offer)} {clock}\n"


def seat_text(match: str, seat: int, sight: Sight) -> str:
    text = (
        f"match={match} seat={seat} {_table_text(sight.kind, sight.wild, sight.counts)} {_hand_text(sight)}"
    )
    if sight.shown is not None:
        text += f" shown={format_value(sight.shown)}"
    if sight.rerolled is not None:
        text += f" rerolled={format_value(sight.rerolled)}"
    return text


def clock_text(move_ms: int | None, bank_ms: int) -> str:
    return "move_ms=- bank_ms=-" if move_ms is None else f"move_ms={move_ms} bank_ms={bank_ms}"


def _hand_text(sight: Sight) -> str:
    """The keys that only this seat may see."""
    dice = f"dice={_numbers(sight.dice)}"
    return f"{dice} favoured={sight.favoured}" if sight.favoured else dice


@lru_cache(maxsize=4096)
def _table_text(kind: str, wild: bool, counts: Dice) -> str:
    return f"kind={kind} wild={format_value(wild)} counts={format_value(counts)}"


@lru_cache(maxsize=4096)
def _outcome_text(found: int | str | None, loser: int | None, counts: Dice) -> str:
    return f"found={format_value(found)} loser={format_value(loser)} counts={format_value(counts)}"
