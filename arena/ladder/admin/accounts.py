"""What a host can do to a data folder, whether or not a server is running on it."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import filterfalse
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from arena.core.protocol.names import NAME_RULE, account_of, is_account, is_entry, is_house
from arena.errors import ArenaError, UsageError, with_hint
from arena.ladder.accounts.hashing import new_secret, quick_hash
from arena.ladder.accounts.people import Person, with_distinct_accounts
from arena.ladder.control import Order, send_order
from arena.ladder.store.backup import back_up
from arena.ladder.store.database import FILE, LOCKED, Accounts
from arena.ladder.store.recovery import lock_unknown_names, locked_trouble, mend_voids
from arena.ladder.submissions.versions import Store, loss_trouble
from arena.results.index.decisions import decisions_of
from arena.results.index.losses import ACCEPTED, LOSSES, read_losses, write_losses
from arena.results.index.manifest import MANIFEST, Manifest, read_manifest, write_manifest
from arena.results.log.files import log_files
from arena.results.log.read import Warn, read_results

_LEAST_ROOM = 4096


@contextmanager
def administering(data: Path, warn: Warn) -> Iterator["Admin"]:
    """On a folder that has been mended first: by its server, or here if there is none."""
    try:
        server = send_order(data, Order("status"))
    except ArenaError as error:
        server = {"state": "unresponsive", "troubles": [str(error), *_want_of_room(data)]}
    if server and not (data / FILE).exists():
        raise ArenaError(
            f"{data / FILE} is missing, and the server that holds the folder has not put it back"
        )
    with Accounts(data, briefly=True) as accounts:
        accounts.check()
        if not server and not accounts.entries():
            lock_unknown_names(data, accounts)
            if trouble := locked_trouble(accounts):
                warn(trouble)
        yield Admin(data, accounts, warn, server)


class Admin:
    """A command that raises has changed nothing."""

    def __init__(
        self, data: Path, accounts: Accounts, warn: Warn, server: dict[str, Any] | None = None
    ) -> None:
        """`server` is the status of the one that is running."""
        self.data = data
        self.accounts = accounts
        self.warn = warn
        self._server = server

    def status(self) -> dict[str, Any]:
        accounts = self.accounts.accounts()
        files = log_files(self.data)
        state = self._server or {"state": "stopped", "troubles": self._troubles_at_rest()}
        decisions = decisions_of([self.data], self.warn)
        return {
            **state,
            "accounts": len(accounts),
            "banned": sorted(name for name, account in accounts.items() if account.banned),
            "retired": list(self.accounts.retired()),
            "voided": [name for names in decisions.voided.values() for name in sorted(names)],
            "hidden": {name: decisions.aliases.name(name) for name in decisions.aliases.hidden},
            "seasons": [season.name for season in decisions.seasons],
            "log_files": len(files),
            "log_bytes": sum(file.stat().st_size for file in files if file.exists()),
        }

    def manifest(self) -> Manifest:
        """With the accounts as they are now, which a stopped server has not written there."""
        submitted = Store(self.data, self.accounts).current_entries()
        return replace(read_manifest(self.data), retired=self.accounts.retired(), submitted=submitted)

    def reload(self) -> dict[str, Any]:
        """Have the server read its config again. Returns what came of it."""
        if self._server and self._server["state"] == "unresponsive":
            raise ArenaError(self._server["troubles"][0])
        answer = send_order(self.data, Order("reload"))
        if answer is None:
            raise ArenaError(f"no server is running on {self.data}; one reads its config as it starts")
        if "error" in answer:
            raise UsageError(f"nothing has changed: {answer['error']}", answer["detail"])
        if "changed" not in answer:
            raise ArenaError("the server that is running is too old to reload its config; restart it")
        return answer

    def start(self, final: str) -> str:
        """Start a final's next round. Returns how far it has got."""
        answer = send_order(self.data, Order("start", final))
        if answer is None:
            raise ArenaError(f"no server is running on {self.data}, so no round can start")
        if "started" not in answer:
            raise UsageError(
                answer.get("error", "the server that is running is too old for this; restart it")
            )
        return str(answer["started"])

    def accept(self, loss: str) -> None:
        """Go on without what the `log` or the `accounts` have lost."""
        if loss == "log":
            losses = read_losses(self.data / LOSSES)
            if not losses.troubles(self.data):
                raise UsageError("the log is not known to have lost anything")
            write_losses(self.data / ACCEPTED, losses)
        elif not self.accounts.locked():
            raise UsageError("no account is locked")
        else:
            with self._change():
                self.accounts.unlock()
            self.tell_server()

    def invite(self, people: Iterable[Person], *, dry_run: bool = False) -> list[tuple[Person, str]]:
        """Make accounts, all or none, and return their secrets. Those that have one already keep it."""
        people = with_distinct_accounts(people, self.accounts.people())
        hosted = read_manifest(self.data).hosted
        for name, times in Counter(_account_name(person.account).lower() for person in people).items():
            if name in hosted:
                raise UsageError(f"{name} is a hosted bot in the config, so nobody was invited")
            if times > 1:
                raise UsageError(f"{name} would be the account of {times} people, so nobody was invited")
        invited = []
        with self._change():
            for person in people:
                name = person.account
                if self._has_secret(name):
                    self.warn(f"{name} has a secret already; `arena admin reset {name}` makes a new one")
                elif dry_run:
                    invited.append((person, ""))
                else:
                    invited.append((person, secret := new_secret()))
                    self.accounts.set_secret(name, quick_hash(secret))
                if person.columns and not dry_run:
                    self.accounts.set_person(person)
        if not dry_run:
            # Whoever had the name without a secret would keep its new owner out.
            self.tell_server(*(Order("dismiss", person.account, "kicked") for person, _ in invited))
        return invited

    def delete(self, names: Iterable[str]) -> None:
        """Forget accounts that have not played, all or none, and free their names."""
        keys = {self.known_account(name).lower() for name in names}
        for key in keys.intersection(read_manifest(self.data).hosted):
            raise UsageError(f"{key} is a hosted bot in the config, so nothing was deleted")
        if self._server and "online" not in self._server:
            raise ArenaError("the server does not say who is playing, so nothing was deleted")
        for key in keys.intersection(map(account_of, self._server["online"] if self._server else ())):
            raise UsageError(f"{key} is connected, so nothing was deleted; `arena admin kick {key}` first")
        for key in keys.intersection(upload.account for upload in self.accounts.uploads()):
            # The name's next owner would be shown them.
            raise UsageError(f"{key} has uploaded a bot, so nothing was deleted; you can ban it")
        for result in read_results([self.data], self.warn) if log_files(self.data) else ():
            for key in keys.intersection(map(account_of, result.players)):
                raise UsageError(f"{key} has played, so nothing was deleted; you can ban it and void it")
        with self._change():
            for key in keys:
                self.accounts.delete(key)
        self.tell_server(*(Order("dismiss", key, "kicked") for key in keys))

    def reset(self, name: str) -> str:
        """A new secret. Whoever is signed in with the old one is disconnected."""
        secret = new_secret()
        with self._change():
            self.accounts.set_secret(self.known_account(name), quick_hash(secret))
        self.tell_server(Order("dismiss", name, "kicked"))
        return secret

    def kick(self, name: str) -> list[str]:
        """Disconnect an account's entries, or with `@` one entry. They forfeit their matches."""
        if not is_entry(name):
            raise UsageError(f"{name!r} is not a name")
        answer = send_order(self.data, Order("dismiss", name, "kicked", only_entry="@" in name))
        if answer is None:
            raise ArenaError(f"no server is running on {self.data}, so there is nobody to kick")
        if not answer["dismissed"]:
            raise ArenaError(f"{name} is not connected; `arena admin status` lists who is")
        return list(answer["dismissed"])

    def ban(self, name: str, banned: bool) -> None:
        known = self.accounts.accounts()
        with self._change():
            self.accounts.set_banned(_account_name(name) if banned else self.known_account(name), banned)
        if name.lower() not in known:
            self.warn(with_hint(f"{name} has no account here, but the name is banned", name, known))
        self.tell_server(*[Order("dismiss", name, "banned")] if banned else [])

    def retire(self, name: str, retired: bool) -> None:
        """Take an entry off the ladder. Its matches still count towards others' ratings."""
        if not self.accounts.entry(name):
            raise UsageError(with_hint(f"there is no entry {name}", name, self.accounts.entries()))
        with self._change():
            self.accounts.set_retired(name, retired)
            # A running server writes that file itself, and without its config nobody else can write it anew.
            if not self._server and (self.data / MANIFEST).exists():
                write_manifest(self.data, replace(read_manifest(self.data), retired=self.accounts.retired()))
            elif not self._server:
                self.warn(f"there is no {MANIFEST}, so the site learns of this when the server next starts")
        self.tell_server(*[Order("dismiss", name, "retired", only_entry=True)] if retired else [])

    def back_up(self, target: Path) -> int:
        """Returns the number of log files."""
        for trouble in self._server["troubles"] if self._server else self._troubles_at_rest():
            self.warn(f"trouble: {trouble}")
        return back_up(self.data, self.accounts, target, self.warn)

    def _troubles_at_rest(self) -> list[str]:
        """What a server would find, as far as that can be told without reading the log."""
        store = Store(self.data, self.accounts)
        troubles = [
            locked_trouble(self.accounts),
            loss_trouble(filterfalse(store.is_whole, store.versions()), self.accounts.retired()),
            *read_losses(self.data / LOSSES).troubles(self.data).values(),
        ]
        try:
            troubles.append(mend_voids(self.data, self.accounts, self.warn))
            read_manifest(self.data)
        except (ArenaError, OSError) as error:
            troubles.append(str(error))
        return [*filter(None, troubles), *_want_of_room(self.data)]

    def _has_secret(self, name: str) -> bool:
        return self.accounts.account(name).secret not in (None, LOCKED)

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self.accounts.transaction():
            yield
            self.accounts.check_in_place()

    def tell_server(self, *orders: Order) -> None:
        """After a change that is made already: to fail now would lose a new secret before it is shown."""
        try:
            for order in (orders or [Order("status")]) if self._server else ():
                send_order(self.data, order)
        except ArenaError:
            self.warn("the change is saved, but the server does not answer, so nobody was disconnected")

    def known_account(self, name: str) -> str:
        known = self.accounts.accounts()
        if _account_name(name).lower() not in known:
            raise UsageError(with_hint(f"there is no account {name}", name, known))
        return name


def _want_of_room(data: Path) -> list[str]:
    """A server that started on a full disk could not leave its address, and so cannot tell us this."""
    is_full = shutil.disk_usage(data).free < _LEAST_ROOM
    return ["play is paused until the data folder has room: its disk is full"] if is_full else []


def _account_name(name: str) -> str:
    if "@" in name and is_entry(name):
        raise UsageError(f"{name} is an entry, and this acts on a whole account: {account_of(name)}")
    if not is_account(name) or is_house(name):
        raise UsageError(f"{name!r} cannot be an account: use {NAME_RULE}, but not house-")
    return name
