"""DATA/voids.jsonl: each time that the host voided an account's results, or took that back."""

from pathlib import Path
from typing import Literal

import msgspec

from arena.errors import UsageError
from arena.protocol.names import account_of
from arena.records.files import VOIDS
from arena.records.lines import Lines
from arena.records.parse import trim
from arena.records.read import Warn, warning
from arena.records.times import timestamp
from arena.records.write import LogFile


class Void(msgspec.Struct, frozen=True):
    action: Literal["void", "unvoid"]
    account: str
    time: str | None = None
    reason: str = ""


def append_void(data: Path, action: Literal["void", "unvoid"], account: str, reason: str = "") -> None:
    """Raises OSError."""
    with LogFile(data / VOIDS) as log:
        log.append(Void(action, account_of(account), timestamp(), reason))


def voided_accounts(data: Path, warn: Warn) -> dict[str, Void]:
    """The voids in force, by account in lower case."""
    latest = {account_of(void.account): void for void in read_voids(data / VOIDS, warn)}
    return {account: void for account, void in latest.items() if void.action == "void"}


def read_voids(path: Path, warn: Warn) -> list[Void]:
    try:
        with path.open("rb") as file:
            lines = [trim(line) for line in Lines(file, lambda cause: warn(warning(path, 1, cause)))]
    except FileNotFoundError:
        return []
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    voids = []
    for number, line in enumerate(lines, 1):
        if line:
            try:
                voids.append(msgspec.json.decode(line, type=Void))
            except (ValueError, RecursionError, msgspec.DecodeError) as error:
                warn(warning(path, number, f"not a void or an unvoid: {error}"))
    return voids
