"""`arena admin`."""

from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate

import click

from arena.accounts.class_list import read_class_list
from arena.accounts.people import Person
from arena.cli.my import show_logs, show_uploads
from arena.cli.options import json_option, show_json
from arena.errors import ArenaError, UsageError
from arena.ladder.admin import Admin, administering
from arena.ladder.admin_results import ResultsAdmin
from arena.ladder.admin_submissions import SubmissionsAdmin
from arena.ladder.folder import check_owner
from arena.text import csv_file, plural, printable, warn

_data_option = click.option(
    "--data", type=Path, metavar="FOLDER", help="The data folder.  [default: arena-data]"
)


@click.group("admin")
@_data_option
@click.pass_context
def command(context: click.Context, data: Path | None) -> None:
    """Manage a ladder's accounts and data.

    It works whether the server is running or not, and only for the owner of the data folder.
    """
    context.obj = data


def _action(function: Callable[Concatenate[Admin, ...], None]) -> click.Command:
    """A subcommand that is handed an `Admin`. It takes `--data` too, as people put that on either side."""

    @wraps(function)
    def run(data: Path | None, **arguments: Any) -> None:
        data = data or click.get_current_context().obj or Path("arena-data")
        if arguments.get("dry_run") and not data.exists():
            data = Path(click.get_current_context().with_resource(TemporaryDirectory()))
        try:
            # A host may hand out accounts before the first start.
            if function.__name__ == "invite" and not data.exists():
                data.mkdir(mode=0o700, parents=True)
                warn(f"made a new data folder, {data}; if you have one already, name it with --data")
            check_owner(data)
            with administering(data, warn) as admin:
                function(admin, **arguments)
        except OSError as error:
            raise ArenaError(f"cannot use {error.filename or data}: {error.strerror}") from None

    return command.command()(_data_option(run))


@_action
@json_option
def status(admin: Admin, as_json: bool) -> None:
    """Show the server's state and troubles, and who is connected."""
    facts = admin.status()
    if as_json:
        show_json(facts)
        return
    facts["hidden"] = [f"{name} (as {alias})" for name, alias in facts["hidden"].items()]
    if "online" in facts:
        facts["online"] = [f"{name} ({address})" for name, address in facts["online"].items()]
        kinds = Counter((each["address"], each["watching"]) for each in facts["strangers"])
        facts["strangers"] = [
            f"{number} {'watching' if watching else 'not signed in'} ({address})"
            for (address, watching), number in kinds.most_common()
        ]
    for key, value in facts.items():
        if key in ("troubles", "warnings") and value:
            click.echo("\n".join(printable(f"{key[:-1]:12} {text}") for text in value))
            continue
        click.echo(printable(f"{key:12} {', '.join(value) or '-' if isinstance(value, list) else value}"))


@_action
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--file", type=Path, metavar="FILE", help="A class list: a name a line, or a table as CSV.")
@click.option("--column", metavar="HEADING", help="Make the accounts from this column of the list.")
@click.option("--dry-run", is_flag=True, help="Show the accounts, without secrets, and make none.")
def invite(
    admin: Admin, names: tuple[str, ...], file: Path | None, column: str | None, dry_run: bool
) -> None:
    """Make accounts, and print their secrets as CSV.

    The list's own columns come with them. Secrets are stored only as hashes, so this is the one time that
    they are shown.
    """
    if not file and (column or not names):
        raise UsageError("give the names to invite, or a class list with --file; --column needs a list")
    people = [Person(name, name, {}) for name in names]
    people += read_class_list(file, warn, column) if file else []
    invited = admin.invite(people, dry_run=dry_run)
    if not invited:
        raise ArenaError("nobody was invited")
    headings = list(people[-1].columns)
    rows = [[one.account, secret, *map(one.columns.get, headings)] for one, secret in invited]
    # As bytes, since the secrets would be lost to a name that the console cannot encode. Scripts look for
    # the heading `name`, so no byte order mark goes before it.
    click.echo(csv_file([["name", "secret", *headings], *rows]).removeprefix(BOM_UTF8), nl=False)
    if dry_run:
        warn(f"a dry run: without --dry-run, this makes {plural(len(invited), 'account')}")


