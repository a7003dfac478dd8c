"""The staff's forms. Each sends one of the host's actions, and says what came of it.

`@action` gives a form its route, and the macro `action` in `admin_parts.html` draws it.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple, TypeVar

from starlette.requests import Request
from starlette.routing import Route

from arena.errors import Denied, UsageError
from arena.ladder.accounts.class_list import MAX_CLASS_LIST, parse_class_list
from arena.ladder.accounts.people import Person
from arena.ladder.admin import actions
from arena.ladder.requests import Act
from arena.results.state.announcements import LONGEST
from arena.runtime import channel
from arena.site.forms import form_route, read_form, signed_in
from arena.site.notes import Form, Note
from arena.site.owners import ask, session_caller
from arena.site.site import site_of
from arena.text import plural

_R = TypeVar("_R")
_MOST_FILE_BYTES = 100 * 10**6
"""No config allows a larger upload."""


@dataclass
class Doing:
    """Performs actions for the member of staff who is signed in, and gathers their warnings."""

    request: Request
    warnings: list[str] = field(default_factory=list)

    async def __call__(self, wanted: channel.Request[_R]) -> _R:
        """Raises Denied."""
        outcome = await ask(self.request, session_caller(self.request), Act(channel.pack(wanted)))
        self.warnings += outcome.warnings
        return channel.unpack_reply(wanted, outcome.reply)


Run = Callable[[Doing, Form], Awaitable[Note]]


class Field(NamedTuple):
    name: str
    label: str
    kind: Literal["text", "area", "file", "check"] = "text"
    example: str = ""
    is_needed: bool = True


class Action(NamedTuple):
    button: str
    fields: Sequence[Field]
    run: Run
    asks: Run | None
    """Makes the question that must be answered first."""


ACTIONS: dict[str, Action] = {}
ROUTES: list[Route] = []


def action(name: str, button: str, *fields: Field, asks: str | Run | None = None) -> Callable[[Run], Run]:
    """Add a form. What cannot be undone `asks` first, in words that may have its fields in braces."""

    async def in_words(_: Doing, form: Form) -> Note:
        return Note(str(asks).format_map(form))

    def add(run: Run) -> Run:
        ACTIONS[name] = Action(button, fields, run, in_words if isinstance(asks, str) else asks)
        most = _MOST_FILE_BYTES if any(each.kind == "file" for each in fields) else 0
        reading = partial(read_form, most=most, fields=MAX_CLASS_LIST)
        ROUTES.append(form_route(f"/admin/{name}", partial(_take, name), reading, for_staff=True))
        return run

    return add


async def _take(name: str, request: Request, form: Form) -> Note:
    chosen, do, notes = ACTIONS[name], Doing(request), site_of(request).notes
    if token := form["confirms"]:
        account = (await signed_in(request)).account
        if not (asked := notes.get(account, token)) or not asked.asks or asked.asks[0] != name:
            raise Denied(409, "that question has been answered already, or is too old; send the form again")
        notes.drop(account, token)
        return replace(await chosen.run(do, asked.asks[1]), warnings=do.warnings)
    for each in (each for each in chosen.fields if each.is_needed and each.kind != "check"):
        if not (form.file if each.kind == "file" else form[each.name]):
            raise Denied(400, f"“{each.label}” is empty")
    if chosen.asks:
        return replace(await chosen.asks(do, form), warnings=do.warnings, asks=(name, form))
    return replace(await chosen.run(do, form), warnings=do.warnings)


_ACCOUNT = Field("account", "Account")
_PERSON = Field("person", "Person")
_SUBJECT = Field("name", "Account, entry or match", example="ann, ann@2 or a match's id")
_NAME = Field("name", "Account or entry", example="ann or ann@2")
_ENTRY = Field("entry", "Entry", example="ann@2")
_REASON = Field("reason", "Reason, for the history", is_needed=False)
_WHEN = Field("when", "By 3d or 12h, or to a time", example="2027-03-04T12:00+01:00")
_SHOWN_ONCE = "Only a hash is stored, so save this now."


# Accounts


async def _class_list(do: Doing, form: Form) -> list[Person]:
    if bool(form.file) == bool(form["list"]):
        raise Denied(400, "choose a file or paste a list, but not both")
    content, name = (form.content, form.file) if form.file else (form["list"].encode(), "the list")
    read = partial(parse_class_list, content, name, do.warnings.append, form["column"], form["team"])
    try:
        return await site_of(do.request).in_slow_thread(read)
    except UsageError as error:
        raise Denied(400, str(error)) from None


async def _preview(do: Doing, form: Form) -> Note:
    people = await _class_list(do, form)
    if not (invited := await do(actions.Invite(people, dry_run=True))):
        raise Denied(400, "everybody on that list has a secret already, so there is nobody to invite")
    accounts = plural(len({one.account.lower() for one, _ in invited}), "account")
    drawn = "" if all(one.account for one in people) else " Pseudonyms are drawn afresh."
    question = f"Invite {plural(len(invited), 'person', 'people')} to {accounts}?"
    return Note(
        f"{question} Only the first column is public.{drawn}",
        table=actions.without_secrets([one for one, _ in invited]),
    )


@action(
    "invite",
    "Preview",
    Field("file", "A class list as CSV, from your course system", "file", is_needed=False),
    Field("list", "Or paste one, or a name on each line", "area", is_needed=False),
    Field("team", "Column with the teams", example="None: each works alone", is_needed=False),
    Field("column", "Column with public names", example="None: pseudonyms", is_needed=False),
    asks=_preview,
)
async def _invite(do: Doing, form: Form) -> Note:
    invited = await do(actions.Invite(await _class_list(do, form)))
    words = f"Invited {plural(len(invited), 'person', 'people')}. Send each their name and secret."
    return Note(f"{words} {_SHOWN_ONCE}", table=actions.invitations(invited), download="secrets.csv")


@action(
    "invite-staff",
    "Add to the staff",
    Field("account", "Their name"),
    asks="Give {account} all of your powers?",
)
async def _invite_staff(do: Doing, form: Form) -> Note:
    invited = await do(actions.InviteStaff((form["account"],)))
    return Note(f"{form['account']} is on the staff. {_SHOWN_ONCE}", table=actions.invitations(invited))


@action(
    "reset",
    "New secret",
    Field("name", "Account or person"),
    asks="Give {name} a new secret? The old one stops working.",
)
async def _reset(do: Doing, form: Form) -> Note:
    account, secret = await do(actions.Reset(form["name"], only_person=bool(form["only_person"])))
    return Note(
        f"{form['name']} has a new secret. {_SHOWN_ONCE}", table=[["name", "secret"], [account, secret]]
    )


@action("move", "Move", _PERSON, Field("team", "To the team", example="None: to work alone", is_needed=False))
async def _move(do: Doing, form: Form) -> Note:
    moved = await do(actions.Move(form["person"], form["team"] or None))
    return Note(f"{moved.listed_as} now signs in as {moved.account}, with the same secret.")


@action(
    "ban", "Ban", _ACCOUNT, asks="Ban {account}? It is signed out, and forfeits any match that it is playing."
)
async def _ban(do: Doing, form: Form) -> Note:
    await do(actions.Ban(form["account"]))
    return Note(f"{form['account']} is banned. Its results still count unless you void them.")


@action("unban", "Lift the ban", _ACCOUNT)
async def _unban(do: Doing, form: Form) -> Note:
    await do(actions.Ban(form["account"], banned=False))
    return Note(f"{form['account']} may sign in again.")


@action("kick", "Disconnect", _NAME, asks="Disconnect {name}? It forfeits any match that it is playing.")
async def _kick(do: Doing, form: Form) -> Note:
    return Note(f"Disconnected {', '.join(await do(actions.Kick(form['name'])))}.")


@action("delete", "Delete", _ACCOUNT, asks="Delete {account} and its members, and free the name?")
async def _delete(do: Doing, form: Form) -> Note:
    await do(actions.Delete((form["account"],)))
    return Note(f"Deleted {form['account']}.")


_FORGET = "Erase the people, code and private logs of {}, for good? Results stay, with the names hidden."


@action("forget", "Forget", _ACCOUNT, asks=_FORGET.format("{account}"))
async def _forget(do: Doing, form: Form) -> Note:
    await do(actions.Forget((form["account"],)))
    return Note(f"Forgot {form['account']}. Backups and downloaded files are yours to remove.")


@action("forget-all", "Forget everybody", asks=_FORGET.format("every account but the staff's"))
async def _forget_all(do: Doing, _: Form) -> Note:
    forgotten = plural(len(await do(actions.Forget(None))), "account")
    return Note(f"Forgot {forgotten}. Backups and downloaded files are yours to remove.")


# Bots that were handed in


@action("extend", "Extend", _ACCOUNT, _WHEN)
async def _extend(do: Doing, form: Form) -> Note:
    deadline = await do(actions.Extend(form["account"], form["when"]))
    return Note(f"{form['account']} may hand in until", moment=deadline)


@action("extend-all", "Extend for everybody", _WHEN)
async def _extend_all(do: Doing, form: Form) -> Note:
    return Note("Everybody may hand in until", moment=await do(actions.Extend(None, form["when"])))


@action(
    "upload",
    "Upload for them",
    _ACCOUNT,
    Field("file", "A source file or an archive", "file"),
    Field("pool", "Pool", is_needed=False),
)
async def _upload(do: Doing, form: Form) -> Note:
    await do(actions.UploadFor(form["account"], form.file, form.content, form["pool"] or None))
    return Note(f"{form.file} is handed in for {form['account']}.")


@action("use", "Use", Field("version", "Version"))
async def _use(do: Doing, form: Form) -> Note:
    return Note(f"{form['version']} is the current version, in {await do(actions.Use(form['version']))}.")


@action("withdraw", "Withdraw", _ACCOUNT)
async def _withdraw(do: Doing, form: Form) -> Note:
    await do(actions.Withdraw(form["account"], form["version"] or None))
    return Note(f"{form['account']} has no version on the ladder.")


# Results


@action("void", "Void", _SUBJECT, _REASON)
async def _void(do: Doing, form: Form) -> Note:
    kind = await do(actions.Void(form["name"], reason=form["reason"]))
    return Note(f"The results of the {kind} {form['name']} are void.")


@action("unvoid", "Count again", _SUBJECT)
async def _unvoid(do: Doing, form: Form) -> Note:
    return Note(f"The results of the {await do(actions.Unvoid(form['name']))} {form['name']} count again.")


@action("retire", "Retire", _ENTRY)
async def _retire(do: Doing, form: Form) -> Note:
    await do(actions.Retire(form["entry"]))
    return Note(f"{form['entry']} is retired. Its matches still count for others.")


@action("unretire", "Put back", _ENTRY)
async def _unretire(do: Doing, form: Form) -> Note:
    await do(actions.Retire(form["entry"], retired=False))
    return Note(f"{form['entry']} is no longer retired.")


@action("hide", "Hide the name", _NAME)
async def _hide(do: Doing, form: Form) -> Note:
    return Note(f"The site shows {form['name']} as {await do(actions.Hide(form['name']))}.")


@action("unhide", "Show the name", _NAME)
async def _unhide(do: Doing, form: Form) -> Note:
    await do(actions.Unhide(form["name"]))
    return Note(f"{form['name']} is no longer hidden.")


@action(
    "close-season",
    "Close the season",
    Field("name", "Its name", example="Assignment 1", is_needed=False),
    asks="Freeze the standings, and start everybody's rating afresh?",
)
async def _close_season(do: Doing, form: Form) -> Note:
    season = await do(actions.CloseSeason(form["name"] or None))
    return Note(f"Closed {season.name}. The ratings start afresh.")


@action(
    "reopen-season",
    "Reopen",
    asks="Discard the last season's frozen standings? The matches since then join it.",
)
async def _reopen_season(do: Doing, _: Form) -> Note:
    return Note(f"{(await do(actions.ReopenSeason())).name} is open again.")


@action("start", "Start the round", Field("final", "Final"), asks="Start the next round of {final}?")
async def _start(do: Doing, form: Form) -> Note:
    return Note(f"{form['final']} is {await do(actions.StartRound(form['final']))}.")


# The server


@action("announce", "Post", Field("text", f"In Markdown, up to {LONGEST:,} characters", "area"))
async def _announce(do: Doing, form: Form) -> Note:
    await do(actions.Announce(form["text"]))
    return Note("Posted. It is at the top of every page.")


@action("unannounce", "Remove", Field("number", "Number"), asks="Remove announcement {number}, for good?")
async def _unannounce(do: Doing, form: Form) -> Note:
    if not (form["number"].isdecimal() and len(form["number"]) < 10):
        raise Denied(400, "give the number of an announcement")
    await do(actions.Unannounce(int(form["number"])))
    return Note("The announcement is removed.")


@action("reload", "Reload the config")
async def _reload(do: Doing, _: Form) -> Note:
    reloaded = await do(actions.Reload())
    do.warnings += [*reloaded.failed, *(f"only a restart can change {key}" for key in reloaded.need_restart)]
    return Note(f"Reloaded. Changed: {', '.join(reloaded.changed) or 'no key'}.")


@action("reindex", "Rebuild the index")
async def _reindex(do: Doing, _: Form) -> Note:
    await do(actions.Reindex())
    return Note("The index is rebuilt.")


@action(
    "accept", "Accept the loss", Field("loss", "Loss"), asks="Go on without what is missing from the {loss}?"
)
async def _accept(do: Doing, form: Form) -> Note:
    if form["loss"] not in ("log", "accounts"):
        raise Denied(400, "a loss is of the log or of the accounts")
    await do(actions.Accept("log" if form["loss"] == "log" else "accounts"))
    return Note("The loss is accepted.")
