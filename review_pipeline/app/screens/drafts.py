"""Saving what is typed into a draft, or into a case's argument, as it is typed."""

from collections.abc import Callable

from starlette.responses import JSONResponse, Response

from review_pipeline.actions.cases import save_argument
from review_pipeline.actions.replies import save_draft
from review_pipeline.app.asking import required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import post
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.roles import Role
from review_pipeline.outputs.covers import Listing, cover_text
from review_pipeline.queries.cases import find_case


def keep_draft(context: RequestContext) -> dict[str, str]:
    save_draft(
        context.view, required_place(context), context.text("review"), context.text("text"), context.text("version")
    )
    return {}


def keep_argument(context: RequestContext) -> dict[str, str]:
    save_argument(context.view, context.path["case_id"], context.text("text"))
    case_list, case = find_case(context.view, context.path["case_id"])
    return {"cover": cover_text(Listing.of(context.view, case_list), case.to_show_google, case)}


def _as_json(keep: Callable[[RequestContext], dict[str, str]]) -> Callable[[RequestContext], Response]:
    def action(context: RequestContext) -> Response:
        try:
            return JSONResponse(keep(context))
        except FieldErrors as error:
            return JSONResponse({"problem": str(error)}, 422)

    return action


ROUTES = [
    post("/inbox/draft", _as_json(keep_draft), role=Role.MANAGER),
    post("/cases/{case_id}/argument", _as_json(keep_argument), role=Role.MANAGER),
]
