"""DATA/voids.jsonl: each time that the host voided an account's results, or took that back."""

from pathlib import Path
from typing import Literal

import msgspec

from arena.errors import UsageError
from arena.ladder.accounts import Accounts
from arena.protocol.names import account_of
from arena.records.disk import set_aside, write_whole
from arena.records.files import VOIDS
from arena.records.lines import Lines
from arena.records.parse import trim
from arena.records.read import Warn, warning
from arena.records.write import LogFile, encode
from arena.server.fresh import timestamp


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
    latest = {account_of(void.account): void for void in _read(data / VOIDS, warn)}
    return {account: void for account, void in latest.items() if void.action == "void"}


def mend_voids(data: Path, accounts: Accounts, mended: Warn) -> str | None:
    """Put back what the file has lost, from its copy among the accounts, and bring that copy up to date.

    Returns the trouble, if lines are left that cannot be read. Raises OSError or ArenaError.
    """
    path = data / VOIDS
    damage: list[str] = []
    spare = msgspec.json.Decoder(Void).decode_lines(accounts.spare_voids())
    voids = _read(path, damage.append)
    if not set(spare) <= set(voids):
        voids, damage = list(dict.fromkeys(spare + voids)), []
        set_aside(path)
        write_whole(path, b"".join(map(encode, voids)))
        mended(f"{VOIDS} was removed or changed; its voids have been put back")
    if voids != spare:
        accounts.set_spare_voids(b"".join(map(encode, voids)))
    if damage:
        first = damage[0].removeprefix(f"{path}:").partition(":")[0]
        return f"line {first} of {VOIDS} cannot be read, so voided results may count; correct or delete it"
    return None


def _read(path: Path, warn: Warn) -> list[Void]:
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