@_action
@click.argument("accounts", metavar="ACCOUNT...", nargs=-1, required=True)
def delete(admin: Admin, accounts: tuple[str, ...]) -> None:
    """Delete accounts that have not played, and free their names."""
    admin.delete(accounts)
    click.echo(f"deleted {', '.join(accounts)}")


@_action
@click.argument("account")
def reset(admin: Admin, account: str) -> None:
    """Give an account a new secret, and disconnect it."""
    click.echo(f"name,secret\n{account},{admin.reset(account)}")


@_action
@click.argument("name")
def kick(admin: Admin, name: str) -> None:
    """Disconnect an account, or one entry. It forfeits its matches."""
    click.echo(f"kicked {', '.join(admin.kick(name))}")


@_action
@click.argument("account")
def ban(admin: Admin, account: str) -> None:
    """Disconnect an account and refuse its sign-ins."""
    admin.ban(account, True)
    click.echo(f"banned {account}; its results still count unless you void them")


@_action
@click.argument("account")
def unban(admin: Admin, account: str) -> None:
    """Lift a ban."""
    admin.ban(account, False)
    click.echo(f"{account} may sign in again")


@_action
@click.argument("entry")
def retire(admin: Admin, entry: str) -> None:
    """Take an entry off the ladder. Its matches still count for others."""
    admin.retire(entry, True)
    click.echo(f"retired {entry}")


@_action
@click.argument("entry")
def unretire(admin: Admin, entry: str) -> None:
    """Put a retired entry back."""
    admin.retire(entry, False)
    click.echo(f"{entry} is back on the ladder")


@_action
@click.argument("name")
@click.option(
    "--entry", "only_entry", is_flag=True, help="Take a NAME without @ as one entry, not an account."
)
@click.option("--reason", metavar="TEXT", help="Kept with the record of this action.")
def void(admin: Admin, name: str, only_entry: bool, reason: str | None) -> None:
    """Leave an account, entry or match out of the ratings.

    NAME is such as ann, ann@2, or a match's id. The log is not changed.
    """
    kind = ResultsAdmin(admin).void(name, only_entry, reason or "")
    click.echo(f"the results of the {kind} {name} are void; `arena admin unvoid {name}` restores them")


@_action
@click.argument("name")
@click.option("--reason", metavar="TEXT", help="Kept with the record of this action.")
def unvoid(admin: Admin, name: str, reason: str | None) -> None:
    """Count a voided account, entry or match again."""
    click.echo(f"the results of the {ResultsAdmin(admin).unvoid(name, reason or '')} {name} count again")


@_action
@click.argument("name")
def hide(admin: Admin, name: str) -> None:
    """Keep an account's name, or an entry's, off the site."""
    click.echo(f"the site shows {name} as {ResultsAdmin(admin).hide(name)}; its results still count")


@_action
@click.argument("name")
def unhide(admin: Admin, name: str) -> None:
    """Show a hidden name again."""
    ResultsAdmin(admin).unhide(name)
    click.echo(f"{name} is no longer hidden")


@_action
@click.argument("name", required=False)
def close_season(admin: Admin, name: str | None) -> None:
    """Freeze the standings, and start the ratings afresh.

    They stay on the site under NAME, and no match is deleted.
    """
    season = ResultsAdmin(admin).close_season(name)
    click.echo(f"closed {season.name}, and the ratings start afresh; `arena admin reopen-season` undoes this")
    for pool in season.pools():
        rows = [row for row in season.standings if row.pool == pool]
        click.echo(printable(f"{pool}: {rows[0].name} is first of {len(rows):,}"))


@_action
def reopen_season(admin: Admin) -> None:
    """Undo the last close-season.

    The matches played since then join that season.
    """
    click.echo(printable(f"{ResultsAdmin(admin).reopen_season().name} is open again"))


