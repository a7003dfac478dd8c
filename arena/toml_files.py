"""Reading a user's TOML file into a Struct, with errors that name the file, the key and the cause."""

import re
import tomllib
from collections.abc import Callable, Collection
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, inspect

from arena.core.times import has_date
from arena.errors import UsageError, suggest
from arena.text import decoded, shortened

MAX_BYTES = 1 << 20

_DEEPEST = 16
_LARGEST_NUMBER = (1 << 63) - 1
_MOST_DOTS = 300
"""In a line, as tomllib's time and memory grow with the square of a dotted key's parts."""
_S = TypeVar("_S", bound=Struct)
_T = TypeVar("_T")


def load_file(path: Path, what: str, parse: Callable[[bytes], _T], most: int = MAX_BYTES) -> _T:
    """Return what `parse` makes of a file, such as "the config". A UsageError then names the file."""
    try:
        with path.open("rb") as file:
            return parse(file.read(most + 1))
    except OSError as error:
        raise UsageError(f"cannot read {what} {path}: {error.strerror}") from None
    except UsageError as error:
        raise UsageError(f"{path}: {shortened(str(error))}") from None


def parse_toml(data: bytes, kind: type[_S]) -> _S:
    """Convert TOML to `kind`, whose fields may be Structs, or dicts or tuples of them. Raises UsageError."""
    result: _S = _convert(_table(data), inspect.type_info(kind), "", kind.__struct_fields__)
    return result


def _table(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_BYTES:
        raise UsageError(f"it is larger than {MAX_BYTES >> 20} MiB, which is the most for such a file")
    try:
        lines = decoded(data)[0].split("\n")
        for number, line in enumerate(lines, 1):
            if line.count(".") > _MOST_DOTS:
                raise UsageError(f"line {number} has more than {_MOST_DOTS} dots; split it")
        table = tomllib.loads("\n".join(lines))
    except UnicodeError as error:
        raise UsageError(f"{error}; save it as UTF-8") from None
    except RecursionError:
        raise UsageError(f"it is nested more than {_DEEPEST} deep") from None
    except ValueError as error:
        cause = str(error).partition("; use sys.")[0]
        if at := re.search(r"at line (\d+)", cause):  # Quoted, it shows what an editor does not.
            cause += ": " + repr(shortened(lines[int(at[1]) - 1], 80))
        raise UsageError(f"it is not valid TOML: {cause}") from None
    _check_sizes(table, ())
    return table


def _check_sizes(value: object, path: tuple[str, ...]) -> None:
    if len(path) > _DEEPEST:
        raise UsageError(f"{path[0]} is nested more than {_DEEPEST} deep")
    if isinstance(value, int) and abs(value) > _LARGEST_NUMBER:
        raise UsageError(f"{'.'.join(path)}: the number is too large")
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_sizes(item, (*path, str(key)))


def _convert(value: Any, kind: inspect.Type, key: str, top_keys: Collection[str]) -> Any:
    """Convert the inner tables first, as msgspec's own errors do not say which of a dict's is at fault."""
    match kind, value:
        case inspect.UnionType(types=choices), _:
            for choice in choices:
                value = _convert(value, choice, key, top_keys)
        case inspect.DictType(value_type=inner), dict():
            return {name: _convert(item, inner, f"{key}.{name}", top_keys) for name, item in value.items()}
        case inspect.VarTupleType(item_type=inner) | inspect.ListType(item_type=inner), list():
            return [_convert(item, inner, f"{key}[{index}]", top_keys) for index, item in enumerate(value)]
        case inspect.StructType() as struct, dict():
            return _section(value, struct, key and f"{key}.", top_keys)
        case inspect.StructType(), _:
            raise UsageError(f"{key} must be a table, such as [{key}] with keys below it")
        case inspect.LiteralType(values=words), _ if value not in words:
            choices_in_words = " or ".join(", ".join(map(str, words)).rsplit(", ", 1))
            raise UsageError(f"{key}: it must be {choices_in_words}, not {value!r}")
        case inspect.DateTimeType(), _ if type(value) is date:
            raise UsageError(f"{key} needs a time and its zone, such as {value}T14:00:00Z")
    return value


def _section(table: dict[str, Any], kind: inspect.StructType, prefix: str, top_keys: Collection[str]) -> Any:
    fields = {field.encode_name: field.type for field in kind.fields}
    for key, value in table.items():
        if key not in fields:
            hint = suggest(key, fields)
            if key in top_keys:
                hint = f"{key} belongs at the top of the file, before any [section]"
            raise UsageError(f"there is no key {prefix}{key}; {hint}")
        table[key] = _convert(value, fields[key], prefix + key, top_keys)
    try:
        section = msgspec.convert(table, kind.cls)
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        cause = re.sub(r" \| null|`", "", cause).replace("object", "table").replace("Object", "It is")
        where = (prefix + key[:-1]).rstrip(".")
        raise UsageError(f"{where}{': ' if where else ''}{cause[0].lower()}{cause[1:]}") from None
    for key, moment in msgspec.structs.asdict(section).items():
        if isinstance(moment, datetime) and moment.tzinfo and not has_date(moment.timestamp()):
            raise UsageError(f"{prefix}{key} must fall in the years 1 to 9999, in UTC too")
    return section
