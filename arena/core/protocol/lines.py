"""The shape of a line in either direction: `VERB args... key=value... # comment`."""

import re

from msgspec import Struct

VERSION = 1

_COMMENT = re.compile(r"(?:^|\s)#")


class Line(Struct, frozen=True):
    verb: str
    """In upper case; empty for a blank line or a bare comment."""
    args: list[str]
    keys: dict[str, str]
    """Keys are in lower case."""
    comment: str = ""


def parse_line(text: str) -> Line:
    """Split any text; this never fails."""
    comment = ""
    if "#" in text and (mark := _COMMENT.search(text)):
        text, comment = text[: mark.start()], text[mark.end() :].strip()
    verb, *words = text.split() or [""]
    args, keys = [], {}
    for word in words:
        key, equals, value = word.partition("=")
        if equals:
            keys[key.lower()] = value
        else:
            args.append(word)
    return Line(verb.upper(), args, keys, comment)


def with_comment(line: str, comment: str) -> str:
    return f"{line[:-1]} # {comment}\n" if comment else line


def format_value(value: object) -> str:
    """`-` is none or empty; commas join a list, and slashes a list of lists."""
    if isinstance(value, tuple | list):
        separator = "/" if value and isinstance(value[0], tuple) else ","
        return separator.join(map(format_value, value)) or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)
