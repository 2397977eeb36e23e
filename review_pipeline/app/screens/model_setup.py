"""The settings of the language model."""

from starlette.responses import Response

from review_pipeline.actions.model_replies import terms_for
from review_pipeline.actions.model_setup import remove_model, save_model
from review_pipeline.app.context import RequestContext
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors
from review_pipeline.config.language_model import chosen_model
from review_pipeline.config.roles import Role

_PATH = "/settings/model"


def show(context: RequestContext) -> Response:
    problem = None
    try:
        chosen_model(context.home)
    except FieldErrors as error:
        problem = str(error)
    return context.page("settings/model.html", terms=terms_for(context.view, context.role), problem=problem)


def save(context: RequestContext) -> Response:
    save_model(context.home, *map(context.text, ("language_model", "address", "key")))
    return context.redirect(_PATH, "Saved. Try it on a review in the inbox.")


def remove(context: RequestContext) -> Response:
    remove_model(context.home)
    return context.redirect(_PATH, "The model is turned off.")


ROUTES = [
    get(_PATH, show, role=Role.OPERATOR),
    post(_PATH, save, show, role=Role.OPERATOR),
    post(f"{_PATH}/remove", remove, show, role=Role.OPERATOR),
]
