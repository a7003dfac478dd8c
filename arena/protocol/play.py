"""The game's events, sights and offers as parts of server lines, and a `TURN` line back to a view."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from arena.game.dice import Dice
from arena.game.events import DieShown, Event, Moved, Placed, Revealed, RoundStarted
from arena.game.hands import Claim
from arena.game.moves import Sum, Wager, parse_wager
from arena.game.offer import Offer
from arena.game.presets import option_value
from arena.game.rules import DEFAULTS, Rules
from arena.game.view import Sight
from arena.protocol.lines import format_value, parse_cups, parse_numbers

# These run for every move of every match, and the same values keep coming back.
_numbers = lru_cache(maxsize=8192)(format_value)
wager_text = lru_cache(maxsize=1024)(str)
_parse_numbers = lru_cache(maxsize=8192)(parse_numbers)


def event_line(match: str, event: Event) -> str:
    """The line that everybody may see. A seat's own `ROUND` line adds `hand_text`."""
    match event:
        case Moved():
            return f"MOVE match={match}{move_texts(event)[0]}"
        case RoundStarted(number, kind, wild, counts, opener):
            table = _table_text(kind, wild, counts)
            return f"ROUND match={match} round={number} {table} opener={opener}\n"
        case Revealed(cups, found, loser, counts):
            outcome = _outcome_text(found, loser, counts)
            return f"REVEAL match={match} cups={'/'.join(map(_numbers, cups))} {outcome}\n"
        case DieShown(seat, die, found):
            return f"SHOW match={match} seat={format_value(seat)} die={die} found={format_value(found)}\n"
        case Placed(seat, place, reason):
            return f"LEFT match={match} seat={seat} place={place} reason={reason}\n"


@lru_cache(maxsize=8192)
def move_texts(move: Moved) -> tuple[str, str, str]:
    """The end of a move's `MOVE` line; and if it made a bid, that bid and its item of `history`."""
    details = {"bid": move.bid, "keep": move.shown, "rerolled": move.rerolled}
    keys = "".join(f" {key}={format_value(value)}" for key, value in details.items() if value is not None)
    bid = str(move.bid or "")
    return f" seat={move.seat} action={move.action}{keys}\n", bid, bid and f"{move.seat}:{bid}"


@lru_cache(maxsize=4096)
def _table_text(kind: str, wild: bool, counts: Dice) -> str:
    return f"kind={kind} wild={format_value(wild)} counts={format_value(counts)}"


@lru_cache(maxsize=4096)
def _outcome_text(found: int | str | None, loser: int | None, counts: Dice) -> str:
    return f"found={format_value(found)} loser={format_value(loser)} counts={format_value(counts)}"


def clock_text(move_ms: int | None, bank_ms: int) -> str:
    return "move_ms=- bank_ms=-" if move_ms is None else f"move_ms={move_ms} bank_ms={bank_ms}"


def hand_text(sight: Sight) -> str:
    """The keys that only this seat may see."""
    dice = f"dice={_numbers(sight.dice)}"
    return f"{dice} favoured={sight.favoured}" if sight.favoured else dice


def sight_text(sight: Sight) -> str:
    text = f"{_table_text(sight.kind, sight.wild, sight.counts)} {hand_text(sight)}"
    if sight.shown is not None:
        text += f" shown={format_value(sight.shown)}"
    if sight.rerolled is not None:
        text += f" rerolled={format_value(sight.rerolled)}"
    return text


@lru_cache(maxsize=8192)
def offer_text(offer: Offer) -> str:
    return f"can={','.join(offer.can)} min={format_value(offer.min)} max={offer.max}"


@lru_cache(maxsize=256)
def rules_text(rules: Rules) -> str:
    return " ".join(f"{key}={format_value(value)}" for key, value in rules.options().items())


def parse_rule_keys(keys: Mapping[str, str]) -> Rules:
    """The rules on a `MATCH` or `POOL` line."""
    return _parse_rules(tuple((key, keys[key]) for key in DEFAULTS if key in keys))


@lru_cache(maxsize=64)
def _parse_rules(options: tuple[tuple[str, str], ...]) -> Rules:
    return Rules.from_options({key: option_value(key, value) for key, value in options})


def view_fields(keys: Mapping[str, str]) -> dict[str, Any]:
    """The fields of a `View`, all but `rules`, from a `TURN` line's keys. Raises KeyError or ValueError."""
    history = keys["history"]
    return {
        "seat": int(keys["seat"]),
        "kind": keys["kind"],
        "wild": keys["wild"] == "yes",
        "counts": _parse_numbers(keys["counts"]),
        "dice": _parse_numbers(keys["dice"]),
        "history": () if history == "-" else tuple(map(_parse_said, history.split(","))),
        "offer": _parse_offer(keys["kind"], keys["can"], keys["min"], keys["max"]),
        "shown": parse_cups(keys["shown"]) if "shown" in keys else None,
        "favoured": int(keys["favoured"]) if "favoured" in keys else None,
        "rerolled": parse_numbers(keys["rerolled"]) if "rerolled" in keys else None,
    }


@lru_cache(maxsize=4096)
def _parse_said(text: str) -> tuple[int, Wager]:
    seat, _, wager = text.partition(":")
    return int(seat), parse_wager(wager)


@lru_cache(maxsize=4096)
def _parse_offer(kind: str, can: str, low: str, top: str) -> Offer:
    verbs = tuple(can.split(","))
    if kind == "sum":
        return Offer(verbs, None if low == "-" else Sum(int(low)), Sum(int(top)))
    if kind == "common":
        return Offer(verbs, None if low == "-" else Claim.parse(low), Claim.parse(top))
    return Offer(verbs, tuple(None if n == "-" else int(n) for n in low.split(",")), int(top))
