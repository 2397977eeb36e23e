"""Saving what is typed into a draft, or into a case's argument, as it is typed, and what colleagues did meanwhile."""

from collections.abc import Callable

from starlette.responses import JSONResponse, Response

from review_pipeline.actions.cases import save_argument
from review_pipeline.actions.replies import save_draft
from review_pipeline.actions.shared_work import Saved
from review_pipeline.app.asking import asked, required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.roles import Role
from review_pipeline.outputs.covers import Listing, cover_text
from review_pipeline.queries.answering import lacks_reply
from review_pipeline.queries.cases import find_case
from review_pipeline.queries.inbox import read_review


def keep_draft(context: RequestContext) -> Response:
    about = required_place(context), context.text("review"), context.text("text"), context.text("version")
    saved = save_draft(context.view, *about, based_on=context.text("based_on"), settles="settles" in context.form)
    return _answer(context, saved)


def keep_argument(context: RequestContext) -> Response:
    case_id, text = context.path["case_id"], context.text("text")
    saved = save_argument(
        context.view, case_id, text, based_on=context.text("based_on"), settles="settles" in context.form
    )
    case_list, case = find_case(context.view, case_id)
    return _answer(context, saved, cover=cover_text(Listing.of(context.view, case_list), case.to_show_google, case))


def news(context: RequestContext) -> Response:
    """What has become of a review, for a page that may have been open for a while."""
    review, work = read_review(context.view, required_place(context), asked(context, "review")), context.work
    draft, dismissal = work.draft(review), work.dismissal(review)
    return JSONResponse(
        {
            "setAside": work.set_aside(dismissal) if dismissal else "",
            "isAnswered": review.is_current and not lacks_reply(review),
            "version": draft.version,
            "text": draft.text,
            "saved": f"Saved {work.by(draft.saved)}." if draft.saved else "",
        }
    )


def _answer(context: RequestContext, saved: Saved, **more: str) -> Response:
    clash = saved.clash and {"title": context.work.clash_title(saved.clash), "text": saved.clash.text}
    return JSONResponse({"version": saved.version, "clash": clash, **more}, 409 if clash else 200)


def _as_json(keep: Callable[[RequestContext], Response]) -> Callable[[RequestContext], Response]:
    def action(context: RequestContext) -> Response:
        try:
            return keep(context)
        except FieldErrors as error:
            return JSONResponse({"problem": str(error)}, 422)

    return action


ROUTES = [
    get("/inbox/news", news, role=Role.VIEWER),
    post("/inbox/draft", _as_json(keep_draft), role=Role.MANAGER),
    post("/cases/{case_id}/argument", _as_json(keep_argument), role=Role.MANAGER),
]
