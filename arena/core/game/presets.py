"""Named rule sets, and rules as people write them: a preset with overrides."""

import re
from collections.abc import Mapping
from typing import Any

from arena.core.game.rules import DEFAULTS, Rules, RulesError
from arena.errors import suggest

PRESETS: Mapping[str, Rules] = {
    "classic": Rules(),
    "plain": Rules(wild="never"),
    "perudo": Rules(raise_="perudo", exact=True, palifico=True, palifico_two=False, palifico_exact=False),
    "tavern": Rules(raise_="reset", exact=True, palifico=True, sum_round=True),
    "stacked": Rules(reroll=True, loaded=3),
    "common-hand": Rules(game="common", wild="never"),
}
SUMMARIES: Mapping[str, str] = {
    "classic": "Five dice each, and ones are wild.",
    "plain": "Five dice each, and nothing is wild.",
    "perudo": "Bids on wild ones count double; exact calls and palifico rounds.",
    "tavern": "A higher face resets the quantity; exact calls, palifico, sum round.",
    "stacked": "Show some dice to reroll the rest; one die each is loaded.",
    "common-hand": "One cup of poker dice goes round; each claim must beat the last.",
}

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_OPTION_BREAK = re.compile(r",(?!\s*-?[0-9])")  # A comma before a number continues `weights`.


def parse_rules(text: str) -> Rules:
    """Rules from `classic,raise=reset,exact=true`. The preset is `classic` if none is named."""
    table: dict[str, Any] = {}
    for part in filter(None, map(str.strip, _OPTION_BREAK.split(text.lower()))):
        key, equals, value = map(str.strip, part.partition("="))
        if not equals:
            if key in DEFAULTS:
                raise RulesError(f"the option {key} needs a value: write {key}=VALUE")
            if table and key not in PRESETS:
                raise RulesError(
                    f"there is no option or preset {key!r}; {suggest(key, [*DEFAULTS, *PRESETS])}"
                )
            key, value = "preset", key
            _preset(value)
        if key in table:
            raise RulesError(f"{key} is given twice, as {table[key]} and as {value}")
        table[key] = value
    return rules_from_table(table)


def rules_from_table(table: Mapping[str, Any]) -> Rules:
    """Rules from `{"preset": "classic", "exact": True}`. Values may also be text, as on the wire."""
    overrides = {key: option_value(key, value) for key, value in table.items() if key != "preset"}
    options = _preset(str(table.get("preset", "classic"))).options()
    if overrides.get("palifico") is False:  # Turning it off also drops the preset's sub-options.
        options |= {"palifico_two": True, "palifico_exact": True}
    return Rules.from_options(options | overrides)


def option_value(key: str, value: object) -> object:
    """`value` as the type of the option `key`."""
    if key not in DEFAULTS:
        raise RulesError(f"there is no rule option {key!r}; {suggest(key, DEFAULTS)}")
    text = _option_text(value)
    match DEFAULTS[key]:
        case bool():
            if text in _TRUTH:
                return _TRUTH[text]
            expected = "true or false"
        case int():
            if key == "loaded" and text in _TRUTH:
                return PRESETS["stacked"].loaded if _TRUTH[text] else 0
            if _NUMBER.fullmatch(text):
                return int(text)
            expected = "a whole number"
        case tuple():
            numbers = [number.strip() for number in text.split(",")]
            if all(map(_NUMBER.fullmatch, numbers)):
                return tuple(map(int, numbers))
            expected = "six whole numbers, such as 1,1,1,1,1,2"
        case _:
            return text
    raise RulesError(f"{key} must be {expected}, not {text!r}")


def format_rules(rules: Rules) -> str:
    """The shortest text that `parse_rules` turns into these rules."""

    def from_preset(name: str) -> list[str]:
        base = PRESETS[name].options()
        changed = {key: value for key, value in rules.options().items() if value != base[key]}
        return [name, *(f"{key}={_option_text(value)}" for key, value in changed.items())]

    shortest = min([from_preset(name) for name in PRESETS], key=len)
    return ",".join(shortest)


def _option_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value).lower()


def _preset(name: str) -> Rules:
    if name.lower() not in PRESETS:
        raise RulesError(f"there is no preset {name!r}; {suggest(name, PRESETS)}")
    return PRESETS[name.lower()]
