"""The host's actions on marks by a rubric: making them, taking them away as a file, and publishing them."""

from arena.core.protocol.names import HOUSE_BOTS
from arena.errors import UsageError, suggest
from arena.ladder.admin.actions import (
    FillGradebook,
    KeepMarks,
    MarkingShown,
    PublishMarks,
    RubricMarks,
    ShowFeedback,
    ShowMarking,
    StartMarking,
)
from arena.ladder.admin.admin import Admin, changes, reports
from arena.ladder.marking.gradebook import Gradebook, fill_with
from arena.ladder.marking.markings import Markings, members
from arena.ladder.marking.rubric import parse_rubric
from arena.results.marks import Filled, Mark, marks_csv
from arena.text import plural

_NO_MARKS = "there are no marks yet; mark by a rubric first"


@changes.add
def _start(admin: Admin, action: StartMarking) -> None:
    server = admin.need_server("; run arena grade on it")
    # Whoever can sign in as staff must not be able to run a command on the server.
    known = [*HOUSE_BOTS, *(bot.name for bot in server.ladder.setup.config.bots)]
    for goal in (goals := parse_rubric(action.rubric.encode())):
        if goal.against not in known:
            raise UsageError(
                f"{goal.against} is no house bot, nor one of the config's; {suggest(goal.against, known)}"
            )
    with admin.change("grade", detail=", ".join(f"{goal.against} {goal.win:g}" for goal in goals)):
        Markings(admin.db).begin(action.rubric, action.pool)
    server.marker.start()


@changes.add
def _show(admin: Admin, _: ShowMarking) -> MarkingShown:
    """Show the marking. It goes to the writer, as only the server knows how far one has got."""
    markings, marker = Markings(admin.db), admin.server and admin.server.marker
    latest = markings.latest()
    progress, said = (marker.progress, marker.said) if marker else ("", [])
    if latest.unfinished and not (progress or said):
        said = ["the last marking was cut short; mark again, which plays only what is missing"]
    return MarkingShown(
        rubric=latest.rubric,
        pool=latest.pool,
        progress=progress,
        remarks=said,
        marks=markings.marks(),
        marked=latest.marked,
        published=latest.published,
    )


@changes.add
def _keep(admin: Admin, action: KeepMarks) -> None:
    with admin.change("grade", detail=plural(len(action.marks), "account")):
        Markings(admin.db).keep(action.marks)


@changes.add
def _publish(admin: Admin, action: PublishMarks) -> None:
    if not (markings := Markings(admin.db)).latest().marked:
        raise UsageError(_NO_MARKS)
    with admin.change("publish" if action.published else "unpublish"):
        markings.publish(action.published)


@changes.add
def _feedback(admin: Admin, action: ShowFeedback) -> bytes:
    if feedback := Markings(admin.db).feedback(action.account.lower(), published=False):
        return feedback
    raise UsageError(f"{action.account} has no mark")


@reports.add
def _marks(admin: Admin, _: RubricMarks) -> bytes:
    return marks_csv(_latest_marks(admin), members(admin.db))


@reports.add
def _fill(admin: Admin, action: FillGradebook) -> Filled:
    try:
        gradebook = Gradebook(action.export, action.column)
    except UsageError as error:
        raise UsageError(f"the gradebook: {error}") from None
    marks = _latest_marks(admin)
    filled = fill_with(gradebook, marks, members(admin.db))
    noted = [
        f"{mark.account} has points despite a note: {mark.note}"
        for mark in marks
        if mark.points and mark.note
    ]
    return filled._replace(remarks=filled.remarks + noted)


def _latest_marks(admin: Admin) -> list[Mark]:
    if marks := Markings(admin.db).marks():
        return marks
    raise UsageError(_NO_MARKS)
