"""The inbox's two buttons that call a language model."""

from collections.abc import Callable

from starlette.responses import JSONResponse, Response

from review_pipeline.actions.model_replies import Answer, terms_for, translate, write_draft
from review_pipeline.app.asking import required_place
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import post
from review_pipeline.common.errors import ModelFailure
from review_pipeline.common.problems import for_owner
from review_pipeline.config.language_model import LanguageModel
from review_pipeline.config.roles import Role
from review_pipeline.queries.inbox import read_review
from review_pipeline.text.latest_review import LatestReview


def draft(context: RequestContext) -> Response:
    return _press(context, lambda model, review: write_draft(context.view, model, review))


def translation(context: RequestContext) -> Response:
    return _press(context, lambda model, review: translate(context.view, model, review, context.text("language")))


def _press(context: RequestContext, call: Callable[[LanguageModel, LatestReview], Answer]) -> Response:
    review = read_review(context.view, required_place(context), context.text("review"))
    if not (terms := terms_for(context.view, context.role)):
        return JSONResponse({"problem": "No language model is open to you."}, 403)
    if context.text("terms") != terms.key:
        return JSONResponse({"problem": "The model has changed, so nothing was sent. Load this page again."}, 409)
    try:
        return JSONResponse(vars(call(terms.model, review)))
    except ModelFailure as error:
        return JSONResponse({"problem": for_owner(str(error))}, 424)


ROUTES = [
    post("/inbox/model/draft", draft, role=Role.MANAGER),
    post("/inbox/model/translation", translation, role=Role.MANAGER),
]
