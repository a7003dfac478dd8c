"""Marks by a rubric on the site: the staff's page and forms, and the matches in a student's feedback."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.ladder.admin import actions
from arena.ladder.requests import ShowPage
from arena.results.marks import Feedback, as_number, unpacked
from arena.site.admin_forms import Doing, Field, action
from arena.site.admin_pages import need_staff, staff_page
from arena.site.archive import NotFound
from arena.site.notes import Form, Note
from arena.site.owners import ask, need_uploads, session_caller
from arena.site.pages import page
from arena.site.replay import replay_of
from arena.site.site import site_of
from arena.site.streams import attachment
from arena.text import plural


async def _marking(request: Request) -> Response:
    await need_staff(request)
    shown = await Doing(request)(actions.ShowMarking())
    return await staff_page(request, "admin_marking.html", shown=shown, as_number=as_number)


async def _marks(request: Request) -> Response:
    await need_staff(request)
    table = await Doing(request)(actions.RubricMarks())
    return Response(table, media_type="text/csv", headers=attachment("marks.csv"))


async def _latest_feedback(request: Request) -> Feedback:
    await need_staff(request)
    return unpacked(await Doing(request)(actions.ShowFeedback(request.path_params["name"])))


async def _feedback(request: Request) -> Response:
    feedback, account = await _latest_feedback(request), request.path_params["name"]
    return await staff_page(request, "admin_feedback.html", feedback=feedback, account=account)


async def _anybodys_match(request: Request) -> Response:
    return await _replay(request, await _latest_feedback(request))


async def _own_match(request: Request) -> Response:
    need_uploads(request)
    published = (await ask(request, session_caller(request), ShowPage())).feedback
    return await _replay(request, unpacked(published) if published else Feedback("", []))


async def _replay(request: Request, feedback: Feedback) -> Response:
    for record in feedback.lost:
        if record.match == request.path_params["match"]:
            replay = await site_of(request).in_thread(replay_of, record)
            return await page(request, "feedback_replay.html", record=record, replay=replay)
    raise NotFound("The feedback has no such match.")


@action("mark", "Mark", Field("rubric", "Rubric", "area"))
async def _mark(do: Doing, form: Form) -> Note:
    await do(actions.StartMarking(form["rubric"], form["pool"] or None))
    return Note("The marking has begun. You need not wait for it.")


@action(
    "gradebook",
    "Fill",
    Field("file", "Its export as CSV, from Canvas or Moodle", "file"),
    Field("column", "Column", example="The assignment's title"),
)
async def _gradebook(do: Doing, form: Form) -> Note:
    filled = await do(actions.FillGradebook(form.content, form["column"]))
    do.warnings += filled.remarks
    words = f"Entered {plural(filled.entered, 'mark')}. Import this file in your course system."
    return Note(words, download=form.file, content=filled.data)


@action("publish", "Publish", asks="Show every student their points and their feedback?")
async def _publish(do: Doing, _: Form) -> Note:
    await do(actions.PublishMarks())
    return Note("The feedback is on each student's My bots.")


@action("unpublish", "Take it back")
async def _unpublish(do: Doing, _: Form) -> Note:
    await do(actions.PublishMarks(published=False))
    return Note("Students see no feedback.")


ROUTES = [
    Route("/admin/marking", _marking),
    Route("/admin/marking.csv", _marks),
    Route("/admin/marking/{name}", _feedback),
    Route("/admin/marking/{name}/{match}", _anybodys_match),
    Route("/my/feedback/{match}", _own_match),
]