@_action
@click.option("--pool", metavar="POOL", help="Needed if several have standings.")
@click.option("--season", metavar="NAME", help="A closed season, by name or number.")
@click.option("--best", is_flag=True, help="Go by each account's best entry, not its current version.")
@click.option("--log", type=Path, metavar="FILE", help="Go by a tournament's log, not by the ladder.")
def marks(admin: Admin, pool: str | None, season: str | None, best: bool, log: Path | None) -> None:
    """Print the standings as CSV, joined to the class list."""
    from arena.ladder.marks import marks_table

    click.echo(csv_file(marks_table(admin, pool, season, "best" if best else "account", log)), nl=False)


@_action
@click.argument("folder", type=Path)
def backup(admin: Admin, folder: Path) -> None:
    """Copy the log, accounts and submissions to a new folder. It can be served as it is."""
    files = admin.back_up(folder)
    click.echo(f"copied the accounts and {plural(files, 'log file')} to {folder}")


@_action
@click.argument("loss", type=click.Choice(["log", "accounts"]))
def accept(admin: Admin, loss: str) -> None:
    """Go on without what the log or the accounts have lost."""
    admin.accept(loss)
    click.echo(
        "the log stands as it is" if loss == "log" else "the locked names are free for anybody to claim"
    )


@_action
def reload(admin: Admin) -> None:
    """Apply a changed config, without dropping a connection.

    A config with a mistake changes nothing.
    """
    outcome = admin.reload()
    click.echo(printable(f"reloaded; changed: {', '.join(outcome['changed']) or 'no key'}"))
    if outcome["certificate"]:
        click.echo("the certificate was read again")
    for failure in outcome["failed"]:
        click.echo(failure, err=True)
    for warning in outcome.get("warnings", ()):
        warn(warning)
    if outcome["need_restart"]:
        warn(f"only a restart can change {', '.join(outcome['need_restart'])}")


@_action
@click.argument("final")
def start(admin: Admin, final: str) -> None:
    """Start the next round of a final that has host_starts."""
    click.echo(f"{final} is {admin.start(final)}")


@_action
def reindex(admin: Admin) -> None:
    """Rebuild the index from the log."""
    from arena.index.build import reindex as rebuild

    rebuild(admin.data, admin.warn)
    click.echo("the index is rebuilt")


@_action
@click.argument("account", required=False)
@json_option
def submissions(admin: Admin, account: str | None, as_json: bool) -> None:
    """List everybody's current version, or an account's uploads."""
    handed_in = SubmissionsAdmin(admin)
    everybody = handed_in.everybody()
    if account:
        uploads, current = handed_in.uploads(account), everybody.get(account.lower())
    else:
        uploads, current = handed_in.current_uploads()[::-1], None
    if as_json:
        show_json(uploads)
    elif uploads:
        show_uploads(uploads, current.version.entry if current else None)
    else:
        warn(f"{account} has handed nothing in" if account else "nobody has a version on the ladder")


@_action
@click.argument("name")
@click.argument("upload", required=False)
def logs(admin: Admin, name: str, upload: str | None) -> None:
    """Show the private logs of a version, such as ann@3.

    With an account for NAME, it shows those of its latest upload, or of an UPLOAD such as refused-2.
    """
    show_logs(SubmissionsAdmin(admin).logs(name, upload))


@_action
@click.argument("version")
@click.option("--pool", metavar="POOL", help="Where it plays.  [default: the account's last]")
def use(admin: Admin, version: str, pool: str | None) -> None:
    """Make a version, such as ann@2, its account's current one."""
    click.echo(f"{version} plays in {SubmissionsAdmin(admin).use(version, pool)}")


@_action
@click.argument("account")
def withdraw(admin: Admin, account: str) -> None:
    """Stop an account's submitted version from playing."""
    SubmissionsAdmin(admin).withdraw(account)
    click.echo(f"{account} has no version on the ladder")


@_action
@click.argument("folder", type=Path)
def export(admin: Admin, folder: Path) -> None:
    """Copy the current versions to a folder, for a tournament."""
    for version in SubmissionsAdmin(admin).export(folder):
        click.echo(f"{version.entry} is in {folder / version.account}")
